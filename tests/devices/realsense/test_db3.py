"""Recordings that the SDK itself makes, of a software device."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap, open_source

pytest.importorskip("pyrealsense2")

# Forty depth frames, each holding 1000 plus its index, and a smaller colour frame for every other one.
RECORDER = """
import sys, time, numpy as np, pyrealsense2 as rs
path, compress, color_format = sys.argv[1:]
device, sensors, profiles = rs.software_device(), [], []
for uid, (kind, pixels, bpp, width, height) in enumerate([
    (rs.stream.depth, rs.format.z16, 2, 64, 48),
    (rs.stream.color, getattr(rs.format, color_format), 2 if color_format == "yuyv" else 3, 32, 24),
]):
    stream, lens = rs.video_stream(), rs.intrinsics()
    lens.width, lens.height, lens.fx, lens.fy = width, height, width, width
    lens.ppx, lens.ppy = width / 2, height / 2
    stream.type, stream.fmt, stream.bpp, stream.uid, stream.fps = kind, pixels, bpp, uid, 30
    stream.width, stream.height, stream.intrinsics = width, height, lens
    sensors.append(device.add_sensor(str(kind)))
    profiles.append(sensors[-1].add_video_stream(stream))
sensors[0].add_read_only_option(rs.option.depth_units, 0.00025)
same = rs.extrinsics()
same.rotation, same.translation = [1, 0, 0, 0, 1, 0, 0, 0, 1], [0, 0, 0]
profiles[0].register_extrinsics_to(profiles[1], same)
recorder = rs.recorder(path, device, compress == "True")
for sensor, profile in zip(sensors, profiles):
    sensor.open(profile)
    sensor.start(lambda frame: None)
red = {"rgb8": [254, 0, 0], "bgr8": [0, 0, 254], "yuyv": [81, 90, 81, 240]}[color_format]
color = np.tile(np.uint8(red), (24, 16 if len(red) == 4 else 32))
for index in range(40):
    images = [np.full((48, 64), 1000 + index, np.uint16), color][: 2 - index % 2]
    for sensor, profile, image in zip(sensors, profiles, images):
        frame = rs.software_video_frame()
        frame.profile = profile.as_video_stream_profile()
        frame.stride, frame.bpp = image.strides[0], image.strides[0] // frame.profile.width()
        frame.pixels, frame.timestamp, frame.frame_number = image, 5000 + index * 7.5, index
        frame.domain, frame.depth_units = rs.timestamp_domain.hardware_clock, 0.00025
        sensor.on_video_frame(frame)
    time.sleep(0.0075)
time.sleep(0.3)
for sensor in sensors:
    sensor.stop()
    sensor.close()
del recorder
"""


def recorded(path, compress, color_format):
    subprocess.run(
        [sys.executable, "-c", RECORDER, path, str(compress), color_format], check=True, timeout=60
    )
    return path


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("db3") / "raw.db3", False, "rgb8").read_bytes()


def check(path):
    with open_source(path) as source:
        assert (source.info.frames, source.info.depth_scale, source.info.camera.fx) == (40, 0.00025, 64)
        assert source.info.notes == ()
        for index in [*range(40), 39, 3, 20, 0]:
            frame = source.read(index)
            assert (frame.depth == 1000 + index).all()
            assert frame.time == pytest.approx(index * 0.0075, abs=1e-6)
        assert frame.color[24, 32].tolist() == pytest.approx([254, 0, 0], abs=2)


@pytest.mark.parametrize(("compress", "color_format"), [(False, "bgr8"), (True, "bgr8"), (True, "yuyv")])
def test_every_frame_once_and_exact_seeking(tmp_path, compress, color_format):
    check(recorded(tmp_path / "a b#é.db3", compress, color_format))


def edited(path, original, *statements):
    path.write_bytes(original)
    with closing(sqlite3.connect(path)) as database, database:
        database.create_function("zstd", 1, zstandard.compress)
        for statement in statements:
            database.execute(statement)
    return path


def test_messages_compressed_whole_as_by_older_sdks(tmp_path, original):
    check(edited(tmp_path / "a.db3", original, "UPDATE messages SET data = zstd(data)"))


def test_a_damaged_message_is_one_gap(tmp_path, original, events_of):
    fifth = "SELECT id FROM messages WHERE length(data) > 6000 ORDER BY id LIMIT 1 OFFSET 4"
    path = edited(
        tmp_path / "a.db3", original, f"UPDATE messages SET data = substr(data, 1, 999) WHERE id = ({fifth})"
    )
    events = events_of(path)
    assert isinstance(events.pop(4), Gap)
    assert [frame.depth.max() - 1000 for frame in events] == [0, 1, 2, 3, *range(5, 40)]


def test_a_damaged_page_costs_only_the_frames_near_it(tmp_path, original, events_of):
    data = bytearray(original)
    page = data.index(b"Frame number=20;") // 4096 * 4096
    data[page : page + 4096] = bytes(4096)
    (tmp_path / "a.db3").write_bytes(data)
    values = [
        event.depth.max() - 1000 for event in events_of(tmp_path / "a.db3") if not isinstance(event, Gap)
    ]
    assert 36 <= len(values) <= 40
    assert values[-10:] == list(range(30, 40))
    assert (np.diff(values) > 0).all()


def test_another_programs_ros_recording_is_told_apart(tmp_path, original):
    with pytest.raises(ClavicleError, match="not one made by the RealSense SDK"):
        open_source(edited(tmp_path / "a.db3", original, "UPDATE topics SET name = '/camera' || name"))


@given(st.data())
def test_fuzzing(tmp_path_factory, original, fuzz, data):
    fuzz(data, original, tmp_path_factory.getbasetemp() / "fuzzed.db3")
