"""From a name or a path to an open source or writer. Each back end is imported when it is needed."""

from importlib import import_module, resources
from pathlib import Path

from clavicle.core.errors import ClavicleError
from clavicle.devices.binary_file import BinaryFile
from clavicle.devices.description import checked_fps
from clavicle.devices.live.camera import LiveCamera
from clavicle.devices.live.driver import BACK_ENDS, Mode
from clavicle.devices.playback import Archive, Playback
from clavicle.devices.source import Recording, Source, SourceInfo
from clavicle.devices.view import View
from clavicle.devices.writer import Writer

_READERS = {  # the module, and its class that takes a `BinaryFile`
    ".oni": ("oni.reader", "OniArchive"),
    ".bag": ("realsense.bag", "BagArchive"),
    ".db3": ("realsense.db3", "Db3Archive"),
    ".mkv": ("kinect.mkv", "MkvArchive"),
}
_NOT_FOLDERS = (*_READERS, ".mp4", ".avi", ".jsonl", ".png", ".gz", ".zip")
_SOURCES = "a .oni, .bag, .db3 or .mkv file, a folder of depth pictures, demo, openni2, realsense or kinect"


def open_source(
    source: str | Path,
    *,
    mode: str | None = None,
    rotate: int = 0,
    mirrored: bool = False,
    color: bool = True,
    fx: float | None = None,
    fy: float | None = None,
    cx: float | None = None,
    cy: float | None = None,
    depth_scale: float | None = None,
    fps: float | None = None,
    backlog: int = 1,
) -> Source | Recording:
    """Open a camera or a recording.

    Parameters
    ----------
    source
        "demo"; "openni2", "realsense" or "kinect", each with an optional ":ID"; or the path of a .oni,
        .bag, .db3 or .mkv file or of a folder. A `Path` is never taken for a camera.
    mode
        A camera's resolution and rate, such as "848x480@30".
    rotate
        Degrees to turn the image clockwise so that people stand upright: 0, 90, 180 or 270.
    mirrored
        The source's pictures are mirror images, though it does not say so.
    color
        False skips the colour stream.
    fx, fy, cx, cy
        Intrinsics in pixels of the un-mirrored image before it is turned, in place of the source's.
    depth_scale
        Metres per unit of depth, in place of the source's.
    fps
        A recording's frame rate, in place of its own times.
    backlog
        How many of a camera's frames may wait to be taken before the oldest is dropped.
    """
    view = View(rotate, color, fx, fy, cx, cy, depth_scale, mirrored)
    wanted = Mode.parse(mode) if mode else None
    if isinstance(source, str):
        kind, _, identifier = source.partition(":")
        if any(kind.lower() == back_end.kind for back_end in BACK_ENDS):
            if fps is not None:
                raise ClavicleError("--fps is for recordings. Choose a camera's rate with --mode WxH@FPS.")
            return LiveCamera(kind.lower(), identifier, wanted, view, max(backlog, 1))
        if not source.strip():
            raise ClavicleError(f"The source's name is empty. A source is {_SOURCES}.")
    if wanted:
        raise ClavicleError("--mode is for cameras, and a recording has its own size and rate. Leave it out.")
    fps = None if fps is None else checked_fps(fps, "--fps")
    if source == "demo":
        source = Path(str(resources.files("clavicle.recordings") / "demo.oni"))
    path = Path(source).expanduser()
    try:
        return Playback(_open_archive(path, fps, lens_given=bool(fx or fy)), view, fps)
    except OSError as error:
        raise ClavicleError(f"Cannot read {error.filename or path}: {error.strerror}.") from error


def _open_archive(path: Path, fps: float | None, lens_given: bool) -> Archive:
    if path.is_dir():
        from clavicle.devices.folder.reader import FolderArchive

        return FolderArchive(path, fps, lens_given)
    if not path.exists():
        raise ClavicleError(f"{path} does not exist. A source is {_SOURCES}.")
    if not path.is_file() or path.suffix.lower() not in _READERS:
        raise ClavicleError(f"{path} is not a depth recording. A source is {_SOURCES}.")
    if path.stat().st_size == 0:
        raise ClavicleError(f"{path} is empty. Copy or record it again.")
    module, name = _READERS[path.suffix.lower()]
    reader = getattr(import_module(f"clavicle.devices.{module}"), name)
    file = BinaryFile(path)
    try:
        return reader(file)
    except BaseException:
        file.close()
        raise


def open_writer(
    path: str | Path, info: SourceInfo, *, color: bool = False, overwrite: bool = False
) -> Writer:
    """Start a recording of the source that `info` describes: a .oni file, or else a folder.

    Use it as a context manager and call `write(frame)`. Colour is stored only if asked for.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() == ".oni":
        from clavicle.devices.oni.writer import OniWriter

        return OniWriter(path, info, color, overwrite)
    if path.suffix.lower() in _NOT_FOLDERS:
        raise ClavicleError(f"Cannot record to a {path.suffix} file. Name a .oni file or a folder.")
    from clavicle.devices.folder.writer import FolderWriter

    return FolderWriter(path, info, color, overwrite)
