import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from clavicle.app.cli import COMMANDS
from clavicle.app.files import expanded
from clavicle.app.log import read_log


@pytest.fixture
def wall(stage, wall_pipeline, tmp_path):
    return stage.write_recording(tmp_path / "Müller" / "wall", [2000, 2100, 2200, 2300])


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)])
def test_help_loads_nothing_heavy(words):
    line = [sys.executable, "-X", "importtime", "-m", "clavicle.app", *words, "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(" ".join(["usage: clavicle", *words]))
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {
        "numba",
        "cv2",
        "PyQt5",
        "scipy",
        "torch",
    }


def test_version(command):
    assert command("--version").out.startswith("clavicle 0.")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["exprot", "a", "b"], "Did you mean `clavicle export`?"),
        (["--threads", "0"], "from 1 to 256"),
        (["--smoothing", "nan"], "from 0 to 1"),
        (["--max-distance", "2,5"], "such as 2.5"),
        (["--osc", "9000"], "HOST:PORT"),
        (["--osc", "127.0.0.1:70000"], "65535"),
        (["--zone", "0,0 1,1 2,2"], "one line"),
        (["--zone", "0,5,1 2,3"], "corners in metres"),
        (["--roll-over", "1h"], "needs --log"),
        (["--roll-over", "soon"], "such as 90s"),
        (["export", "a.jsonl", "b.xlsx"], ".csv"),
        (["export", "a.jsonl", "b.csv", "--rate", "5"], "only to .trc"),
        (["export", "a.jsonl", "b.csv", "--start", "5", "--end", "4"], "before --start"),
        (["report", "a.jsonl", "b.pdf"], ".html"),
        (["--zone", "0,0 1,0 1,1", "--zone", "0,0 2,0 2,2"], "--zone is given twice"),
        (["--max-people", "1", "--max-people", "2"], "given twice"),
        (["export", "a.jsonl", "b.csv", "--start", "1", "--start", "2"], "given twice"),
        (["--log", "out.csv"], "`clavicle export`"),
        (["out.jsonl", "--no-gui"], "is a log"),
    ],
)
def test_wrong_usage(command, words, message):
    done = command(*words)
    assert done.status == 2 and message in done.err


def test_a_log_names_no_path(command, wall, log_lines, tmp_path):
    done = command(wall, "--no-gui", "--log", tmp_path / "out.jsonl", "--frames", 3)
    assert (done.status, done.out) == (0, "") and "Done: 3 frames" in done.err
    lines = log_lines(tmp_path / "out.jsonl")
    assert [line["ms"] for line in lines if "people" in line] == [1.25] * 3
    assert lines[-1].items() >= {"event": "end", "reason": "finished", "frames": 3}.items()
    assert "Müller" not in str(lines) and tmp_path.name not in str(lines)


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ([], [[1, 2]] * 4),
        (["--max-people", 1], [[1]] * 4),
        (["--max-distance", 4.4], [[1, 2], [1, 2], [1], [1]]),
        (["--zone", "-2,2.15; 2, 4.1"], [[2], [], [1], [1]]),
    ],
)
def test_limits_and_standard_output(command, wall, log_lines, options, ids):
    lines = log_lines(command(wall, "--no-gui", "--log", "-", *options).out)
    assert [[person["id"] for person in line["people"]] for line in lines if "people" in line] == ids


def test_a_damaged_frame_is_reported_and_logged(command, wall, tmp_path):
    sorted((wall / "depth").iterdir())[1].write_bytes(b"not a picture")
    done = command(wall, "--no-gui", "--log", tmp_path / "out.jsonl")
    log = read_log(tmp_path / "out.jsonl")
    assert done.status == 0 and "1 damaged" in done.err
    assert (log.frame.tolist(), log.gaps[0]["reason"]) == ([0, 2, 3], "damaged")


def test_nothing_is_replaced_unless_asked(command, stage, wall, tmp_path):
    (log := tmp_path / "out.jsonl").write_text("precious")
    assert "--overwrite" in command(wall, "--no-gui", "--log", log).err
    assert command(tmp_path / "missing.oni", "--no-gui", "--log", log, "--overwrite").status == 1
    assert log.read_text() == "precious"
    assert command(wall, "--no-gui", "--log", log, "--overwrite").status == 0

    recording = stage.write_recording(tmp_path / "wall.oni", [2000])
    assert "also the source" in command("record", recording, recording, "--overwrite").err


@pytest.mark.parametrize(
    ("words", "message"),
    [(["demo", "--mode", "640x480@30"], "--mode is for cameras"), (["kinect", "--fps", "5"], "--fps is for")],
)
def test_an_option_that_cannot_apply_is_refused(command, words, message):
    done = command(*words, "--no-gui")
    assert done.status == 1 and message in done.err


def test_patterns_are_expanded_where_the_shell_does_not(tmp_path):
    for name in "b.oni", "a.oni", "[1].oni":
        (tmp_path / name).touch()
    names = expanded(str(tmp_path / name) for name in ("?.oni", "[1].oni", "*.bag"))
    assert [Path(name).name for name in names] == ["a.oni", "b.oni", "[1].oni", "*.bag"]


@pytest.mark.parametrize("content", [None, b"", b"something else entirely" * 50])
def test_a_bad_file_gets_one_message(command, tmp_path, content):
    if content is not None:
        (tmp_path / "bad.oni").write_bytes(content)
    done = command(tmp_path / "bad.oni", "--no-gui", "--log", tmp_path / "out.jsonl")
    assert done.status == 1 and "bad.oni" in done.err and done.err.count("\n") == 1
    assert not (tmp_path / "out.jsonl").exists()


@pytest.mark.skipif(sys.flags.dev_mode, reason="Python's development mode shows the traceback")
def test_a_fault_of_our_own_gets_one_message_and_closes_the_log(command, wall, wall_pipeline, monkeypatch):
    monkeypatch.setattr(type(wall_pipeline), "estimate", lambda *_: 1 / 0)
    done = command(wall, "--no-gui", "--log", "-")
    assert done.status == 1 and "ZeroDivisionError" in done.err and done.err.count("\n") == 1
    assert json.loads(done.out.splitlines()[-1])["reason"] == "stopped"


def test_the_demo_never_stands_in_without_a_window(command, monkeypatch):
    monkeypatch.setattr("clavicle.devices.first_camera", lambda: None)
    done = command("--no-gui", "--log", "-")
    assert (done.status, done.out) == (1, "") and "clavicle devices" in done.err


@pytest.fixture
def launched(monkeypatch):
    settings = []
    monkeypatch.setattr("clavicle.app.gui.launch", settings.append)
    return settings


def test_the_window_gets_the_options(command, launched):
    command(
        "--smoothing", 0, "--osc", "[::1]:9000", "--osc", "localhost:9", "--rotate", 90, "--max-people", 2
    )
    (settings,) = launched
    assert (settings.source, settings.smoothing, settings.osc) == (None, 0, [("::1", 9000), ("localhost", 9)])
    assert (settings.source_options["rotate"], settings.limits.max_people) == (90, 2)


@pytest.mark.parametrize(
    "text",
    [
        "# the ward\n1 0 0 0\n0 0 1 0\n0 -1 0 1.2\n0 0 0 1\n",
        "\ufeff1,0,0,0\r\n0,0,1,0\r\n0,-1,0,1.2\r\n0,0,0,1",
        "sep=;\n1;0;0;0\n0;0;1;0\n0;-1;0;1,2\n0;0;0;1\n",
        "Ward 3,,,,\n,x,y,z,t\n,1,0,0,0\n,0,0,1,0\n,0,\N{MINUS SIGN}1,0,1.2\n,0,0,0,1\n,,,,\n",
        '1,0,0,0\n0,0,1,0\n0,-1,0,"1,2"\n0,0,0,1\n',
        json.dumps(
            {"event": "room", "transform": [[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 1.2], [0, 0, 0, 1]]}
        ),
    ],
)
def test_a_users_own_room(command, launched, stage, tmp_path, text):
    (tmp_path / "room").write_bytes(text.encode())
    command("--room", tmp_path / "room")
    np.testing.assert_array_equal(launched[0].room, stage.room)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,0,0,0\n0,0,1,0\n0,-1,0,1,2\n0,0,0,1", "17 numbers"),
        ("1,0,0,#DIV/0!\n0,0,1,0\n0,-1,0,1.2\n0,0,0,1", 'has "#DIV/0!"'),
        ("1,0,0,0\n0,0,1,0\n0,-1,O,1.2\n0,0,0,1", 'has "O", which is not a number'),
        ("1 0 0 0  0 0 -1 0  0 1 0 0  0 0 1.2 1", "last column"),
        ("1 0 0 0  0 0 1 0  0 1 0 1.2  0 0 0 1", "not a rotation"),
        ("1 0 0 0  0 0 1 0  0 -1 0 1200  0 0 0 1", "in metres"),
    ],
)
def test_a_wrong_room_is_explained(command, launched, tmp_path, text, message):
    (tmp_path / "room").write_text(text)
    done = command("--room", tmp_path / "room")
    assert done.status == 1 and message in done.err
