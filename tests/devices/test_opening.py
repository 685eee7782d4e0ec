import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.errors import ClavicleError
from clavicle.devices import Recording, open_source, open_writer

SUFFIXES = [".oni", ".bag", ".db3", ".mkv"]
STARTS = [b"NI10\1\0\1\0", b"#ROSBAG V2.0\n\x45\0", b"SQLite format 3\0\x10\0", b"\x1a\x45\xdf\xa3\xa3\x42"]


@pytest.fixture(params=["scene.oni", "scène 1"])
def path(request, tmp_path):
    return tmp_path / request.param


def test_importing_loads_no_heavy_library():
    heavy = "{'cv2', 'numba', 'av', 'PIL', 'pyrealsense2', 'openni'}"
    code = f"import sys, clavicle.devices; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("suffix", "start"), list(zip(SUFFIXES, STARTS, strict=True)))
def test_a_missing_empty_foreign_or_truncated_file_is_named(tmp_path, suffix, start):
    path = tmp_path / f"ward{suffix}"
    for contents, cause in [
        (None, "not exist"),
        (b"", "empty"),
        (b"Dear all," * 99, "is not a"),
        (start, "truncated"),
    ]:
        if contents is not None:
            path.write_bytes(contents)
        with pytest.raises(ClavicleError, match=f"ward{suffix} .*{cause}"):
            open_source(path)


def test_other_names_are_refused(tmp_path):
    (tmp_path / "film.mp4").write_bytes(b"film")
    for name, cause in [
        (tmp_path / "film.mp4", "not a depth recording"),
        (tmp_path, "no depth pictures"),
        ("", "empty"),
    ]:
        with pytest.raises(ClavicleError, match=cause):
            open_source(name)


def test_a_recording_keeps_everything(path, record, info, frames):
    info = replace(info, depth_scale=0.00025, assumed=("cx", "cy"))
    with open_source(record(path, info, color=True)) as source:
        assert isinstance(source, Recording)
        assert replace(source.info, name=info.name, notes=()) == info
        for got, frame in zip(source, frames, strict=True):
            assert (got.depth == frame.depth).all()
            assert (got.index, got.time, got.depth_scale) == (frame.index, pytest.approx(frame.time), 0.00025)
            assert np.abs(got.color.astype(int) - frame.color).max() < 4


def test_colour_is_stored_only_if_asked_for_and_read_only_if_wanted(path, record):
    with open_source(record(path)) as source:
        assert not source.info.has_color
    with open_source(record(path, color=True, overwrite=True), color=False) as source:
        assert not source.info.has_color
        assert source.read(0).color is None


def test_a_trimmed_recording_starts_at_its_own_first_frame(path, record, info, frames):
    record(path, color=True)
    with open_source(record(path, frames=frames[6:], overwrite=True)) as source:
        assert source.times == pytest.approx([0, 0.033])
        assert (source.info.captured - info.captured).total_seconds() == 0.5
        assert not source.info.has_color


def test_nothing_is_replaced_unasked_and_no_empty_recording_is_left(path, record, info, events_of):
    open_writer(path, info).close()
    assert not path.exists()
    record(path)
    with pytest.raises(ClavicleError, match="--overwrite"):
        open_writer(path, info)
    open_writer(path, info, overwrite=True).close()
    assert len(events_of(path)) == 8


def test_any_frame_can_be_read_from_any_thread(path, record, frames):
    order = np.random.default_rng(0).integers(0, 8, 200).tolist()
    with open_source(record(path)) as source, ThreadPoolExecutor(4) as pool:
        for index, got in zip(order, pool.map(source.read, order), strict=True):
            assert got.index == index
            assert (got.depth == frames[index].depth).all()


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotating_turns_images_and_camera_together(tmp_path, record, frames, degrees):
    with open_source(record(tmp_path / "a.oni", color=True), rotate=degrees) as source:
        got = source.read(0)
    assert (got.depth == np.rot90(frames[0].depth, -degrees // 90)).all()
    assert got.color.shape[:2] == got.depth.shape
    # The first pixel is the same ray, turned clockwise about the axis.
    x, y, z = frames[0].camera.back_project(np.zeros(2), 2.0)
    turned = {90: (-y, x, z), 180: (-x, -y, z), 270: (y, -x, z)}[degrees]
    u, v = got.camera.project(np.array(turned)).round().astype(int)
    assert (u, v) == {90: (47, 0), 180: (63, 47), 270: (0, 63)}[degrees]


def test_options_replace_what_the_source_states(tmp_path, record):
    path = record(tmp_path / "a.oni")
    with open_source(path, fx=70, depth_scale=5000) as source:
        assert (source.info.camera.fx, source.info.camera.fy, source.read(0).depth_scale) == (
            70,
            59.25,
            0.0002,
        )
    for options in [{"fx": 0}, {"cx": float("nan")}, {"depth_scale": 1}, {"rotate": 45}, {"mode": "big"}]:
        with pytest.raises(ClavicleError):
            open_source(path, **options)


RECORDER = """
import itertools, resource, sys, numpy as np
from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices import SourceInfo, open_writer
camera = Camera(64, 48, 60, 60, 32, 24)
try:
    with open_writer(sys.argv[1], SourceInfo("endless", camera, 30)) as writer:
        for index in itertools.count():
            depth = np.random.default_rng(index).integers(1000, 1001 + index, (48, 64), np.uint16)
            writer.write(Frame(depth, camera, index, index / 30))
            print(index, flush=True)
            if index == 5 and sys.argv[2] == "full":
                size = writer.path.stat().st_size + 5000 if writer.path.is_file() else 3000
                resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
except ClavicleError as error:
    sys.exit(str(error))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="limits a file's size through the resource module")
@pytest.mark.parametrize("fate", ["killed", "full"])
def test_every_whole_frame_survives_a_kill_or_a_full_disk(path, events_of, fate):
    command = [sys.executable, "-c", RECORDER, path, fate]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as recorder:
        written = 0
        for written, _ in enumerate(recorder.stdout, 1):
            if written == 20 and fate == "killed":
                recorder.kill()
        message = recorder.stderr.read()
    assert fate == "killed" or f"The {written} frames before that are kept" in message
    got = events_of(path)
    assert written <= len(got) <= written + 1
    for index, frame in enumerate(got):
        assert (
            frame.depth == np.random.default_rng(index).integers(1000, 1001 + index, (48, 64), np.uint16)
        ).all()
        assert frame.time == pytest.approx(index / 30, abs=1e-6)
