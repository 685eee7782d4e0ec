"""The ROS 1 bag container, version 2.0.

Messages lie in compressed chunks, and after each chunk comes an index of them. Walking those indices
needs nothing that is written at the end, so it serves a bag that was never closed as well as one that was.
"""

import bz2
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from lz4.frame import LZ4FrameDecompressor

from clavicle.core.errors import ClavicleError
from clavicle.devices.binary_file import BinaryFile
from clavicle.devices.playback import DamagedImage
from clavicle.devices.realsense.archive import IMAGES, MAX_MESSAGE, Topic

_MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _BAG, _INDEX, _CHUNK, _CHUNK_INFO, _CONNECTION = (bytes([op]) for op in range(2, 8))
_CHUNK_FIELD = re.compile(rb"compression=")  # the SDK writes it first in a chunk's header
_DECOMPRESSORS = {b"lz4": LZ4FrameDecompressor, b"bz2": bz2.BZ2Decompressor}
_MAX_HEADER = 1024
_KEPT = 32  # messages of a topic that holds no images; the rest are never read


class _Record(NamedTuple):
    fields: dict[bytes, bytes]
    start: int  # of its data
    end: int

    @property
    def op(self) -> bytes:
        return self.fields[b"op"]

    def number(self, name: bytes) -> int:
        return int.from_bytes(self.fields.get(name, b""), "little")


class RosBag:
    """The topics of a bag, and their messages."""

    def __init__(self, file: BinaryFile) -> None:
        if not _MAGIC.startswith(file.read(0, len(_MAGIC))):
            raise ClavicleError(
                f"{file.path} is not a RealSense recording, despite its name. Check what made it."
            )
        self._file = file
        self.topics: dict[str, Topic] = {}
        self.finished = False
        self._connections: dict[int, tuple[Topic, bool]] = {}  # and whether it holds images
        self._chunks: list[int] = []  # positions
        self._pending = False  # whether the last of them has yet to be added
        self._contents = lru_cache(4)(self._decompress)
        self._index()

    def message(self, topic: str, index: int) -> memoryview:
        chunk, offset = divmod(self.topics[topic].places[index], MAX_MESSAGE)
        data = self._contents(self._chunks[chunk])
        record = _parse(data[offset : offset + _MAX_HEADER], offset)
        if not record or record.op != _MESSAGE or record.end > len(data):
            raise DamagedImage("its record is damaged")
        return memoryview(data)[record.start : record.end]

    def _record(self, position: int) -> _Record | None:
        return _parse(self._file.read(position, _MAX_HEADER), position)

    def _index(self) -> None:
        position: int | None = len(_MAGIC)
        summary = 0  # the position of what the recorder writes when it closes
        sound = 0  # where to search from, past damage
        entries: list[tuple[int, int, int, int]] = []  # of the last chunk: connection, s, ns, offset
        while position is not None:
            record = self._record(position)
            if record is None or record.op in (_CHUNK, _CONNECTION, _CHUNK_INFO):
                self._add_chunk(entries, trusted=record is not None)
                entries = []
            if record is None:
                found = self._file.find(_CHUNK_FIELD, sound)
                position = next((at - 8 for at in found if at - 8 > sound and self._record(at - 8)), None)
                for topic in self.topics.values():
                    topic.breaks.append(len(topic.arrivals))
                continue
            if record.op in (_CONNECTION, _CHUNK_INFO) and position >= summary > 0:
                self.finished = True
                return
            if record.op == _BAG:
                summary = record.number(b"index_pos")
            elif record.op == _CHUNK:
                self._chunks.append(position)
                self._pending = True
            elif record.op == _INDEX and record.end - record.start <= min(
                12 * record.number(b"count"), 1 << 24
            ):
                data = self._file.read(record.start, record.end - record.start)
                triples = struct.iter_unpack("<III", data[: len(data) // 12 * 12])
                entries += [(record.number(b"conn"), s, ns, offset) for s, ns, offset in triples]
            sound, position = record.start, record.end

    def _add_chunk(self, entries: list[tuple[int, int, int, int]], trusted: bool) -> None:
        """Add the last chunk's messages by its index, or else by looking inside."""
        if not self._pending:
            return
        self._pending = False
        if not (trusted and entries and all(entry[0] in self._connections for entry in entries)):
            with suppress(DamagedImage):
                entries = list(self._walk(self._contents(self._chunks[-1]))) or entries
        for connection, seconds, nanoseconds, offset in entries:
            topic, is_images = self._connections.get(connection, (None, False))
            if topic and offset < MAX_MESSAGE and (is_images or len(topic.places) < _KEPT):
                topic.arrivals.append(seconds + nanoseconds / 1e9)
                topic.places.append((len(self._chunks) - 1) * MAX_MESSAGE + offset)

    def _walk(self, data: bytes) -> Iterator[tuple[int, int, int, int]]:
        offset = 0
        while (record := _parse(data[offset : offset + _MAX_HEADER], offset)) and record.end <= len(data):
            if record.op == _CONNECTION:
                name = record.fields.get(b"topic", b"").decode(errors="replace")
                topic = self.topics.setdefault(name, Topic())
                self._connections[record.number(b"conn")] = topic, bool(IMAGES.fullmatch(name))
            elif record.op == _MESSAGE:
                nanoseconds, seconds = divmod(record.number(b"time") % 2**64, 2**32)
                yield record.number(b"conn"), seconds, nanoseconds, offset
            offset = record.end

    def _decompress(self, position: int) -> bytes:
        record = self._record(position)
        if not record:
            raise DamagedImage("its record is damaged")
        if record.number(b"size") > MAX_MESSAGE:
            raise DamagedImage("its record claims an absurd size")
        size = record.end - record.start or MAX_MESSAGE  # 0 in a chunk that was being written
        data = self._file.read(record.start, min(size, MAX_MESSAGE))
        if (compression := record.fields.get(b"compression")) == b"none":
            return data
        try:
            limit = (record.number(b"size") or MAX_MESSAGE) + 1  # one more byte reaches the checksum
            return _DECOMPRESSORS[compression or b""]().decompress(data, limit)
        except (KeyError, RuntimeError, OSError) as error:
            raise DamagedImage("its data cannot be decompressed") from error


def _parse(data: bytes, position: int) -> _Record | None:
    """The record whose header opens `data`, if that is one."""
    end = 4 + int.from_bytes(data[:4], "little")
    if end + 4 > len(data):
        return None
    fields, at = {}, 4
    while at < end:
        start = at + 4
        at = start + int.from_bytes(data[at:start], "little")
        name, _, fields[name] = data[start:at].partition(b"=")
    if at != end or b"op" not in fields:
        return None
    start = position + end + 4
    return _Record(fields, start, start + int.from_bytes(data[end : end + 4], "little"))
