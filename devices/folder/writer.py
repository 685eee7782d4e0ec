"""Writes folders: depth/NNNNNN.png, color/NNNNNN.jpg, camera.json and times.csv."""

import errno
import re
import stat
from contextlib import suppress
from pathlib import Path

import cv2

from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices.folder import listing
from clavicle.devices.folder.reader import TIMES
from clavicle.devices.output_file import OutputFile
from clavicle.devices.pictures import encode_jpeg
from clavicle.devices.writer import Writer


class FolderWriter(Writer):
    """A picture gets its name only once it is whole, and after its time and its colour are stored."""

    def _create(self, overwrite: bool) -> None:
        self._made_folder = not self.path.exists()
        if self._made_folder:
            self.path.mkdir()
        elif not self.path.is_dir():
            raise ClavicleError(f"{self.path} is a file. Name a folder, or a file that ends in .oni.")
        elif not overwrite and any(self.path.iterdir()):
            raise FileExistsError(errno.EEXIST)
        self._old = self._old_frames()
        self._old_modes = {path.parent.name: path.stat().st_mode for path in self._old}
        self._times = OutputFile(self.path / TIMES, overwrite)  # its lock stands for the whole folder

    def _old_frames(self) -> list[Path]:
        """The frames to replace. Pictures that we would not have written are not ours to delete."""
        folders = [listing.child(self.path, name) for name in listing.DEPTH_FOLDERS + listing.COLOR_FOLDERS]
        old = [folder / name for folder in folders if folder for name in listing.pictures(folder)]
        for path in old:
            if not re.fullmatch(
                r"depth/[0-9]{6,}\.png|color/[0-9]{6,}\.jpg", f"{path.parent.name}/{path.name}"
            ):
                raise ClavicleError(
                    f"{self.path} holds other pictures, such as {path.name}, that would mix with the "
                    "recording. Choose another folder, or remove them."
                )
        return old

    def _begin(self, first: Frame, description: bytes) -> None:
        while self._old:
            self._old.pop().unlink()
        for name in ("depth", "color")[: 1 + self.color]:
            (self.path / name).mkdir(exist_ok=True)
        self._store("camera.json", description)
        self._times.append(b"frame,time\n")

    def _append(self, frame: Frame, time: float) -> None:
        self._times.append(f"{self.frames},{time:.6f}\n".encode())
        if self.color and frame.color is not None:
            self._store(f"color/{self.frames:06}.jpg", encode_jpeg(frame.color))
        self._store(f"depth/{self.frames:06}.png", cv2.imencode(".png", frame.depth)[1].tobytes())

    def _store(self, name: str, data: bytes) -> None:
        """With the permissions of what it replaces."""
        partial, path = self.path / ".partial", self.path / name
        partial.touch()
        if mode := path.stat().st_mode if path.exists() else self._old_modes.get(name.partition("/")[0]):
            partial.chmod(mode | stat.S_IWUSR)
        partial.write_bytes(data)
        partial.replace(path)

    def _finish(self) -> None:
        self._times.close()
        (self.path / ".partial").unlink(missing_ok=True)
        if self._made_folder and not self.frames:
            with suppress(OSError):
                self.path.rmdir()
