"""Files put together here record by record, as other recorders write them."""

import math
import struct
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap, open_source
from clavicle.devices.binary_file import BinaryFile
from clavicle.devices.oni.codecs import encode_16zt

DEPTH = np.arange(1000, 1000 + 48 * 7, 7, np.uint16).reshape(6, 8)
DEPTH_NODE, COLOR_NODE = 2, 3
ENCODERS = {
    b"NONE": lambda image: image.tobytes(),
    b"16zT": encode_16zt,
    b"16zP": lambda image: (
        image.tobytes()[:2] + b"".join(b"\xff" + int(v).to_bytes(2) for v in image.flat[1:])
    ),
    b"Im8z": lambda image: bytes.fromhex("f".join(f"{v:02x}" for v in image.tobytes()) + "d"),
    b"JPEG": lambda image: cv2.imencode(".jpg", image[..., ::-1])[1].tobytes(),
}


class Oni:
    """Nodes are numbered by their type."""

    def __init__(self, path, version=(1, 0, 1, 0)):
        self.path, self.version, self.counts = path, version, {}
        self.position = "Q" if version == (1, 0, 1, 0) else "I"
        self.data = struct.pack("<4sBBHIQI", b"NI10", *version, 0, 3)

    def record(self, kind, node, fields=b"", payload=b""):
        form = f"<4sIIII{self.position}"
        size = struct.calcsize(form) + len(fields)
        self.data += struct.pack(form, b"NIR\0", kind, node, size, len(payload), 0) + fields + payload

    def node(self, node, codec=b"NONE", size=(8, 6), **properties):
        kind = {(1, 0, 0, 4): 2, (1, 0, 0, 5): 12}.get(self.version, 13)
        tail = {2: 0, 12: 20, 13: 20 + struct.calcsize(self.position)}[kind]
        self.record(kind, node, b"\2\0\0\0N\0" + struct.pack("<I4s", node, codec) + bytes(tail))
        return self.set(node, xnMapOutputMode=struct.pack("<3I", *size, 30), **properties)

    def set(self, node, **properties):
        for name, value in properties.items():
            kind, value = (6, value) if isinstance(value, bytes) else (3, struct.pack("<Q", value))
            fields = struct.pack("<I", len(name) + 1) + name.encode() + struct.pack("<xI", len(value)) + value
            self.record(kind, node, fields)
        return self

    def frame(self, node, payload, seconds=None):
        self.counts[node] = number = self.counts.get(node, 0) + 1
        seconds = number / 30 if seconds is None else seconds
        self.record(10, node, struct.pack("<QI", round(seconds * 1e6), number), bytes(payload))
        return self

    def open(self):
        self.record(11, 0)
        self.path.write_bytes(self.data)
        return open_source(self.path)


@pytest.fixture
def oni(tmp_path):
    return Oni(tmp_path / "made.ONI")


@pytest.mark.parametrize("codec", [b"NONE", b"16zP", b"16zT", b"Im8z"])
@pytest.mark.parametrize("version", [(1, 0, 0, 4), (1, 0, 0, 5), (1, 0, 0, 6), (1, 0, 1, 0)])
def test_every_codec_in_every_version(tmp_path, codec, version):
    oni = Oni(tmp_path / "made.oni", version).node(1).node(DEPTH_NODE, codec).node(4).frame(4, b"audio")
    with oni.frame(2, ENCODERS[codec](DEPTH)).frame(2, ENCODERS[codec](DEPTH + 1)).open() as source:
        assert [frame.depth.tolist() for frame in source] == [DEPTH.tolist(), (DEPTH + 1).tolist()]
        assert not source.info.has_color


@pytest.mark.parametrize(
    ("codec", "properties", "pixels", "expected"),
    [
        (b"NONE", {}, [200, 40, 10], [200, 40, 10]),
        (b"Im8z", {"xnPixelFormat": 1}, [200, 40, 10], [200, 40, 10]),
        (b"JPEG", {"oniPixelFormat": 200}, [200, 40, 10], [200, 40, 10]),
        (b"NONE", {"xnPixelFormat": 2}, [90, 81, 240, 81], [254, 0, 0]),
        (b"NONE", {"oniPixelFormat": 205}, [81, 90, 81, 240], [254, 0, 0]),
        (b"Im8z", {"xnPixelFormat": 3}, [77], [77, 77, 77]),
        (b"NONE", {"oniPixelFormat": 203}, [0, 2], [255, 255, 255]),
    ],
)
def test_colour_in_each_pixel_format_and_at_another_size(oni, codec, properties, pixels, expected):
    image = np.tile(np.uint8(pixels), (12, 8 if len(pixels) == 4 else 16, 1))
    oni.node(DEPTH_NODE).node(COLOR_NODE, codec, (16, 12), **properties)
    with oni.frame(3, ENCODERS[codec](image)).frame(2, DEPTH).open() as source:
        assert source.read(0).color.astype(int) == pytest.approx(np.broadcast_to(expected, (6, 8, 3)), abs=3)


def test_streams_are_paired_by_time_and_bad_colour_costs_no_depth(oni):
    oni.node(DEPTH_NODE).node(COLOR_NODE)
    for seconds in (0.1, 0.2, 0.3, 0.4, 0.5, 3):
        oni.frame(2, DEPTH, seconds)
    oni.frame(3, [1] * 144, 0.02).frame(3, [2] * 144, 0.26).frame(3, b"short", 0.5)
    with oni.open() as source:
        assert [None if f.color is None else f.color.max() for f in source] == [1, 2, 2, None, None, None]


@pytest.mark.parametrize(
    "properties",
    [
        {
            "xnFOV": struct.pack("<2d", 2 * math.atan(4 / 7.5), 2 * math.atan(3 / 7.5)),
            "ZPD": 1,
            "ZPPS": bytes(8),
        },
        {"xnFOV": bytes(16), "ZPD": struct.pack("<I", 120), "ZPPS": struct.pack("<d", 0.1)},
        {"xnRealWorldTranslationData": struct.pack("<3d", 120, 0.1, 160)},
    ],
)
def test_each_way_of_stating_the_lens(oni, properties):
    with oni.node(DEPTH_NODE, **properties).frame(2, DEPTH).open() as source:
        assert list(vars(source.info.camera).values()) == pytest.approx([8, 6, 7.5, 7.5, 4, 3])
        assert source.info.assumed == source.info.notes == ()


def test_mirroring_is_undone_for_each_stream_and_may_change(oni):
    color = np.arange(144, dtype=np.uint8).reshape(6, 8, 3)
    oni.node(DEPTH_NODE, xnMirror=1, xnFOV=struct.pack("<2d", 1, 0.8)).node(COLOR_NODE, Mirror=1)
    oni.frame(2, DEPTH[:, ::-1]).frame(3, color).set(2, xnMirror=0).set(3, xnMirror=1)
    with oni.frame(2, DEPTH).frame(3, color[:, ::-1]).open() as source:
        assert source.info.camera.cx == 3
        for index in (1, 0):
            assert (source.read(index).depth == DEPTH).all()
            assert (source.read(index).color == color).all()


def test_a_kinect_v2_recording_gets_its_true_lens_and_sides(oni):
    depth = np.tile(np.arange(2000, 2512, dtype=np.uint16), (424, 1))
    view = struct.pack("<2d", math.radians(58.5), math.radians(45.6))
    with (
        oni.node(DEPTH_NODE, size=(512, 424), xnFOV=view)
        .frame(DEPTH_NODE, depth[:, ::-1].tobytes())
        .open() as source
    ):
        assert source.info.camera.fx == pytest.approx(365, abs=1) and (source.read(0).depth == depth).all()


def test_a_short_colour_frame_is_reported_with_its_depth(oni):
    oni.node(DEPTH_NODE).node(COLOR_NODE).frame(DEPTH_NODE, DEPTH.tobytes()).frame(COLOR_NODE, bytes(100))
    with oni.open() as source:
        frame = source.read(0)
    assert (frame.depth == DEPTH).all() and frame.color is None and "has no colour" in frame.color_fault


def test_a_crop_moves_the_principal_point_and_the_colour(oni):
    color = np.arange(144, dtype=np.uint8).reshape(6, 8, 3)
    oni.node(DEPTH_NODE, xnCropping=struct.pack("<I4H", 1, 1, 2, 4, 3), xnFOV=struct.pack("<2d", 1, 0.8))
    oni.node(COLOR_NODE).frame(3, color).frame(2, DEPTH[2:5, 1:5]).set(2, xnCropping=bytes(12))
    with oni.frame(2, DEPTH).open() as source:
        assert (source.info.camera.cx, source.info.camera.cy) == (3, 1)
        assert [frame.depth.tolist() for frame in source] == [DEPTH[2:5, 1:5].tolist()] * 2
        assert (source.read(0).color == color[2:5, 1:5]).all()


def test_depth_units(tmp_path):
    def opened(**properties):
        return Oni(tmp_path / "made.oni").node(DEPTH_NODE, **properties).frame(2, DEPTH).open()

    with opened(oniPixelFormat=101) as source:
        assert source.read(0).metres()[0, 0] == pytest.approx(0.1)
    with opened(oniPixelFormat=102, S2D=(2 * np.arange(2048, dtype=np.uint16)).tobytes()) as source:
        assert (source.read(0).depth == 2 * DEPTH).all()
    with pytest.raises(ClavicleError, match="not a distance"):
        opened(oniPixelFormat=102)


def test_what_cannot_be_played_is_refused_without_allocating(tmp_path):
    path = tmp_path / "made.oni"
    tracemalloc.start()
    for oni, cause in [
        (Oni(path).node(DEPTH_NODE, size=(60000, 60000)).frame(2, DEPTH), "claims images of 60000x60000"),
        (Oni(path).node(DEPTH_NODE, b"WHAT").frame(2, DEPTH), "unknown way"),
        (Oni(path).node(COLOR_NODE).frame(3, bytes(144)), "no whole depth frame"),
        (Oni(path, (2, 0, 0, 0)), "version 2.0.0.0"),
        (
            Oni(path)
            .node(2, clavicleDescription=b'{"format": "clavicle-recording", "version": 2}')
            .frame(2, DEPTH),
            "Update",
        ),
    ]:
        with pytest.raises(ClavicleError, match=cause):
            oni.open()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_a_file_with_only_damaged_frames_is_an_error(oni):
    with (
        oni.node(DEPTH_NODE).frame(2, b"short").open() as source,
        pytest.raises(ClavicleError, match="Every frame"),
    ):
        list(source)


@pytest.fixture(scope="module")
def ours(tmp_path_factory, record):
    """A finished file, and where its depth frames start."""
    path = record(tmp_path_factory.mktemp("oni") / "ours.oni", color=True)
    with open_source(path) as source:
        return path.read_bytes(), list(source._archive._depth._stream.positions)


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize("offset", [0, 4, 8, 12, 16, 18, 500])
def test_a_damaged_frame_is_a_gap_and_the_rest_are_right(tmp_path, ours, frames, events_of, finished, offset):
    data, starts = bytearray(ours[0]), ours[1]
    data[starts[3] + offset] ^= 0x55
    (tmp_path / "a.oni").write_bytes(data if finished else data[: data.index(b"NIR\0\7")])
    events = events_of(tmp_path / "a.oni")
    assert [isinstance(event, Gap) for event in events] == [index == 3 for index in range(8)]
    assert (events[3].reason, events.pop(3).frames) == ("damaged", 1)
    for got in events:
        assert (got.depth == frames[got.index].depth).all()
        assert got.time == pytest.approx(frames[got.index].time)


def test_a_file_cut_anywhere_keeps_its_whole_frames(tmp_path, ours):
    data, starts = ours
    ends = [data.index(b"NIR\0", start + 4) for start in starts]
    for size in [*range(1, len(data), 397), ends[0] - 1, *ends]:
        (tmp_path / "a.oni").write_bytes(data[:size])
        if whole := sum(end <= size for end in ends):
            with open_source(tmp_path / "a.oni") as source:
                assert len(list(source)) == source.info.frames == whole
                assert "cut short" in source.info.notes[0]
        else:
            with pytest.raises(ClavicleError, match="truncated"):
                open_source(tmp_path / "a.oni")


def test_opening_a_finished_file_reads_no_more_for_being_long(tmp_path, record, frames, monkeypatch):
    reads, read = [], BinaryFile.read
    monkeypatch.setattr(BinaryFile, "read", lambda *arguments: reads.append(1) or read(*arguments))
    counts = []
    for length in (2, 200):
        with open_source(
            record(tmp_path / f"{length}.oni", frames=frames[:1] * length, color=True)
        ) as source:
            assert source.read(length - 1).index == length - 1
        counts.append(len(reads))
    assert counts[1] == 2 * counts[0]


@settings(max_examples=400)
@given(st.data())
def test_fuzzing(tmp_path_factory, ours, fuzz, data):
    path = tmp_path_factory.getbasetemp() / "fuzzed.oni"
    old = Oni(path, (1, 0, 0, 6)).node(DEPTH_NODE, b"16zT", xnMirror=1, xnFOV=struct.pack("<2d", 1, 0.8))
    old.node(COLOR_NODE, b"Im8z", xnPixelFormat=3, xnCropping=bytes(12))
    for _ in range(3):
        old.frame(2, encode_16zt(DEPTH)).frame(3, ENCODERS[b"Im8z"](DEPTH.astype(np.uint8)))
    fuzz(data, data.draw(st.sampled_from([old.data, ours[0]])), path)
