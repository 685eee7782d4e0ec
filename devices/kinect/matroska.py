"""Where the blocks of a Matroska file lie.

FFmpeg finds that out only by reading every block, and an Azure Kinect writes 3 GB a minute. This reads
their headers alone.
"""

import re
from array import array
from dataclasses import dataclass, field

from clavicle.devices.binary_file import BinaryFile

MAGIC = b"\x1a\x45\xdf\xa3"
_SEGMENT, _CLUSTER, _TIMESTAMP, _GROUP, _BLOCKS = 0x18538067, 0x1F43B675, 0xE7, 0xA0, (0xA1, 0xA3)
_SMALL = (
    0xBF,
    0xA7,
    0xAB,
    0x9B,
    0xFB,
    0xFA,
    0x75A1,
    0x75A2,
    0x5854,
    0xEC,
)  # the rest of a cluster, and padding
_SECTIONS = (0x1A45DFA3, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1254C367, 0x1043A770)
_CLUSTER_START = re.compile(re.escape(_CLUSTER.to_bytes(4, "big")))


@dataclass
class Track:
    ticks: array = field(default_factory=lambda: array("d"))  # in the file's unit of time
    positions: array = field(default_factory=lambda: array("q"))
    sizes: array = field(default_factory=lambda: array("q"))
    breaks: list[int] = field(default_factory=list)  # the indices that directly follow damage


def index_blocks(file: BinaryFile, numbers: list[int]) -> tuple[list[Track], bool]:
    """The tracks with these numbers, and whether the file is as long as its header says."""
    tracks = {number: Track() for number in numbers}
    position, sound, cluster_time, finished = 0, 0, 0, False
    while position < file.size:
        head = file.read(position, 24)
        element, at = _integer(head, 0, keep_marker=True)
        size, at = _integer(head, at)
        start, end = position + at, position + at + size
        if element in (_SEGMENT, _CLUSTER, _GROUP):  # go inside, whatever size it claims
            finished |= element == _SEGMENT and size > 0 and end <= file.size
            end = start
        elif end > file.size or element not in (_TIMESTAMP, *_BLOCKS, *_SMALL, *_SECTIONS):
            for track in tracks.values():
                track.breaks.append(len(track.ticks))
            position = sound = next(file.find(_CLUSTER_START, sound + 1), file.size)
            continue
        elif element == _TIMESTAMP:
            cluster_time = int.from_bytes(head[at : at + min(size, 8)], "big")
        elif element in _BLOCKS:
            number, at = _integer(head, at)
            if number in tracks and position + at + 3 <= end:
                tracks[number].ticks.append(
                    cluster_time + int.from_bytes(head[at : at + 2], "big", signed=True)
                )
                tracks[number].positions.append(position + at + 3)
                tracks[number].sizes.append(end - position - at - 3)
        sound, position = position, end
    return list(tracks.values()), finished


def _integer(data: bytes, at: int, keep_marker: bool = False) -> tuple[int, int]:
    """An EBML integer, whose leading zeros tell its length, and the position after it."""
    length = 9 - data[at].bit_length() if at < len(data) else 1
    value = int.from_bytes(data[at : at + length], "big")
    return value if keep_marker else value & ((1 << 7 * length) - 1), at + length
