"""What one run writes, no other may ruin or expose."""

import errno
import gzip
import sys
from contextlib import closing

import numpy as np
import pytest

from clavicle.app.log import LogWriter, read_log
from clavicle.core.errors import ClavicleError
from clavicle.devices import open_source, open_writer
from clavicle.devices.output_file import cannot_write

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


@pytest.fixture
def wall(stage, wall_pipeline, tmp_path):
    return stage.write_recording(tmp_path / "wall.oni", [2000] * 3)


@pytest.fixture
def live_log(stage, tmp_path):
    with closing(LogWriter(tmp_path / "live.jsonl", stage.info, model_hash="0", options={})) as log:
        log.write(stage.result(0, {}))
        yield log


@pytest.mark.parametrize("name", ["live.oni", "live"])
def test_a_recording_in_progress_is_not_overwritten(command, stage, wall, tmp_path, name):
    with open_writer(tmp_path / name, stage.info) as writer:
        writer.write(stage.frame(0, 1111))
        done = command("record", wall, tmp_path / name, "--overwrite")
        writer.write(stage.frame(1, 2222))
    assert done.status == 1 and "Another run is writing" in done.err
    with open_source(tmp_path / name) as source:
        assert [frame.depth[0, 0] for frame in source] == [1111, 2222]


def test_a_log_in_progress_is_not_overwritten(command, stage, wall, live_log):
    done = command(wall, "--no-gui", "--log", live_log.path, "--overwrite")
    live_log.write(stage.result(1, {}))
    assert done.status == 1 and "Another run is writing" in done.err
    assert read_log(live_log.path).frame.tolist() == [0, 1]


@posix
@pytest.mark.parametrize(("harm", "cause"), [("unlink", "deleted"), ("write_text", "changed")])
def test_harm_to_a_live_log_is_noticed(stage, live_log, harm, cause):
    getattr(live_log.path, harm)("")
    with pytest.raises(ClavicleError, match=cause):
        live_log.write(stage.result(1, {}))


@posix
@pytest.mark.parametrize("name", ["out.jsonl", "out.oni", "out", "out.csv", "out.html", "out.mp4"])
def test_overwriting_keeps_permissions(command, stage, wall, tmp_path, name):
    log, out = stage.write_log(tmp_path / "in.jsonl", [{1: (0, 3)}] * 3), tmp_path / name
    words = {
        ".jsonl": [wall, "--no-gui", "--log"],
        ".oni": ["record", wall],
        "": ["record", wall],
        ".html": ["report", log],
    }.get(out.suffix, ["export", log])
    assert command(*words, out).status == 0
    files = [path for path in [out, *out.rglob("*")] if path.is_file()]
    for file in files:
        file.chmod(0o600)
    assert command(*words, out, "--overwrite").status == 0
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}


def test_the_advice_fits_the_cause():
    assert "space" in str(cannot_write("a", OSError(errno.ENOSPC, "")))
    assert "permission" in str(cannot_write("a", OSError(errno.EACCES, "")))


def test_gz_means_gzip_in_every_part(stage, tmp_path, log_lines):
    stage.write_log(tmp_path / "out.jsonl.gz", [{}] * 15, roll_over=1)
    parts = sorted(tmp_path.glob("out-*.jsonl.gz"))
    assert [log_lines(gzip.decompress(part.read_bytes()).decode())[-1]["frames"] for part in parts] == [10, 5]


def test_room_coordinates_are_unknown_while_the_floor_is(stage, tmp_path):
    events = [stage.result(index, {1: (0, 3)}, room) for index, room in enumerate([stage.room, None])]
    heights = read_log(stage.write_log(tmp_path / "lost.jsonl", events)).room_xyz()[:, 0, 2]
    np.testing.assert_allclose(heights, [1.65, np.nan])
    assert np.isnan(read_log(stage.write_log(tmp_path / "never.jsonl", events[1:])).room_xyz()).all()
