import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from clavicle.devices import png
from clavicle.devices.pictures import decode_depth
from clavicle.devices.playback import DamagedImage


def picture(rows, width, height):
    packed = zlib.compress(rows.tobytes())
    chunks = [
        b"IHDR" + struct.pack(">IIB4x", width, height, 16),
        b"IDAT" + packed[:5],
        b"IDAT" + packed[5:],
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@given(st.integers(1, 9), st.integers(1, 12), st.data())
def test_every_filter_matches_libpng(width, height, data):
    rows = data.draw(arrays(np.uint8, (height, 2 * width + 1), fill=st.nothing()))
    rows[:, 0] %= 5
    file = picture(rows, width, height)
    assert png.is_plain(file)
    assert (png.decode(file, width, height) == cv2.imdecode(np.frombuffer(file, np.uint8), -1)).all()


def test_the_predictor_matches_its_definition():
    for left, above, corner in (
        np.random.default_rng(0).integers(0, [[256], [8]], (3, 2, 2000)).reshape(3, -1).T
    ):
        nearest = min((left, above, corner), key=lambda value: abs(left + above - corner - value))
        assert png._paeth(left, above, corner) == nearest


def test_damage_is_noticed():
    rows = np.random.default_rng(0).integers(0, 5, (8, 17), np.uint8)
    file = picture(rows, 8, 8)
    flipped = file[:80] + bytes([file[80] ^ 1]) + file[81:]
    for damaged in (
        file[:-30],
        flipped,
        picture(rows[:7], 8, 8),
        picture(rows, 8, 7),
        picture(rows + 5, 8, 8),
    ):
        with pytest.raises(DamagedImage):
            decode_depth(damaged, struct.unpack(">II", damaged[16:24]))
