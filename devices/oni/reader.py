"""Reads .oni files."""

import zlib
from bisect import bisect_right
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.devices.binary_file import BinaryFile
from clavicle.devices.clock import partners, steadied
from clavicle.devices.description import described, from_json
from clavicle.devices.lenses import INTRINSICS, MAX_SIDE
from clavicle.devices.oni.images import Layout, layout_of
from clavicle.devices.oni.index import Stream, index_streams
from clavicle.devices.oni.records import COLOR_NODE, DEPTH_NODE, DESCRIPTION, FRAME_FIELDS, Kind, RecordFile
from clavicle.devices.pictures import fitted
from clavicle.devices.playback import Archive, DamagedImage, cut_short, damaged_color, no_frames
from clavicle.devices.source import SourceInfo

_MAX_PAYLOAD = 5 * MAX_SIDE**2


class _Images:
    """One stream, with the layout of each of its frames."""

    def __init__(self, file: RecordFile, stream: Stream, path: Path) -> None:
        self._file, self._stream = file, stream
        self.layout = lru_cache(4)(
            lambda at: layout_of(stream.type, stream.codec, stream.properties[at], path)
        )
        self.layout(0)  # which refuses a stream that cannot be played
        self.stamps = steadied(np.array(stream.stamps))
        self.description = stream.properties[0].get(DESCRIPTION)

    def payload(self, index: int, has_checksum: bool) -> tuple[Layout, bytes]:
        record = self._file.record(self._stream.positions[index])
        if not record or (record.kind, record.node) != (Kind.FRAME, self._stream.node):
            raise DamagedImage("its record is damaged")
        if record.end - record.payload > _MAX_PAYLOAD:
            raise DamagedImage("its record claims an absurd size")
        payload = self._file.read(record.payload, record.end - record.payload)
        checksum = record.fields[FRAME_FIELDS.size :]
        if has_checksum and checksum and zlib.crc32(payload) != int.from_bytes(checksum, "little"):
            raise DamagedImage("its checksum is wrong")
        try:
            return self.layout(bisect_right(self._stream.starts, index) - 1), payload
        except ClavicleError as error:
            raise DamagedImage("the settings that apply to it are damaged") from error


class OniArchive(Archive):
    """The first depth stream of a .oni file, and the first colour stream."""

    def __init__(self, binary: BinaryFile) -> None:
        self._file, path = binary, binary.path
        file = RecordFile(binary)
        streams, finished = index_streams(file)
        depth, color = (
            next((stream for stream in streams if stream.type == wanted and stream.positions), None)
            for wanted in (DEPTH_NODE, COLOR_NODE)
        )
        if depth is None:
            raise no_frames(path)
        self._depth = _Images(file, depth, path)
        self._layout = layout = self._depth.layout(0)
        self._ours = self._depth.description is not None
        self.times = self._depth.stamps - self._depth.stamps[0]

        notes = [] if finished else [cut_short(path.name, len(self.times) - depth.positions.count(0))]
        self._color = None
        if color:
            with suppress(ClavicleError):
                self._color = _Images(file, color, path)
                self._partners = partners(self._depth.stamps, self._color.stamps)
            if self._color is None:
                notes.append(damaged_color(path.name))
        self.info = SourceInfo(
            path.name,
            layout.camera,
            fps=layout.fps if 0 < layout.fps <= 1000 else None,
            frames=len(self.times),
            depth_scale=layout.depth_scale,
            has_color=self._color is not None,
            assumed=() if layout.lens_known else INTRINSICS,
            notes=tuple(notes),
            color_aligned=self._ours,
        )
        if self._depth.description is not None:
            where = f"the description in {path}"
            fields = from_json(self._depth.description.rstrip(b"\0"), where)
            self.info = described(replace(self.info, fps=None), fields, where)

    def depth(self, index: int) -> np.ndarray:
        layout, payload = self._depth.payload(index, self._ours)
        depth = layout.depth(payload)
        if layout.depth_scale != self._layout.depth_scale:  # a setting changed during the recording
            depth = (depth * (layout.depth_scale / self._layout.depth_scale)).round()
            depth = np.where(depth < 65536, depth, 0).astype(np.uint16)
        return _reframed(depth, layout.camera, self._layout.camera)

    def color(self, index: int, depth: np.ndarray) -> np.ndarray | None:
        if self._color is None or self._partners[index] < 0:
            return None
        layout, payload = self._color.payload(self._partners[index], self._ours)
        color = _reframed(layout.color(payload), layout.camera, layout.uncropped)
        uncropped = self._layout.uncropped
        return _reframed(fitted(color, uncropped.width, uncropped.height), uncropped, self._layout.camera)

    def close(self) -> None:
        self._file.close()


def _reframed(image: np.ndarray, camera: Camera, wanted: Camera) -> np.ndarray:
    """The image as another crop or resolution of the same lens would have given it."""
    if camera == wanted or (abs(camera.cx - wanted.cx) <= 1 and camera == wanted.mirrored()):
        return image
    across, down = wanted.fx / camera.fx, wanted.fy / camera.fy
    matrix = np.array([[across, 0, wanted.cx - across * camera.cx], [0, down, wanted.cy - down * camera.cy]])
    return cv2.warpAffine(image, matrix, (wanted.width, wanted.height), flags=cv2.INTER_NEAREST)
