import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from clavicle.app.log import LogWriter, read_log
from clavicle.core.errors import ClavicleError
from clavicle.core.skeleton import JOINTS
from clavicle.devices import Gap


def test_the_format(stage, log_lines, tmp_path):
    events = [{7: (0, 3)}, Gap("damaged", 1, "/home/patient/ward.oni is damaged"), {}]
    header, room, first, gap, empty, end = log_lines(stage.write_log(tmp_path / "out.jsonl", events))
    assert header.items() >= {"format": "clavicle-log", "version": 1, "source": "ward.oni"}.items()
    assert header["captured"] == "2026-03-04T05:06:07.000Z"
    assert header["camera"] == {"width": 160, "height": 120, "fx": 140, "fy": 140, "cx": 79.5, "cy": 59.5}
    assert header["joints"] == list(JOINTS)
    assert room == {"event": "room", "frame": 0, "transform": stage.room.tolist()}
    (person,) = first["people"]
    assert list(person) == ["id", "score", "box", "xy", "xyz", "xyz_raw", "confidence", "visible"]
    assert (person["id"], person["xyz"][0], person["xy"][0]) == (7, [0, -0.45, 3], [79.5, 38.5])
    assert [person[key][13] for key in ("xy", "xyz", "xyz_raw", "confidence", "visible")] == [None] * 4 + [
        False
    ]
    assert gap == {"event": "gap", "reason": "damaged", "frames": 1, "after": {"frame": 0, "time": 0}}
    assert empty == {"frame": 2, "time": 0.2, "ms": 2.5, "people": []}
    assert end == {"event": "end", "reason": "stopped", "frames": 2}


def test_a_joint_is_whole_or_null(stage, log_lines, tmp_path):
    result = stage.result(0, {1: (0, 3)})
    result.people.xy[0, 0, 0] = np.inf
    (person,) = log_lines(stage.write_log(tmp_path / "out.jsonl", [result]))[2]["people"]
    assert person["xy"][0] is None


def test_a_live_log_is_dated_by_its_first_frame(stage, log_lines, tmp_path):
    events = [stage.result(0, {}, room=None, utc=86400.25)]
    header, frame, _ = log_lines(
        stage.write_log(tmp_path / "out.jsonl", events, replace(stage.info, captured=None))
    )
    assert header["captured"] == frame["utc"] == "1970-01-02T00:00:00.250Z"


def test_each_line_is_in_the_file_at_once(stage, tmp_path):
    log = LogWriter(tmp_path / "out.jsonl", stage.info, model_hash="0", options={})
    log.write(stage.result(0, {1: (0, 3)}))
    assert read_log(tmp_path / "out.jsonl").people.ids.tolist() == [1]
    log.close()


def test_an_existing_file_is_kept(stage, tmp_path):
    (path := tmp_path / "out.jsonl").write_text("precious")
    with pytest.raises(ClavicleError, match="--overwrite"):
        stage.write_log(path, [{}])
    assert path.read_text() == "precious"


def test_rolled_over_parts_stand_alone_and_can_be_joined(stage, log_lines, tmp_path):
    stage.write_log(tmp_path / "out.jsonl", [{1: (0, 3)}] * 25, roll_over=1)
    paths = sorted(tmp_path.glob("out-*.jsonl"))
    parts = [read_log(path) for path in paths]
    assert [part.frame.tolist() for part in parts] == [
        list(range(10)),
        list(range(10, 20)),
        list(range(20, 25)),
    ]
    assert [(part.header["run"], part.header["part"]) for part in parts] == [
        (parts[0].header["run"], number) for number in (1, 2, 3)
    ]
    assert all(part.has_floor for part in parts)
    assert [log_lines(path)[-1]["reason"] for path in paths] == ["rolled over", "rolled over", "stopped"]
    (joined := tmp_path / "joined.jsonl").write_bytes(b"".join(path.read_bytes() for path in paths))
    assert read_log(joined).frame.tolist() == list(range(25))


FILL_THE_DISK = """
import resource, sys
from clavicle.app.cli import main
from clavicle.app.settings import Settings
def open_log(*arguments, open_log=Settings.open_log):
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
    return open_log(*arguments)
Settings.open_log = open_log
sys.exit(main(["demo", "--no-gui", "--loop", "--log", sys.argv[1]]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.slow
def test_a_full_disk_keeps_every_whole_line(log_lines, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", FILL_THE_DISK, tmp_path / "out.jsonl"], capture_output=True, text=True
    )
    frames = [line for line in log_lines(tmp_path / "out.jsonl") if "people" in line]
    assert done.returncode == 1
    assert f"The {len(frames)} frames so far are kept" in done.stderr
    assert len(frames) > 1
