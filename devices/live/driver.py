"""What a camera's back end provides. Its module has two functions, which run in the child process:

    find() -> list[FoundCamera]
    connect(identifier: str, mode: Mode | None, color: bool) -> Connection

Both raise `Unavailable` if their library is missing, and `connect` also if it finds no camera.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.devices.source import SourceInfo


class BackEnd(NamedTuple):
    kind: str  # how a source names it
    variant: str  # the ID that picks it among those of its kind
    title: str
    module: str


BACK_ENDS = (
    BackEnd("openni2", "", "Xtion and other OpenNI2 cameras", "clavicle.devices.openni2.camera"),
    BackEnd("realsense", "", "RealSense", "clavicle.devices.realsense.camera"),
    BackEnd("kinect", "v1", "Kinect v1", "clavicle.devices.kinect.v1"),
    BackEnd("kinect", "azure", "Azure Kinect", "clavicle.devices.kinect.azure"),
)


class Unavailable(ClavicleError):
    """This back end has no such camera, though another might."""


class Mode(NamedTuple):
    """A depth resolution and rate. When asking for one, a rate of 0 leaves it open."""

    width: int
    height: int
    fps: int = 0

    @classmethod
    def parse(cls, text: str) -> "Mode":
        match = re.fullmatch(
            r"(\d{1,5})[x×*](\d{1,5})(?:@(\d{1,4})(?:fps|hz)?)?", text.lower().replace(" ", "")
        )
        if not match:
            raise ClavicleError(
                f"{text!r} is not a mode. Write one such as 848x480@30; see `clavicle devices`."
            )
        return cls(*(int(part or 0) for part in match.groups()))

    def __str__(self) -> str:
        return f"{self.width}x{self.height}" + (f"@{self.fps}" if self.fps else "")


@dataclass(frozen=True)
class FoundCamera:
    """A camera that is plugged in."""

    source: str  # what to give `open_source`
    name: str
    modes: tuple[str, ...] = ()  # the default comes first
    problem: str | None = None  # why it cannot be opened now


class Capture(NamedTuple):
    """Un-mirrored images, the colour aligned to the depth. A frame that came damaged has no depth."""

    depth: np.ndarray | None
    color: np.ndarray | None
    stamp: float  # seconds, by the camera's clock
    number: int  # by the camera's count, so that frames lost on the way show


class Connection(Protocol):
    """A camera that is streaming."""

    info: SourceInfo

    def read(self) -> Capture | None:
        """The next frame, or None if it takes a while."""
        ...

    def close(self) -> None: ...


def periods(seconds: float, fps: float) -> int:
    """How many frames on from the last one this is, for a camera that does not count them."""
    return max(round(seconds * fps), 1)


def ranked(modes: Sequence[Mode], recommended: Mode) -> list[Mode]:
    """The distinct modes, from the one most like the recommended."""
    pixels = recommended.width * recommended.height
    return sorted(
        set(modes), key=lambda m: (abs(m.width * m.height - pixels), abs(m.fps - recommended.fps), m)
    )


def choose_mode(modes: Sequence[Mode], wanted: Mode | None) -> Mode:
    """The first of a camera's modes that fits what was asked for."""
    for mode in modes:
        if wanted is None or (wanted[:2] == mode[:2] and wanted.fps in (0, mode.fps)):
            return mode
    raise ClavicleError(f"The camera has no mode {wanted}. It offers {', '.join(map(str, modes)) or 'none'}.")


def choose_camera(serials: Sequence[str | None], identifier: str, title: str) -> int:
    """The position of the camera that an ID names, by its serial number or by counting from 0."""
    if identifier in serials:
        return serials.index(identifier)
    if (identifier or "0") in map(str, range(len(serials))):
        return int(identifier or 0)
    known = ", ".join(serial or str(index) for index, serial in enumerate(serials))
    raise Unavailable(f"No {title} has the ID {identifier}. Those found are: {known}.")
