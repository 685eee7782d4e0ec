"""Writes .oni files that OpenNI2 opens and seeks."""

import math
import struct
import zlib
from array import array
from dataclasses import dataclass, field

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices.clock import USUAL_FPS
from clavicle.devices.oni import records
from clavicle.devices.oni.codecs import MAX_TABLE, distinct_values, encode_16zt
from clavicle.devices.oni.images import MILLIMETRES, RGB, TENTHS
from clavicle.devices.oni.records import COLOR_NODE, DEPTH_NODE, Kind, pack_string
from clavicle.devices.output_file import OutputFile
from clavicle.devices.pictures import encode_jpeg
from clavicle.devices.writer import Writer

_UNKNOWN_32, _UNKNOWN_64 = 2**32 - 1, 2**64 - 1


@dataclass
class _Node:
    id: int
    name: str
    type: int
    codec: bytes
    position: int = 0  # of the record that declares it
    stamps: array = field(default_factory=lambda: array("Q"))  # microseconds
    frames: array = field(default_factory=lambda: array("Q"))  # positions

    def declaration(self, table: int = 0) -> bytes:
        """The fields of its first record. Without a seek table, they mark an unfinished file."""
        extent = (_UNKNOWN_32, 0, _UNKNOWN_64)
        if table:
            extent = (len(self.stamps), min(self.stamps, default=0), max(self.stamps, default=0))
        return pack_string(self.name) + struct.pack("<I4sIQQQ", self.type, self.codec, *extent, table)


class OniWriter(Writer):
    """Depth without loss, and colour as JPEG. Nothing is buffered."""

    def _create(self, overwrite: bool) -> None:
        self._file = OutputFile(self.path, overwrite)

    def _begin(self, first: Frame, description: bytes) -> None:
        # The codec is fixed for a stream, so leave room for later frames to have more values.
        packs = len(distinct_values(first.depth)) <= MAX_TABLE // 2
        self._nodes = [_Node(1, "Depth", DEPTH_NODE, b"16zT" if packs else b"NONE")]
        if self.color:
            self._nodes.append(_Node(2, "Image", COLOR_NODE, b"JPEG"))
        self._file.append(
            records.FILE_HEADER.pack(records.FILE_MAGIC, *records.VERSION, _UNKNOWN_64, len(self._nodes))
        )
        for node in self._nodes:
            node.position = self._record(Kind.NODE, node.id, node.declaration())
            for name, value in self._properties(node, description).items():
                kind = Kind.BYTES if isinstance(value, bytes) else Kind.INTEGER
                data = value if isinstance(value, bytes) else struct.pack("<Q", value)
                self._record(kind, node.id, pack_string(name) + struct.pack("<I", len(data)) + data)
        for node in self._nodes:
            self._record(Kind.READY, node.id)
            self._record(Kind.DATA_BEGIN, node.id, struct.pack("<IQ", _UNKNOWN_32, _UNKNOWN_64))

    def _properties(self, node: _Node, description: bytes) -> dict[str, bytes | int]:
        """In the order that OpenNI2 needs: the mode, then the old pixel format, then the new."""
        camera, is_depth = self.info.camera, node.type == DEPTH_NODE
        mode = struct.pack("<3I", camera.width, camera.height, max(round(self.info.fps or USUAL_FPS), 1))
        view = 2 * math.atan(camera.width / 2 / camera.fx), 2 * math.atan(camera.height / 2 / camera.fy)
        old_format = 4 if is_depth else 1
        unit = TENTHS if math.isclose(self.info.depth_scale, 0.0001, rel_tol=1e-4) else MILLIMETRES
        properties: dict[str, bytes | int] = {
            "xnIsGenerating": 1,
            "xnSupportedMapOutputModesCount": 1,
            "xnSupportedMapOutputModes": mode,
            "xnMapOutputMode": mode,
            "xnCropping": bytes(12),
            "xnPixelFormat": old_format,
            "oniPixelFormat": unit if is_depth else RGB,
            "xnFOV": struct.pack("<2d", *view),
            "xnMirror": 0,
        }
        if is_depth:
            return properties | {"xnDeviceMaxDepth": 65535, records.DESCRIPTION: description}
        return properties | {"xnSupportedPixelFormats": struct.pack("<I", 1 << (old_format - 1))}

    def _append(self, frame: Frame, time: float) -> None:
        depth = encode_16zt(frame.depth) if self._nodes[0].codec == b"16zT" else frame.depth.tobytes()
        if depth is None:
            raise ClavicleError(
                f"Frame {frame.index} has more than {MAX_TABLE} distinct depths, which {self.path} cannot "
                f"hold. The {self.frames} frames before it are kept. Record this source to a folder."
            )
        stamp = max(round(time * 1e6), 0)
        if self.color and frame.color is not None:  # first, so that no whole frame lacks its colour
            self._frame(self._nodes[1], stamp, encode_jpeg(frame.color))
        self._frame(self._nodes[0], stamp, depth)

    def _frame(self, node: _Node, stamp: int, payload: bytes) -> None:
        fields = records.FRAME_FIELDS.pack(stamp, len(node.frames) + 1) + struct.pack(
            "<I", zlib.crc32(payload)
        )
        undo = node.frames[-1] if node.frames else 0
        node.frames.append(self._record(Kind.FRAME, node.id, fields, payload, undo))
        node.stamps.append(stamp)

    def _finish(self) -> None:
        with self._file:
            if self.frames:
                self._write_tables()

    def _write_tables(self) -> None:
        tables = []
        for node in self._nodes:
            entries = np.zeros(len(node.frames) + 1, records.SEEK_ENTRY)
            entries["time"][1:], entries["position"][1:] = node.stamps, node.frames
            self._record(Kind.REMOVED, node.id, undo=node.position)
            tables.append(self._record(Kind.SEEK_TABLE, node.id, payload=entries.tobytes()))
        self._record(Kind.END, 0)
        for node, table in zip(self._nodes, tables, strict=True):
            self._file.patch(node.position + records.RECORD_HEADER.size, node.declaration(table))

    def _record(self, kind: Kind, node: int, fields: bytes = b"", payload: bytes = b"", undo: int = 0) -> int:
        size = records.RECORD_HEADER.size + len(fields)
        header = records.RECORD_HEADER.pack(records.RECORD_MAGIC, kind, node, size, len(payload), undo)
        return self._file.append(header + fields + payload)
