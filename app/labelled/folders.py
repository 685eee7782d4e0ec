"""Finding label files, and the frames that they name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from clavicle.app.files import expanded
from clavicle.app.progress import say
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices import Gap, Recording, SourceInfo, open_source, open_writer
from clavicle.devices.folder import listing
from clavicle.devices.folder.reader import FolderArchive
from clavicle.models.data.coco import LabelFile, Picture, read_labels, write_labels
from clavicle.models.data.dataset import Dataset, Item
from clavicle.models.data.example import Example

LABEL_FILES = ("labels.json", "labels.json.gz", "camma_mvor_2018.json", "camma_mvor_2018.json.gz")
MVOR_FOLDER = "camma_mvor_dataset"


@dataclass(frozen=True, eq=False)
class Shoot:
    """The labelled pictures of one folder of frames."""

    name: str  # the folder's path from the label file, with - for /; or the label file's own folder
    folder: Path
    pictures: list[Picture]

    def depth_folder(self) -> Path | None:
        return listing.child(self.folder, *listing.DEPTH_FOLDERS) if self.folder.is_dir() else None

    def frames(self) -> list[int]:
        """Each picture's place among the folder's frames."""
        present = listing.pictures(self.depth_folder() or self.folder)
        names = FolderArchive(self.folder, None, lens_given=True).names if present else []
        frames = listing.same_frames([picture.name.name for picture in self.pictures], names).tolist()
        for picture, frame in zip(self.pictures, frames, strict=True):
            if frame < 0:
                folder = self.depth_folder() or self.folder / "depth"
                raise picture.entry.fault(
                    f"is missing from {folder}. Put its depth picture there, or remove it"
                )
        return frames


def label_files(path: Path) -> list[LabelFile]:
    """Read a label file, or a folder's, or else those of the folders in it."""
    if not path.is_dir():
        return [read_labels(path)]
    own = listing.child(path, *LABEL_FILES)
    inner = (listing.child(folder, *LABEL_FILES) for folder in sorted(path.iterdir()) if folder.is_dir())
    if not (files := [own] if own else [file for file in inner if file]):
        raise ClavicleError(f"There is no labels.json in {path} or its folders. Give the path of the labels.")
    return [read_labels(file) for file in files]


def shoots(file: LabelFile) -> list[Shoot]:
    """A label file's pictures, by folder."""
    home = file.path.resolve().parent
    # MVOR's own repository keeps annotations/ beside dataset/.
    roots = (home / MVOR_FOLDER, home.parent / MVOR_FOLDER, home.parent / "dataset" / MVOR_FOLDER)
    root = next((root for root in roots if file.pictures[0].camera and root.is_dir()), home)
    groups: dict[PurePosixPath, list[Picture]] = defaultdict(list)
    for picture in file.pictures:
        folder = picture.name.parent
        is_stream = folder.name.lower() in listing.DEPTH_FOLDERS + listing.COLOR_FOLDERS
        groups[folder.parent if is_stream else folder].append(picture)
    return [
        Shoot("-".join(folder.parts) or home.name, root / folder, pictures)
        for folder, pictures in sorted(groups.items())
    ]


def check_size(picture: Picture, width: int, height: int, what: object) -> None:
    stated = picture.entry.number("width", width), picture.entry.number("height", height)
    if stated != (width, height):
        raise picture.entry.fault(
            f"was labelled at {stated[0]:g}x{stated[1]:g} pixels, but {what} has {width}x{height}. "
            "Label the frames at the size, and the way up, that they are tracked"
        )


def open_labelled(paths: Iterable[str | Path], *, color: bool = False) -> Dataset:
    """The labelled frames under some paths, as stills. Every picture is checked to be there.

    A frame's day is its image's "day" or "day_id", or else its folder.
    """
    items = []
    for file in (file for path in expanded(map(str, paths)) for file in label_files(Path(path))):
        for shoot in shoots(file):
            frames, camera = shoot.frames(), shoot.pictures[0].camera
            lens = {key: getattr(camera, key) for key in ("fx", "fy", "cx", "cy") if camera}
            known: dict[str, Any] = {"depth_scale": 0.001, "fps": 1.0} if camera else {}
            source = open_source(shoot.folder, color=color, **lens, **known)
            assert isinstance(source, Recording)
            for note in source.info.notes:
                say(note)
            for picture, frame in zip(shoot.pictures, frames, strict=True):
                check_size(picture, source.info.camera.width, source.info.camera.height, shoot.folder)
                read = partial(_read, source, frame, picture)
                items.append(Item(picture.day or shoot.name, picture.labels, read))
    return Dataset(items)


def _read(source: Recording, index: int, picture: Picture) -> Frame:
    frame = source.read(index)
    if isinstance(frame, Gap):
        raise picture.entry.fault(f"cannot be read. {frame.message} Replace the picture, or remove the entry")
    return replace(frame, sequence=False)


def write_labelled(folder: Path, examples: Iterable[Example], fps: float | None = None) -> None:
    """Write one or more examples as a folder of frames with labels.json. They share one camera."""
    examples = iter(examples)
    first = next(examples)
    frame = first.frame
    info = SourceInfo(
        folder.name, frame.camera, fps, has_color=frame.color is not None, sequence=frame.sequence
    )

    def stored() -> Iterator[Example]:
        for index, example in enumerate(chain([first], examples)):
            writer.write(example.frame if frame.sequence else replace(example.frame, time=float(index)))
            yield example

    with open_writer(folder, info, color=True) as writer:
        write_labels(folder / LABEL_FILES[0], stored())
