"""`clavicle devices`, `info` and `record`."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from clavicle.app.cli import main
from clavicle.core.camera import Camera
from clavicle.core.frame import Frame
from clavicle.devices import SourceInfo, open_source, open_writer


@pytest.fixture
def ward(tmp_path):
    """Ten frames, a tenth of a second apart, each holding 1000 plus its index."""
    camera = Camera(16, 12, 14, 15, 7.25, 6)
    with open_writer(
        tmp_path / "ward.oni", SourceInfo("ward", camera, 10, has_color=True), color=True
    ) as writer:
        for index in range(10):
            depth, color = np.full((12, 16), 1000 + index, np.uint16), np.zeros((12, 16, 3), np.uint8)
            writer.write(Frame(depth, camera, index, index / 10, color=color))
    return tmp_path / "ward.oni"


def clavicle(*words):
    return main(list(map(str, words)))


def test_info_as_json_and_as_text(ward, capsys):
    assert clavicle("info", ward, "--json", "--rotate", 90) == 0
    facts = json.loads(capsys.readouterr().out)
    expected = {
        "source": "ward.oni",
        "frames": 10,
        "duration": 0.9,
        "width": 12,
        "height": 16,
        "fx": 15,
        "cy": 7.25,
    }
    assert facts == facts | expected
    assert clavicle("info", ward) == 0
    assert "size        16x12" in capsys.readouterr().out


def test_a_bad_source_gets_one_line_and_status_1(tmp_path, capsys):
    assert clavicle("info", tmp_path / "none.oni") == 1
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("name", ["out.oni", "out"])
@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ([], range(10)),
        (["--start", 0.3, "--end", 0.6, "--color"], range(3, 7)),
        (["--start", 0.75, "--frames", 1], [8]),
    ],
)
def test_record_converts_and_trims(ward, name, options, kept):
    assert clavicle("record", ward, ward.with_name(name), *options) == 0
    with open_source(ward.with_name(name)) as source:
        assert [frame.depth.max() - 1000 for frame in source] == list(kept)
        assert source.info.has_color == ("--color" in options)


def test_record_never_harms_its_source_or_an_existing_file(ward, capsys):
    folder, before = ward.with_name("folder"), ward.read_bytes()
    assert clavicle("record", ward, folder) == 0
    for words, cause in [
        ([ward, ward, "--overwrite"], "also the source"),
        ([folder / "depth", folder, "--overwrite"], "also the source"),
        ([folder, ward], "--overwrite"),
        ([folder, ward, "--overwrite", "--start", 5], "runs from 0 to 0.9 s"),
        ([ward, folder / "no" / "such.oni"], "there is no folder"),
        ([ward, ward.with_suffix(".mp4")], "a .oni file or a folder"),
    ]:
        assert clavicle("record", *words) == 1
        assert cause in capsys.readouterr().err
    assert ward.read_bytes() == before
    assert len(list((folder / "depth").iterdir())) == 10


@pytest.mark.skipif(sys.platform == "win32", reason="sends a Unix signal")
@pytest.mark.slow
def test_sigterm_finishes_a_live_recording(tmp_path):
    out = tmp_path / "live.oni"
    command = [sys.executable, "-m", "clavicle.app", "record", "openni2:Dummy", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (out.exists() and out.stat().st_size > 20000):
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        message = process.stderr.read()
    if "not installed" in message:
        pytest.skip("needs the system package libopenni2-0")
    assert process.returncode == 0
    with open_source(out) as source:
        assert f"Stopped: {source.info.frames} frames" in message
        assert not any("cut short" in note for note in source.info.notes)
        assert source.info.captured.timestamp() == pytest.approx(time.time(), abs=120)


def test_devices_accounts_for_every_kind(capsys):
    assert clavicle("devices", "--json") == 0
    kinds = json.loads(capsys.readouterr().out)
    assert [kind["kind"] for kind in kinds] == ["openni2", "realsense", "kinect", "kinect"]
    assert all(bool(kind["cameras"]) != bool(kind["problem"]) for kind in kinds)
    assert not any("driver failed" in (kind["problem"] or "") for kind in kinds)
