"""A camera that sees nothing is not an empty room."""

import pytest

from clavicle.app.log import LogReader, read_log
from clavicle.app.log.arrays import read_chunks
from clavicle.app.report.summary import Summary


@pytest.fixture
def logged(command, stage, wall_pipeline, tmp_path):
    def run(millimetres):
        recording = stage.write_recording(tmp_path / "ward.oni", millimetres)
        done = command(recording, "--no-gui", "--log", tmp_path / "out.jsonl")
        assert done.status == 0 and "sees nothing" in done.err
        return tmp_path / "out.jsonl"

    return run


@pytest.mark.parametrize("covered", [0, 60])
def test_blind_frames_are_a_gap_and_count_for_nothing(logged, covered):
    path = logged([2000] * 2 + [covered] * 25 + [2000])
    log = read_log(path)
    assert log.frame.tolist() == [0, 1, 27] and {gap["reason"] for gap in log.gaps} == {"blind"}
    assert sum(gap["frames"] for gap in log.gaps) == 25 and log.gaps[-1]["last"]["frame"] == 26
    (chunk,) = read_chunks(LogReader(path))
    summary = Summary(chunk)
    assert summary.blind == [pytest.approx([0.2, 2.7])] and summary.frames == 3


def test_a_camera_that_never_saw_has_a_report_that_says_so(logged, command, tmp_path):
    path = logged([0] * 20)
    assert command("report", path, tmp_path / "out.html").status == 0
    assert "The camera was blind for 2" in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "saw nothing in 20 frames" in command("export", path, tmp_path / "out.csv").err
