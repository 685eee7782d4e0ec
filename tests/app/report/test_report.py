import re
from dataclasses import replace

import numpy as np
import pytest

from clavicle.app.log import LogReader
from clavicle.app.log.arrays import read_chunks
from clavicle.app.report.summary import Summary
from clavicle.devices import Gap


@pytest.fixture
def summarise(stage, tmp_path):
    def run(events):
        first, *rest = read_chunks(LogReader(stage.write_log(tmp_path / "log.jsonl", events)))
        summary = Summary(first)
        for chunk in rest:
            summary.add(chunk)
        return summary

    return run


def test_walking_counts_and_noise_does_not(summarise):
    noise = np.random.default_rng(0).normal(0, 0.02, (600, 2, 2))
    turn = np.linspace(0, 2 * np.pi, 600)
    places = noise + np.stack(
        [np.column_stack([2 * np.cos(turn), 5 + 2 * np.sin(turn)]), np.full((600, 2), 3)], axis=1
    )
    summary = summarise([dict(zip((1, 2), both, strict=True)) for both in places])
    assert summary.tracks[1].distance == pytest.approx(4 * np.pi, rel=0.04)
    assert summary.tracks[2].distance == 0
    assert sum(summary.heat.values()) == pytest.approx(120)


def test_a_camera_that_moves_walks_no_one(summarise, stage):
    moved = stage.room + np.outer([2, 0, 0, 0], [0, 0, 0, 1])
    assert summarise([{1: (0, 3)}, stage.result(1, {1: (0, 3)}, room=moved)]).tracks[1].distance == 0


def test_the_heat_map_and_head_count_of_a_long_log(summarise, stage):
    summary = summarise(
        [
            stage.result(index, {1: (-0.95, 3.05)} if index < 3 else {}, time=9000.0 * index)
            for index in range(9)
        ]
    )
    count = summary.head_count
    assert summary.heat == {(-10, 30): pytest.approx(0.3)}  # no one is taken to stay through a pause
    assert np.flatnonzero(count.most) * count.width == pytest.approx([0, 9000, 18000], abs=count.width)
    assert count.frames.sum() == 9


def test_the_page(command, stage, tmp_path):
    events = [{7: (index / 10, 3)} for index in range(21)] + [Gap("lost", None, ""), *[{}] * 7, {7: (2, 3)}]
    log = stage.write_log(tmp_path / "log.jsonl", events, replace(stage.info, name="<script>$ward"))
    assert command("report", log, tmp_path / "out.html").status == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert re.findall(r">([\d.]+)</td>", page) == ["7", "0.0", "2.9", "3.0", "2.2", "2.0"]
    assert "<h1>&lt;script&gt;$ward</h1>" in page and "<script" not in page
    assert "2026-03-04" in page and "lost 1 time" in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data", "data"]

    command("report", log, tmp_path / "out.html", "--anonymous", "--overwrite")
    text = re.sub(r'"data:[^"]*"', "", (tmp_path / "out.html").read_text(encoding="utf-8"))
    assert "ward" not in text and "2026" not in text


def test_a_log_with_no_one_in_it(command, stage, tmp_path):
    log = stage.write_log(tmp_path / "log.jsonl", [stage.result(0, {}, room=None)])
    assert command("report", log, tmp_path / "out.html").status == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "No one was seen" in page and "floor was not found" in page
