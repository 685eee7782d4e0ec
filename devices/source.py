"""The protocol that cameras and recordings share."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol, Self, runtime_checkable

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.frame import Frame


@dataclass(frozen=True)
class SourceInfo:
    """What is known of a source once it is open."""

    name: str  # bare, since a path can identify a patient
    camera: Camera  # of the un-mirrored, upright image
    fps: float | None = None
    frames: int | None = None  # None for a live camera
    depth_scale: float = 0.001  # metres per unit
    has_color: bool = False
    sequence: bool = True  # False for unrelated stills
    serial: str | None = None
    captured: datetime | None = None  # UTC time of the first frame
    assumed: tuple[str, ...] = ()  # which of fx, fy, cx, cy and depth_scale the source did not state
    notes: tuple[str, ...] = ()  # sentences to show the user: what was assumed, a recording cut short
    color_aligned: bool = True  # False if the source does not say that its colour lines up with its depth
    from_device: bool = True  # False if a person may have typed or chosen the intrinsics or the depth unit


@dataclass(frozen=True)
class Gap:
    """Frames that are missing from a source."""

    reason: Literal["lost", "dropped", "damaged", "blind"]
    frames: int | None  # how many; None while a camera is lost
    message: str


RECOVERIES = {"lost": "The camera is back.", "blind": "The camera sees again."}  # what to say when a gap ends


class Source(Protocol):
    """A camera or a recording. Iterate over it for frames, and close it when done."""

    info: SourceInfo

    def events(self) -> Iterator[Frame | Gap]:
        """The frames in order, with the gaps between them."""
        ...

    def preview(self, count: int) -> list[Frame]:
        """Up to so many frames, spread over the first seconds. `events` is not affected."""
        return []

    def close(self) -> None:
        """Release the source. For a camera this may come from any thread, and ends `events`."""
        ...

    def __iter__(self) -> Iterator[Frame]:
        return (event for event in self.events() if isinstance(event, Frame))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@runtime_checkable
class Recording(Source, Protocol):
    """A source whose frames can be read in any order."""

    times: np.ndarray  # (frames,) seconds since the first

    def read(self, index: int) -> Frame | Gap:
        """The frame with this index, or a gap if it is damaged."""
        ...
