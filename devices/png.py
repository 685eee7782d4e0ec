"""Decodes plain 16-bit grey PNG, in half the time of libpng."""

import struct

import deflate
import numpy as np
from numba import njit

from clavicle.devices.playback import DamagedImage


def is_plain(data: bytes) -> bool:
    """Whether a file is a PNG of 16-bit grey, not interlaced."""
    return data[:8] == b"\x89PNG\r\n\x1a\n" and data[12:16] == b"IHDR" and data[24:29] == b"\x10\0\0\0\0"


def decode(data: bytes, width: int, height: int) -> np.ndarray:
    """The (height, width) uint16 pixels of a plain PNG of that size."""
    pieces, at, view = [], 8, memoryview(data)
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IDAT":
            pieces.append(view[at + 8 : at + 8 + size])
        at += size + 12
    image = np.empty((height, width), np.uint16)
    try:  # which checks the stream's checksum
        rows = np.frombuffer(deflate.zlib_decompress(b"".join(pieces), height * (2 * width + 1)), np.uint8)
    except deflate.DeflateError as error:
        raise DamagedImage("its picture cannot be decoded") from error
    if len(rows) != height * (2 * width + 1) or not _unfilter(rows.reshape(height, -1), image):
        raise DamagedImage("its picture cannot be decoded")
    return image


@njit(cache=True, nogil=True)
def _paeth(left: np.int64, above: np.int64, corner: np.int64) -> np.int64:
    """Of the three, the nearest to left + above - corner, by comparisons that need no branch."""
    threshold = 3 * corner - left - above
    low, high = min(left, above), max(left, above)
    nearer = low if high <= threshold else corner
    return high if threshold <= low else nearer


@njit(cache=True, nogil=True)
def _unfilter(rows: np.ndarray, image: np.ndarray) -> bool:
    """Each row opens with its filter, which predicts each byte from the same byte of its neighbours."""
    blank = np.zeros(image.shape[1], np.uint16)
    for y in range(len(image)):
        kind, row, out = rows[y, 0], rows[y, 1:], image[y]
        above = image[y - 1] if y else blank
        high = low = corner_high = corner_low = np.int64(0)
        if kind == 0 or kind == 2:
            mask = 255 * (kind // 2)
            for x in range(len(out)):
                upper = (row[2 * x] + ((above[x] >> 8) & mask)) & 255
                out[x] = (upper << 8) | ((row[2 * x + 1] + (above[x] & mask)) & 255)
        elif kind == 1:
            for x in range(len(out)):
                high, low = (high + row[2 * x]) & 255, (low + row[2 * x + 1]) & 255
                out[x] = (high << 8) | low
        elif kind == 3:
            for x in range(len(out)):
                high = (row[2 * x] + ((high + np.int64(above[x] >> 8)) >> 1)) & 255
                low = (row[2 * x + 1] + ((low + np.int64(above[x] & 255)) >> 1)) & 255
                out[x] = (high << 8) | low
        elif kind == 4:
            for x in range(len(out)):
                above_high, above_low = np.int64(above[x] >> 8), np.int64(above[x] & 255)
                high = (row[2 * x] + _paeth(high, above_high, corner_high)) & 255
                low = (row[2 * x + 1] + _paeth(low, above_low, corner_low)) & 255
                corner_high, corner_low = above_high, above_low
                out[x] = (high << 8) | low
        else:
            return False
    return True
