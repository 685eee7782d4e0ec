"""The records of a .oni file, and how to find them in one that is unfinished or damaged."""

import re
import struct
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.devices.binary_file import BinaryFile

FILE_HEADER = struct.Struct("<4sBBHIQI")  # magic, version in four parts, last timestamp, largest node id
RECORD_HEADER = struct.Struct("<4sIIIIQ")  # magic, kind, node, size with fields, payload size, undo position
FRAME_FIELDS = struct.Struct("<QI")  # microseconds, number from 1; our own files add the payload's CRC-32
SEEK_ENTRY = np.dtype([("time", "<u8"), ("configuration", "<u4"), ("position", "<u8")])
FILE_MAGIC, RECORD_MAGIC = b"NI10", b"NIR\0"
OLDEST_VERSION, VERSION = (1, 0, 0, 4), (1, 0, 1, 0)  # positions have 32 bits before the latter
DEPTH_NODE, COLOR_NODE = 2, 3
DESCRIPTION = "clavicleDescription"  # the property that holds what .oni has no place for
PROPERTIES = {  # those that we read
    *("xnMapOutputMode", "xnCropping", "xnMirror", "xnPixelFormat", "oniPixelFormat"),
    *("xnFOV", "ZPD", "ZPPS", "xnRealWorldTranslationData", "S2D", DESCRIPTION),
}

_MAX_FIELDS = 1 << 20  # the largest real ones, the sensor's tables, take 20 kB
_RECORD_START = re.compile(rb"NIR\x00[\x02-\x0e]\x00\x00\x00")


class Kind(IntEnum):
    OLDEST_NODE = 2
    INTEGER = 3
    REAL = 4
    STRING = 5
    BYTES = 6
    REMOVED = 7
    DATA_BEGIN = 8
    READY = 9
    FRAME = 10
    END = 11
    OLDER_NODE = 12
    NODE = 13
    SEEK_TABLE = 14


class Record(NamedTuple):
    position: int
    kind: int
    node: int
    fields: bytes
    payload: int  # its position
    end: int


def pack_string(text: str) -> bytes:
    """A string as fields hold it: its length, then the text with a closing NUL."""
    return struct.pack("<I", len(text) + 1) + text.encode() + b"\0"


def split_string(fields: bytes) -> tuple[str, bytes]:
    """The string that opens some fields, and what follows it."""
    end = 4 + int.from_bytes(fields[:4], "little")
    return fields[4 : end - 1].decode("latin-1"), fields[end:]


class RecordFile:
    """Reads records at any position, from any thread. No size is trusted beyond the file's own."""

    def __init__(self, file: BinaryFile) -> None:
        self._file, self.read, self.size = file, file.read, file.size
        version, self.largest_node = _parse_header(file.read(0, FILE_HEADER.size), file.path)
        self.position_size = 8 if version == VERSION else 4
        self.seek_entry = np.dtype([*SEEK_ENTRY.descr[:2], ("position", f"<u{self.position_size}")])
        self._header = struct.Struct(f"<4sIIII{self.position_size}x")

    def record(self, position: int) -> Record | None:
        """The record at a position, unless its header is damaged or the file ends within it."""
        start = self._header.size
        if not 0 < position <= self.size - start:
            return None
        data = self.read(position, 64)
        if len(data) < start:
            return None
        magic, kind, node, size, payload = self._header.unpack_from(data)
        end = position + size + payload
        if magic != RECORD_MAGIC or not start <= size <= _MAX_FIELDS or end > self.size:
            return None
        if kind == Kind.FRAME and size < start + FRAME_FIELDS.size:
            return None
        if kind == Kind.END and payload:
            return None
        fields = data[start:size] if size <= len(data) else self.read(position + start, size - start)
        return Record(position, kind, node, fields, position + size, end)

    def records(self) -> Iterator[Record]:
        """The records in order, skipping payloads. Past damage, it goes on from the next sound one."""
        record = self.record(FILE_HEADER.size) or self._search(FILE_HEADER.size)
        while record:
            yield record
            if record.kind == Kind.END:
                return
            # The fault may be this record's own payload size, so look from where its payload starts.
            record = self.record(record.end) or self._search(record.payload)

    def _search(self, position: int) -> Record | None:
        return next(filter(None, map(self.record, self._file.find(_RECORD_START, position))), None)


def _parse_header(data: bytes, path: Path) -> tuple[tuple[int, ...], int]:
    if not FILE_MAGIC.startswith(data[:4]):
        raise ClavicleError(f"{path} is not an OpenNI recording, despite its name. Check what made it.")
    if len(data) < FILE_HEADER.size:
        raise ClavicleError(f"{path} is truncated within its header. Copy or record it again.")
    _, *version, _, largest_node = FILE_HEADER.unpack(data)
    if not OLDEST_VERSION <= tuple(version) <= VERSION:
        raise ClavicleError(
            f"{path} has .oni version {'.'.join(map(str, version))}, and Clavicle reads 1.0.0.4 to "
            "1.0.1.0. If the file is not damaged, update Clavicle."
        )
    return tuple(version), largest_node
