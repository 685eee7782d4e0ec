"""A recording: any file format's images, as frames in time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices.source import Gap, Recording, SourceInfo
from clavicle.devices.view import View

PREVIEW_SECONDS = 4.0
BLIND_START = 90  # frames that a preview looks through for the first with something in it


class DamagedImage(Exception):
    """One image cannot be decoded, and the message says why. The others may be sound."""


class Archive(Protocol):
    """What the reader of a file format provides. Any thread may ask it for any image."""

    info: SourceInfo  # of the un-mirrored image, before it is turned
    times: np.ndarray  # (frames,) seconds since the first, never falling

    def depth(self, index: int) -> np.ndarray:
        """(H, W) uint16, un-mirrored. Raises `DamagedImage`."""
        ...

    def color(self, index: int, depth: np.ndarray) -> np.ndarray | None:
        """(H, W, 3) RGB for this depth image, or None if none was taken near it. Raises `DamagedImage`."""
        ...

    def time(self, index: int) -> float:
        """A frame's time, for a format that knows it better once the frame is read."""
        return float(self.times[index])

    def close(self) -> None: ...


class Playback(Recording):
    """Every stored frame once, in any order. `read` may be called from several threads at a time."""

    def __init__(self, archive: Archive, view: View, fps: float | None = None) -> None:
        """With `fps`, the frames are evenly spaced at that rate, whatever times the archive has."""
        self._archive, self._view, self._fps = archive, view, fps
        self.times = archive.times if fps is None else np.arange(len(archive.times)) / fps
        try:
            self.info = view.describe(replace(archive.info, fps=fps or archive.info.fps))
        except ClavicleError:
            archive.close()
            raise

    def read(self, index: int) -> Frame | Gap:
        index = range(len(self.times))[index]
        try:
            depth = self._archive.depth(index)
            color, fault = self._color(index, depth)
        except DamagedImage as error:
            return Gap("damaged", 1, f"Skipped frame {index} of {self.info.name}: {error}.")
        except OSError as error:
            raise ClavicleError(f"Cannot read frame {index} of {self.info.name}: {error}.") from error
        time = self._archive.time(index) if self._fps is None else float(self.times[index])
        return replace(self._view.frame(self.info, depth, color, index, time), color_fault=fault)

    def _color(self, index: int, depth: np.ndarray) -> tuple[np.ndarray | None, str | None]:
        """The colour, or why there is none. People are found in the depth, so the frame stands anyway."""
        try:
            return self._archive.color(index, depth) if self.info.has_color else None, None
        except DamagedImage as error:
            return None, f"Frame {index} of {self.info.name} has no colour: {error}."

    def preview(self, count: int) -> list[Frame]:
        def seeing(indices: Iterable[int]) -> Iterator[Frame]:
            return (each for each in map(self.read, indices) if isinstance(each, Frame) and not each.is_blind)

        first = next(seeing(range(min(len(self.times), BLIND_START))), None)
        if first is None:
            return []
        end = max(int(self.times.searchsorted(first.time + PREVIEW_SECONDS)), first.index + count)
        indices = np.linspace(first.index, min(end, len(self.times)) - 1, count).round().astype(int)
        return [first, *seeing(np.unique(indices)[1:].tolist())]

    def events(self) -> Iterator[Frame | Gap]:
        whole = 0
        for index in range(len(self.times)):
            event = self.read(index)
            whole += isinstance(event, Frame)
            yield event
        if not whole:
            raise ClavicleError(f"Every frame of {self.info.name} is damaged. Copy or record it again.")

    def close(self) -> None:
        self._archive.close()


def cut_short(name: str, frames: int) -> str:
    """The note for a recording that was never finished, or not copied in full."""
    return f"{name} was cut short. It holds {frames} whole frame{'' if frames == 1 else 's'}."


def damaged_color(name: str) -> str:
    return f"The colour stream of {name} is damaged, so only its depth is read."


def no_frames(path: object) -> ClavicleError:
    """The error for a recording of the right kind that has nothing to play."""
    return ClavicleError(
        f"{path} holds no whole depth frame: it is truncated or damaged, or was recorded without depth. "
        "Copy or record it again."
    )
