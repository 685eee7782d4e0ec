"""Where the frames of a .oni file lie: from its seek tables, or else from one pass over its records."""

from array import array
from dataclasses import dataclass, field

import numpy as np

from clavicle.devices.oni.records import (
    COLOR_NODE,
    DEPTH_NODE,
    FRAME_FIELDS,
    PROPERTIES,
    Kind,
    Record,
    RecordFile,
    split_string,
)

_NODES = (Kind.OLDEST_NODE, Kind.OLDER_NODE, Kind.NODE)
_VALUES = (Kind.INTEGER, Kind.REAL, Kind.STRING, Kind.BYTES)


@dataclass
class Stream:
    """One node's frames. A frame whose record is lost has position 0."""

    node: int
    type: int
    codec: bytes
    declared: int = 0  # how many frames the recorder counted
    table: int = 0  # the position of the seek table
    positions: array = field(default_factory=lambda: array("Q"))
    stamps: array = field(default_factory=lambda: array("d"))  # seconds
    # Each set of properties, and the index of the first frame to which it applies.
    properties: list[dict[str, bytes]] = field(default_factory=lambda: [{}])
    starts: list[int] = field(default_factory=lambda: [0])
    _number: int = 0  # of the last frame added
    _damage: int = 0  # the bytes of damage that had been passed by then

    def set_property(self, name: str, value: bytes) -> None:
        if name not in PROPERTIES or self.properties[-1].get(name) == value:
            return
        if self.starts[-1] < len(self.positions):
            self.properties.append(dict(self.properties[-1]))
            self.starts.append(len(self.positions))
        self.properties[-1][name] = value

    def add_frame(self, record: Record, damage: int) -> None:
        """Append a frame, after a place for each one that the damage since the last has swallowed."""
        microseconds, number = FRAME_FIELDS.unpack_from(record.fields)
        stamp, lost = microseconds / 1e6, number - self._number - 1
        if 0 < lost <= (damage - self._damage) // 32:
            before = self.stamps[-1] if self.stamps else stamp - (lost + 1) / 30
            self.positions.extend([0] * lost)
            self.stamps.extend(np.linspace(before, stamp, lost + 2)[1:-1])
        self.positions.append(record.position)
        self.stamps.append(stamp)
        self._number, self._damage = number, damage


def index_streams(file: RecordFile) -> tuple[list[Stream], bool]:
    """The depth and colour streams of a file, and whether the recorder's End was reached."""
    nodes: dict[int, Stream] = {}
    damage, tables_tried = 0, False
    previous: Record | None = None
    for record in file.records():
        stream = nodes.get(record.node)
        if previous and record.position != previous.end:
            damage += record.position - previous.position
        previous = record
        if record.kind == Kind.FRAME and stream and stream.type in (DEPTH_NODE, COLOR_NODE):
            if stream.type == DEPTH_NODE and not tables_tried:
                tables_tried = True
                if len(nodes) == file.largest_node and _load_tables(file, _images(nodes)):
                    return _images(nodes), True
            stream.add_frame(record, damage)
        elif record.kind in _VALUES and stream:
            name, rest = split_string(record.fields)
            stream.set_property(name, rest[4:])
        elif record.kind in _NODES and not stream:
            nodes[record.node] = _declared(record, file.position_size)
        else:  # some other node's frame, or one of ours with a damaged header
            damage += record.end - record.position
    return _images(nodes), previous is not None and previous.kind == Kind.END


def _images(nodes: dict[int, Stream]) -> list[Stream]:
    return [stream for stream in nodes.values() if stream.type in (DEPTH_NODE, COLOR_NODE)]


def _declared(record: Record, position_size: int) -> Stream:
    _, rest = split_string(record.fields)
    node_type, count, table = (
        int.from_bytes(rest[start : start + size], "little")
        for start, size in ((0, 4), (8, 4), (28, position_size))
    )
    return Stream(record.node, node_type, rest[4:8], count, table)


def _load_tables(file: RecordFile, streams: list[Stream]) -> bool:
    """Fill the streams from their seek tables, if those are sound and no property changes on the way."""
    streams = [stream for stream in streams if stream.declared or stream.type == DEPTH_NODE]
    tables = []
    for stream in streams:
        record = file.record(stream.table)
        size = (stream.declared + 1) * file.seek_entry.itemsize
        if not (stream.declared and record and record.kind == Kind.SEEK_TABLE):
            return False
        if record.node != stream.node or record.end - record.payload != size:
            return False
        table = np.frombuffer(file.read(record.payload, size), file.seek_entry)[1:]
        positions, times = table["position"], table["time"]
        if (positions[1:] <= positions[:-1]).any() or (times[1:] < times[:-1]).any():
            return False
        if not 0 < positions[0] <= positions[-1] < stream.table:
            return False
        tables.append(table)
    if any((table["configuration"] != tables[0]["configuration"][0]).any() for table in tables):
        return False
    for stream, table in zip(streams, tables, strict=True):
        stream.positions = array("Q", table["position"].astype(np.uint64).tobytes())
        stream.stamps = array("d", (table["time"] / 1e6).tobytes())
    return True
