"""The lossless codecs of .oni files: 16zP, 16zT and Im8z.

The decoders check every read and write, and return how many values they wrote, or -1 for damage.
"""

import numpy as np
from numba import njit

from clavicle.devices.playback import DamagedImage

MAX_TABLE = 32768  # 16zT cannot jump to a higher index
_IDENTITY = np.arange(65536, dtype=np.uint16)


def decode(codec: bytes, payload: bytes, size: int) -> np.ndarray:
    """The (size,) bytes of the image that a payload holds."""
    data = np.frombuffer(payload, np.uint8)
    image = np.empty(size, np.uint8)
    if codec == b"Im8z":
        written = _decode_8z(data, image)
    elif size % 2:
        written = -1
    elif codec == b"16zP":
        written = 2 * _decode_16z(data, _IDENTITY, image.view(np.uint16))
    else:
        end = 2 + 2 * int.from_bytes(payload[:2], "little")
        if end > len(data):
            raise DamagedImage("its table of values is cut short")
        table = data[2:end].view(np.uint16).copy()
        written = 2 * _decode_16z(data[end:], table, image.view(np.uint16))
    if written != size:
        raise DamagedImage("its data do not decode to a whole image")
    return image


def distinct_values(depth: np.ndarray) -> np.ndarray:
    """The rising values that occur in a uint16 image."""
    seen = np.zeros(65536, np.bool_)
    _mark(_flat(depth), seen)
    return np.flatnonzero(seen).astype(np.uint16)


def encode_16zt(depth: np.ndarray) -> bytes | None:
    """The 16zT payload of a uint16 image, or None if it has more than `MAX_TABLE` distinct values."""
    table = distinct_values(depth)
    if len(table) > MAX_TABLE:
        return None
    ranks = np.empty(65536, np.uint16)
    ranks[table] = np.arange(len(table))
    data = np.empty(3 * depth.size + 4, np.uint8)
    size = _encode_16z(_flat(depth), ranks, data)
    return b"".join([len(table).to_bytes(2, "little"), table.data, data[:size].data])


def _flat(depth: np.ndarray) -> np.ndarray:
    return np.require(depth, np.uint16, ["C", "W"]).reshape(-1)


@njit(cache=True, nogil=True)
def _decode_16z(data: np.ndarray, table: np.ndarray, out: np.ndarray) -> int:
    # Unsigned indices spare numba its test for negative ones, and make one comparison check both ends.
    size, room, entries = np.uint64(len(data)), np.uint64(len(out)), np.uint64(len(table))
    one = np.uint64(1)
    if size < 2 or room < 1:
        return -1
    value = np.int64(data[0]) + 256 * np.int64(data[1])
    if np.uint64(value) >= entries:
        return -1
    out[0] = table[np.uint64(value)]
    at, count = np.uint64(2), one
    while at < size:
        byte = np.int64(data[at])
        at += one
        high, low = byte >> 4, byte & 15
        if high == 14:
            end = count + np.uint64(2 * low)
            if end > room:
                return -1
            level = table[np.uint64(value)]
            while count < end:
                out[count] = level
                out[count + one] = level
                count += one + one
            continue
        if high < 13:
            value += 6 - high
            if np.uint64(value) >= entries or count >= room:
                return -1
            out[count] = table[np.uint64(value)]
            count += one
        elif byte != 255:
            return -1
        if low < 13:
            value += 6 - low
        elif low == 13:
            continue
        elif low == 14 or at >= size:
            return -1
        elif data[at] >= 128:
            value += 192 - np.int64(data[at])
            at += one
        elif at + one < size:
            value = 256 * np.int64(data[at]) + np.int64(data[at + one])
            at += one + one
        else:
            return -1
        if np.uint64(value) >= entries or count >= room:
            return -1
        out[count] = table[np.uint64(value)]
        count += one
    return np.int64(count)  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def _decode_8z(data: np.ndarray, out: np.ndarray) -> int:
    if len(data) < 1 or len(out) < 1:
        return -1
    value = np.int64(data[0])
    out[0] = value
    at, count, nibbles = 2, 1, 2 * len(data)
    while at < nibbles:
        code, repeats = _nibble(data, at), 1
        at += 1
        if code < 13:
            value = (value + 6 - code) & 255
        elif code == 13:
            repeats = 0
        elif code == 14 and at % 2 == 1:
            repeats = 2 * _nibble(data, at)
            at += 1
        elif code == 15 and at + 1 < nibbles:
            value = 16 * _nibble(data, at) + _nibble(data, at + 1)
            at += 2
        else:
            return -1
        if count + repeats > len(out):
            return -1
        for _ in range(repeats):
            out[count] = value
            count += 1
    return count


@njit(cache=True, nogil=True)
def _nibble(data: np.ndarray, at: int) -> int:
    return (data[at >> 1] >> (4 - 4 * (at & 1))) & 15


@njit(cache=True, nogil=True)
def _mark(values: np.ndarray, seen: np.ndarray) -> None:
    for value in values:
        seen[value] = True


@njit(cache=True, nogil=True)
def _encode_16z(values: np.ndarray, ranks: np.ndarray, out: np.ndarray) -> int:
    last = np.int64(ranks[values[0]])
    out[0], out[1] = last & 255, last >> 8
    size, run, held = (
        2,
        0,
        np.int64(-1),
    )  # `run` counts unchanged pairs; `held` is a step that waits for its partner
    for at in range(1, len(values)):
        value = np.int64(ranks[values[at]])
        fall, last = last - value, value
        small = -6 <= fall <= 6
        if small and held < 0:
            held = fall + 6
            continue
        unchanged = held == 6 and fall == 0
        run += unchanged
        if run == 15 or (run and not unchanged):
            out[size] = 0xE0 + run
            size, run = size + 1, 0
        if not unchanged:
            out[size] = 16 * (held if held >= 0 else 15) + (fall + 6 if small else 15)
            size += 1
        if not small and -63 <= fall <= 63:
            out[size] = 192 + fall
            size += 1
        elif not small:
            out[size], out[size + 1] = value >> 8, value & 255
            size += 2
        held = np.int64(-1)
    if run:
        out[size] = 0xE0 + run
        size += 1
    if held >= 0:
        out[size] = 16 * held + 13
        size += 1
    return size
