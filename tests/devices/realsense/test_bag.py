"""The SDK no longer writes bags, so these are put together here, as it did."""

import struct

import lz4.frame
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap, open_source

STREAM = "/device_0/sensor_0/Depth_0"
FRAMES = 60


def sized(data):
    return struct.pack("<I", len(data)) + data


def record(data, **fields):
    return sized(
        b"".join(sized(name.encode() + b"=" + value) for name, value in sorted(fields.items()))
    ) + sized(data)


def ros_time(seconds):
    return struct.pack("<II", *divmod(round(seconds * 1e9), 10**9))


def header(seconds):
    return bytes(4) + ros_time(seconds) + sized(b"0")


def bag(compression=b"lz4", size=(16, 12)):
    """The bytes of a bag, and where each chunk starts. Frames arrive up to 4 ms late, two to a chunk."""
    lens = struct.pack("<I5d9d", 5, *[0] * 5, 14, 0, 8, 0, 15, 6, 0, 0, 1)
    description = [
        (f"{STREAM}/info", 0, struct.pack("<I", 30)),
        (
            f"{STREAM}/info/camera_info",
            0,
            header(0) + struct.pack("<II", *size[::-1]) + sized(b"None") + lens,
        ),
        ("/device_0/sensor_0/option/Depth Units/value", 0, struct.pack("<f", 0.0001)),
        ("/device_0/info", 0, sized(b"Serial Number") + sized(b"42")),
    ]
    images = [
        (
            f"{STREAM}/image/data",
            index / 30 + index % 5 / 1000,
            header(500 + index / 30)
            + struct.pack("<II", 12, 16)
            + sized(b"mono16")
            + struct.pack("<BI", 0, 32)
            + sized(np.full((12, 16), 1000 + index, np.uint16).tobytes()),
        )
        for index in range(FRAMES)
    ]
    connections, body, starts = {}, bytearray(), []
    first = len(b"#ROSBAG V2.0\n" + record(b"", op=b"\3", index_pos=bytes(8)))
    for messages in [description, *(images[at : at + 2] for at in range(0, FRAMES, 2))]:
        chunk, indices = b"", {}
        for topic, arrival, data in messages:
            if topic not in connections:
                connections[topic] = struct.pack("<I", len(connections))
                chunk += record(b"", op=b"\7", conn=connections[topic], topic=topic.encode())
            indices.setdefault(topic, []).append(ros_time(arrival) + struct.pack("<I", len(chunk)))
            chunk += record(data, op=b"\2", conn=connections[topic], time=ros_time(arrival))
        starts.append(first + len(body))
        packed = chunk if compression == b"none" else lz4.frame.compress(chunk, content_checksum=True)
        body += record(packed, op=b"\5", compression=compression, size=struct.pack("<I", len(chunk)))
        for topic, entries in indices.items():
            body += record(
                b"".join(entries), op=b"\4", conn=connections[topic], count=struct.pack("<I", len(entries))
            )
    opening = b"#ROSBAG V2.0\n" + record(b"", op=b"\3", index_pos=struct.pack("<Q", first + len(body)))
    return bytearray(opening + body + record(b"", op=b"\7", conn=bytes(4), topic=b"/summary")), starts


@pytest.fixture
def opened(tmp_path):
    def opened(data):
        (tmp_path / "a.bag").write_bytes(data)
        return open_source(tmp_path / "a.bag")

    return opened


def values(source):
    return [None if isinstance(event, Gap) else event.depth.max() - 1000 for event in source.events()]


@pytest.mark.parametrize("compression", [b"lz4", b"none"])
def test_every_frame_once_by_the_cameras_clock(opened, compression):
    with opened(bag(compression)[0]) as source:
        info = source.info
        assert (info.depth_scale, info.serial, info.fps, info.camera.fy) == (0.0001, "42", 30, 15)
        assert (info.has_color, info.notes) == (False, ())
        assert values(source) == list(range(FRAMES))
        assert source.times == pytest.approx(np.arange(FRAMES) / 30, abs=0.005)
        for index in reversed(range(FRAMES)):
            assert source.read(index).time == pytest.approx(index / 30, abs=1e-6)


@pytest.mark.parametrize(
    ("compression", "extra", "frames"), [(b"lz4", 60, 18), (b"lz4", -9, 18), (b"none", 700, 19)]
)
def test_a_bag_that_was_never_closed_keeps_its_whole_frames(opened, compression, extra, frames):
    data, starts = bag(compression)
    with opened(data[: starts[10] + extra]) as source:
        assert values(source) == list(range(frames))
        assert "cut short" in source.info.notes[0]


@pytest.mark.parametrize("offset", [0, 90])
def test_a_damaged_chunk_is_counted_and_later_frames_are_right(opened, offset):
    data, starts = bag()
    data[starts[10] + offset] ^= 0x55
    with opened(data) as source:
        assert values(source) == [*range(18), None, None, *range(20, FRAMES)]


def test_an_absurd_size_is_refused(opened):
    with pytest.raises(ClavicleError, match="claims images of 900000x12"):
        opened(bag(size=(900000, 12))[0])


@settings(max_examples=100)
@given(st.data())
def test_fuzzing(tmp_path_factory, fuzz, data):
    original, _ = bag(data.draw(st.sampled_from([b"none", b"lz4"])))
    fuzz(data, original, tmp_path_factory.getbasetemp() / "fuzzed.bag")
