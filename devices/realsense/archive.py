"""What .bag and .db3 recordings share: the same topics, in different containers."""

import re
import struct
from abc import abstractmethod
from array import array
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.devices.clock import partners, steadied, with_lost
from clavicle.devices.lenses import check_size, is_plausible
from clavicle.devices.optics import Alignment, Lens
from clavicle.devices.playback import Archive, DamagedImage, cut_short, damaged_color, no_frames
from clavicle.devices.source import SourceInfo

IMAGES = re.compile(r"(/device_\d+/sensor_\d+/(Depth|Color)_\d+)/image/data(/compressed(Depth)?)?")
MAX_MESSAGE = 1 << 25  # bytes; a 1920x1080 colour image takes a fifth of this
FAULTS = (DamagedImage, LookupError, ValueError, OverflowError, struct.error)  # of a damaged message
_ANCHORS = 32
_CLOCKS_AGREE = 0.5  # seconds


@dataclass
class Topic:
    """Where a topic's messages are, and when they reached the recorder."""

    arrivals: array = field(default_factory=lambda: array("d"))  # seconds
    places: array = field(default_factory=lambda: array("q"))  # in the container's own terms
    breaks: list[int] = field(default_factory=list)  # the indices that directly follow damage


@dataclass(frozen=True, eq=False)
class Stream:
    """One topic of images."""

    name: str  # the prefix of its topics
    topic: str
    lens: Lens
    origins: np.ndarray  # for each frame, the index of its message, or -1 if that is lost
    stamps: np.ndarray  # seconds on the recorder's clock, at the pace of the camera's
    offset: float | None  # from those to the camera's clock, if that runs steadily


class RealSenseArchive(Archive):
    """A container fills `topics`, knows how its messages are encoded, and calls this constructor."""

    topics: dict[str, Topic]

    def __init__(self, path: Path, finished: bool) -> None:
        self._path = path
        if len(self.topics) > 0 and not any(name.startswith(("/device_", "/file_")) for name in self.topics):
            raise ClavicleError(
                f"{path} is a ROS recording, but not one made by the RealSense SDK or Viewer. "
                "Export its depth images to a folder of 16-bit PNG files."
            )
        try:
            depth = self._stream("Depth", finished)
        except FAULTS as error:
            raise ClavicleError(
                f"The description of the camera in {path} is damaged. Copy or record it again."
            ) from error
        if depth is None:
            raise no_frames(path)
        self._depth, self._color = depth, None
        self.times = depth.stamps - depth.stamps[0]
        notes = [] if finished else [cut_short(path.name, len(self.times))]
        try:
            if color := self._stream("Color", finished):
                self._depth_to_color = self._pose(color.name) @ np.linalg.inv(self._pose(depth.name))
                self._partners = partners(depth.stamps, color.stamps + _skew(depth, color))
                self._color = color
        except (*FAULTS, ClavicleError):
            notes.append(damaged_color(path.name))

        unit = fps = serial = captured = None
        with suppress(*FAULTS):
            unit = self._depth_unit(depth.name.rpartition("/")[0])
        unit = float(f"{unit:.6g}") if unit and 1e-6 <= unit <= 0.01 else None  # stored with 32 bits
        with suppress(*FAULTS):
            fps = self._fps(depth.name)
        with suppress(*FAULTS):
            serial = self._values(f"/{depth.name.split('/')[1]}/info")["Serial Number"]
        with suppress(*FAULTS, OSError):
            milliseconds = float(self._values(f"{depth.name}/image/metadata")["system_time"])
            captured = datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds > 1e12 else None
        self.info = SourceInfo(
            path.name,
            depth.lens.camera,
            fps=fps if fps and 0 < fps <= 1000 else None,
            frames=len(self.times),
            depth_scale=unit or 0.001,
            has_color=self._color is not None,
            serial=serial,
            captured=captured,
            assumed=() if unit else ("depth_scale",),
            notes=tuple(notes),
        )

    def depth(self, index: int) -> np.ndarray:
        return self._image(self._depth, index)

    def color(self, index: int, depth: np.ndarray) -> np.ndarray | None:
        if self._color is None or self._partners[index] < 0:
            return None
        return self._alignment(self._image(self._color, self._partners[index]), depth, self.info.depth_scale)

    def time(self, index: int) -> float:
        """By the camera's own stamp, which in a long recording is a few milliseconds from `times`."""
        depth, estimate = self._depth, float(self.times[index])
        if depth.offset is not None and index > 0:
            with suppress(*FAULTS):
                stamp = self._stamp(depth.topic, depth.origins[index]) - depth.offset - depth.stamps[0]
                if abs(stamp - estimate) < _CLOCKS_AGREE:
                    return round(float(stamp), 6)
        return round(estimate, 6)

    @cached_property
    def _alignment(self) -> Alignment:
        assert self._color
        return Alignment.between(self.info.camera, self._color.lens, self._depth_to_color)

    def _image(self, stream: Stream, index: int) -> np.ndarray:
        if stream.origins[index] < 0:
            raise DamagedImage("its record is damaged")
        try:
            image = self._decode(stream.topic, stream.origins[index], stream.lens)
        except (LookupError, ValueError, struct.error) as error:
            raise DamagedImage("its message is damaged") from error
        camera = stream.lens.camera
        if image.shape != (camera.height, camera.width, 3)[: 2 if stream is self._depth else 3]:
            raise DamagedImage("it is not of the stream's size and kind")
        return image

    def _stream(self, kind: str, finished: bool) -> Stream | None:
        matches = [IMAGES.fullmatch(name) for name, topic in self.topics.items() if topic.arrivals]
        match = next((match for match in matches if match and match[2] == kind), None)
        if match is None:
            return None
        name, topic = match[1], self.topics[match[0]]
        lens = self._lens(name)
        check_size(lens.camera.width, lens.camera.height, self._path)
        if not is_plausible(lens.camera):
            raise ValueError(lens)
        if not finished:
            try:
                self._decode(match[0], len(topic.arrivals) - 1, lens)
            except FAULTS:  # the message in which the file ends
                topic.arrivals.pop()
        if not topic.arrivals:
            return None
        arrivals, origins = with_lost(np.array(topic.arrivals), topic.breaks)
        return Stream(name, match[0], lens, origins, *self._on_camera_clock(match[0], arrivals, origins))

    def _on_camera_clock(
        self, topic: str, arrivals: np.ndarray, origins: np.ndarray
    ) -> tuple[np.ndarray, float | None]:
        """The camera's stamps lie among the images, so read a few and let the arrivals fill in the rest."""
        offsets = {}
        for index in np.unique(np.linspace(0, len(origins) - 1, _ANCHORS).round().astype(int)):
            with suppress(*FAULTS):
                if origins[index] >= 0:
                    offsets[index] = self._stamp(topic, origins[index]) - arrivals[index]
        values = np.array(list(offsets.values()))
        if not offsets or not (np.abs(np.diff(values, prepend=values[0])) < _CLOCKS_AGREE).all():
            return arrivals, None
        drift = np.interp(np.arange(len(origins)), list(offsets), values - values[0])
        return steadied(arrivals + drift), float(values[0])

    @abstractmethod
    def _decode(self, topic: str, index: int, lens: Lens) -> np.ndarray:
        """(H, W) uint16 depth, or (H, W, 3) RGB."""

    @abstractmethod
    def _stamp(self, topic: str, index: int) -> float:
        """When an image was taken, in seconds on the camera's clock."""

    @abstractmethod
    def _values(self, topic: str) -> dict[str, str]:
        """The keys and values with which a topic begins."""

    @abstractmethod
    def _lens(self, stream: str) -> Lens: ...

    @abstractmethod
    def _pose(self, stream: str) -> np.ndarray:
        """The transform (4, 4) from the device's frame to the stream's."""

    @abstractmethod
    def _fps(self, stream: str) -> int: ...

    @abstractmethod
    def _depth_unit(self, sensor: str) -> float: ...


def _skew(depth: Stream, color: Stream) -> float:
    """What to add to colour stamps to compare them with depth's: nothing, unless both share a clock."""
    if depth.offset is None or color.offset is None or abs(color.offset - depth.offset) > _CLOCKS_AGREE:
        return 0.0
    return color.offset - depth.offset
