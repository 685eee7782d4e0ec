import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clavicle.devices.oni import codecs
from clavicle.devices.playback import DamagedImage

# Bytes that mean something, so that most streams are valid.
CODES = st.sampled_from(
    [0x00, 0x57, 0x66, 0x6D, 0x6F, 0xCC, 0xE1, 0xEF, 0xFF, 0x01, 0xAC, 0xC1]
) | st.integers(0, 255)


def slow_16z(data):
    """The values of a 16zP stream, or None if it is not one."""
    stream = iter(data)
    try:
        values = [next(stream) + 256 * next(stream)]
        for byte in stream:
            high, low = divmod(byte, 16)
            if high == 14:
                values += [values[-1]] * 2 * low
                continue
            if (high > 12 and byte != 255) or low == 14:
                return None
            for nibble in (high, low):
                if nibble < 13:
                    values.append(values[-1] + 6 - nibble)
            if low == 15:
                escape = next(stream)
                values.append(values[-1] + 192 - escape if escape >= 128 else 256 * escape + next(stream))
    except StopIteration:
        return None
    return values if min(values) >= 0 and max(values) < 65536 else None


def test_the_formats_own_example():
    decoded = codecs.decode(b"16zP", bytes.fromhex("E803 57 E1 6F AC FF 07D0 6D"), 18)
    assert decoded.view(np.uint16).tolist() == [1000, 1001, 1000, 1000, 1000, 1000, 1020, 2000, 2000]


def test_im8z_has_steps_runs_and_values_across_bytes():
    decoded = codecs.decode(b"Im8z", bytes.fromhex("FE 38 E1 6F C8 F1 0D"), 8)
    assert decoded.tolist() == [254, 1, 255, 255, 255, 255, 200, 16]


@settings(max_examples=400)
@given(st.lists(CODES, max_size=24).map(bytes), st.integers(-1, 1))
def test_16z_matches_the_slow_decoder_on_any_bytes(data, spare):
    values = slow_16z(data)
    if values is None or spare:
        with pytest.raises(DamagedImage):
            codecs.decode(b"16zP", data, 2 * (len(values or "12") + spare))
    else:
        assert codecs.decode(b"16zP", data, 2 * len(values)).view(np.uint16).tolist() == values


@settings(max_examples=400)
@given(st.lists(CODES, max_size=24).map(bytes), st.integers(0, 12), st.integers(0, 300), st.integers(0, 255))
def test_no_decoder_reads_or_writes_out_of_bounds(data, room, entries, first):
    """As plain Python, a kernel raises IndexError where compiled it would corrupt memory."""
    data = np.frombuffer(bytes([first, 0]) + data, np.uint8)
    table, wide, narrow = np.zeros(entries, np.uint16), np.zeros(room, np.uint16), np.zeros(room, np.uint8)
    with np.errstate(over="ignore"):
        assert codecs._decode_16z.py_func(data, table, wide) == codecs._decode_16z(data, table, wide) <= room
        assert codecs._decode_8z.py_func(data, narrow) == codecs._decode_8z(data, narrow) <= room


@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.integers(0, 65535) | st.integers(0, 9), st.integers(1, 70)), min_size=1),
    st.booleans(),
)
def test_encoding_loses_nothing(runs, many_values):
    values = [value for value, length in runs for _ in range(length if length > 30 else 1)]
    values = [*range(0, 65536, 200)][: 999 * many_values] + values
    payload = codecs.encode_16zt(np.array([values], np.uint16))
    table = np.frombuffer(payload, np.uint16, len(set(values)), 2)
    assert table[slow_16z(payload[2 + table.nbytes :])].tolist() == values
    assert codecs.decode(b"16zT", payload, 2 * len(values)).view(np.uint16).tolist() == values


def test_the_table_has_a_limit():
    values = np.random.default_rng(0).permutation(32769).astype(np.uint16)
    assert codecs.encode_16zt(values) is None
    assert (codecs.decode(b"16zT", codecs.encode_16zt(values[1:]), 65536).view(np.uint16) == values[1:]).all()
