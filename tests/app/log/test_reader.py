import gzip
import json
from contextlib import suppress
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clavicle.app.log import LogReader, read_log
from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap

PLACES = [{1: (0, 3), 2: (1, 4)}, {}, {2: (1, 5)}]
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def path(stage, tmp_path):
    return stage.write_log(tmp_path / "out.jsonl", PLACES)


def rewrite(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_what_is_written_is_read(stage, path):
    log = read_log(path)
    assert (log.camera, log.time.tolist(), log.counts.tolist()) == (stage.camera, [0, 0.1, 0.2], [2, 0, 1])
    np.testing.assert_allclose(log.plan_positions(), [(0, 3), (1, 4), (1, 5)])
    for row, (places, frame) in enumerate(zip(PLACES, LogReader(path), strict=True)):
        for field in fields(frame.people):
            for read in (frame.people, log.people_at(row)):
                np.testing.assert_allclose(
                    getattr(read, field.name), getattr(stage.people(places), field.name), atol=0.006
                )


def test_a_long_log_and_a_selection(stage, tmp_path):
    events = [{1: (0, 3), 2: (index / 100, 4)} for index in range(600)] + [Gap("lost", None, "")]
    path = stage.write_log(tmp_path / "out.jsonl", events)
    assert [gap["reason"] for gap in read_log(path).gaps] == ["lost"]
    log = read_log(path, ids=[2], start=10, end=50)
    assert log.frame[log.row].tolist() == list(range(100, 501))
    np.testing.assert_allclose(log.people.xyz[:, 0, 0], log.time / 10)


def test_the_first_floor_serves_the_frames_before_it(stage, tmp_path):
    log = read_log(stage.write_log(tmp_path / "out.jsonl", [stage.result(0, {1: (0, 3)}, room=None), {}]))
    assert log.room_xyz()[0, 0].tolist() == pytest.approx([0, 3, 1.65])


@with_fixtures
@given(st.floats(0, 1))
def test_a_cut_anywhere_keeps_every_whole_line(path, share):
    whole = path.read_bytes()
    header = whole.index(b"\n")
    kept = whole[: header + round(share * (len(whole) - header))]
    (cut := path.with_name("cut.jsonl")).write_bytes(kept)
    complete = [line for line in whole.splitlines() if line in kept and b'"people"' in line]
    assert len(read_log(cut).frame) == len(complete)


@with_fixtures
@given(
    st.floats(0, 1), st.sampled_from([*'[]{},:"-e9\n', "null", '"x"', "[]", "1e999", ""]), st.integers(0, 6)
)
def test_damage_gives_a_result_or_a_message(path, share, text, length):
    whole = path.read_text()
    at = round(share * len(whole))
    (damaged := path.with_name("damaged.jsonl")).write_text(whole[:at] + text + whole[at + length :])
    with suppress(ClavicleError):
        assert len(read_log(damaged).frame) <= 3


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("windows.jsonl", lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n")),
        ("out.jsonl.gz", gzip.compress),
    ],
)
def test_logs_as_people_keep_them(path, name, save):
    path.with_name(name).write_bytes(save(path.read_bytes()))
    assert read_log(path.with_name(name)).people.ids.tolist() == [1, 2, 2]


def test_joints_come_from_the_header_and_the_unknown_is_ignored(path, log_lines):
    header = log_lines(path)[0] | {"joints": ["tail", "neck", "head"], "mood": "good"}
    person = {
        "id": 4,
        "score": 1,
        "xyz": [[1, 1, 1], None, [3, 3, 3]],
        "visible": [True, False, True],
        "hat": 1,
    }
    log = read_log(rewrite(path, [header, {"event": "party"}, {"frame": 0, "time": 0, "people": [person]}]))
    assert log.people.xyz[0, 0].tolist() == [3, 3, 3]
    assert np.isnan(log.people.xyz[0, 1:]).all()
    assert log.people.visible[0].tolist() == [True] + [False] * 13


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines.clear(), "is empty"),
        (lambda lines: lines.pop(0), "not a Clavicle log"),
        (lambda lines: lines[0].update(version=2), "version 2.*Upgrade"),
        (lambda lines: lines[0].pop("camera"), "Line 1 .*'camera' is missing"),
        (lambda lines: lines[0]["camera"].update(fx="wide"), "Line 1 "),
        (lambda lines: lines[4]["people"][0]["xy"].pop(), "Line 5 .*14 joints"),
        (lambda lines: lines[4]["people"][0]["xyz"][0].pop(), "Line 5 .*3 coordinates"),
        (lambda lines: lines[4].update(time=0.05), "Line 5 .*time goes back"),
        (lambda lines: lines[4].update(time=1e15), "Line 5 .*absurd"),
        (lambda lines: lines[4].update(utc="noon"), "Line 5 .*noon"),
        (lambda lines: lines.append(lines[0] | {"run": "other"}), "second run from line 7"),
    ],
)
def test_bad_logs_are_explained(path, log_lines, change, message):
    change(lines := log_lines(path))
    with pytest.raises(ClavicleError, match=message):
        read_log(rewrite(path, lines))


@pytest.mark.parametrize(("whole", "broken", "line"), [('"people":[]}', '"peo', 4), ('"end",', '"end"', 6)])
def test_damage_other_than_a_cut_last_line_is_not_passed_over(path, whole, broken, line):
    path.write_text(path.read_text().replace(whole, broken))
    with pytest.raises(ClavicleError, match=f"Line {line} "):
        read_log(path)
