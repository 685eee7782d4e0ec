"""Real recordings, against the values that their makers' libraries give."""

import hashlib
import json

import numpy as np
import pytest

from clavicle.devices import open_source

NAMES = [
    "openni1_kinect_3dj.oni",
    "openni2_unfinished.oni",
    "realsense_d435.bag",
    "realsense_d435_converted.db3",
    "azure_kinect_pyk4a.mkv",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_real_recording_has_its_known_values(data, name):
    folder = data / "devices" / "recordings"
    expected = json.loads((folder / "expected.json").read_text())["files"][name]
    depth = expected["streams"]["depth"]
    with open_source(folder / name) as source:
        info, frames = source.info, list(source)
        stored = [frame.depth[:, :: -1 if depth["mirrored"] else 1] for frame in frames]
        if name.endswith(".mkv"):
            stored = [source._archive.stored_depth(0)]

    camera = info.camera.mirrored() if depth["mirrored"] else info.camera
    assert (camera.width, camera.height, info.fps) == (depth["width"], depth["height"], depth["fps"])
    assert info.frames == len(frames) == depth["frames"]
    assert info.depth_scale == depth["metres_per_unit"]
    assert bool(info.assumed) == (depth["intrinsics"] is None)
    for key, value in (depth["intrinsics"] or {}).items():
        assert getattr(camera, key) == pytest.approx(value, abs=1e-3)
    assert hashlib.sha256(stored[0].tobytes()).hexdigest() == depth["first_frame_sha256"]
    assert hashlib.sha256(stored[-1].tobytes()).hexdigest() == depth["last_frame_sha256"]
    assert frames[-1].time * 1e6 == pytest.approx(depth["last_timestamp_us"] - depth["first_timestamp_us"])
    assert all(frame.color.shape == (camera.height, camera.width, 3) for frame in frames)
    assert any("cut short" in note for note in info.notes) == (not expected.get("finished", True))


def test_a_bag_and_its_conversion_give_the_same_colour(data, events_of):
    bag, db3 = (events_of(data / "devices" / "recordings" / name)[0] for name in NAMES[2:4])
    assert bag.color.any()
    assert np.abs(bag.color.astype(int) - db3.color).mean() < 0.1


def test_colour_lands_where_the_realsense_sdk_puts_it(data):
    rs = pytest.importorskip("pyrealsense2")
    path = data / "devices" / "recordings" / NAMES[2]
    context = rs.context()
    device = context.load_device(str(path))
    depth, color = (sensor.get_stream_profiles()[0] for sensor in device.query_sensors())
    lenses = [profile.as_video_stream_profile().get_intrinsics() for profile in (depth, color)]
    with open_source(path) as source:
        alignment = source._archive._alignment
    for u, v, z in [(200, 150, 0.6), (320, 240, 2.0), (450, 350, 5.0)]:
        point = rs.rs2_deproject_pixel_to_point(lenses[0], [u, v], z)
        seen = rs.rs2_project_point_to_pixel(
            lenses[1], rs.rs2_transform_point_to_point(depth.get_extrinsics_to(color), point)
        )
        assert alignment.far[v, u] + alignment.parallax[v, u] / z == pytest.approx(seen, abs=0.1)


@pytest.mark.parametrize(("name", "kept", "frames"), [(0, 0.5, 5), (2, 0.8, 1), (3, 0.9, 1), (4, 0.7, 1)])
def test_a_truncated_copy_keeps_its_whole_frames(data, tmp_path, events_of, name, kept, frames):
    path = data / "devices" / "recordings" / NAMES[name]
    cut = tmp_path / path.name
    cut.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with open_source(cut) as source:
        assert "cut short" in source.info.notes[0]
        got = list(source.events())
    assert len(got) == frames
    assert all((a.depth == b.depth).all() for a, b in zip(got, events_of(path), strict=False))
    assert list(tmp_path.iterdir()) == [cut]
