import json
from dataclasses import replace

import pytest

from clavicle.app.batch.job import plan_jobs, run_job
from clavicle.app.log import read_log
from clavicle.app.settings import Settings


@pytest.fixture
def batch(wall_pipeline, tmp_path):
    (tmp_path / "logs").mkdir()
    return lambda *sources, **options: [
        run_job(job, replace(Settings(), **options))
        for job in plan_jobs(map(str, sources), tmp_path / "logs")
    ]


@pytest.fixture
def wards(stage, tmp_path):
    """Two recordings of one name, with a wall at 2 and at 3 m."""
    return [stage.write_recording(tmp_path / str(far) / "ward.oni", [1000 * far] * 3) for far in (2, 3)]


def distances(outcomes):
    return [read_log(outcome.log).people.xyz[0, 0, 2] for outcome in outcomes]


def test_namesakes_are_kept_apart_and_found_again_in_any_order(batch, wards):
    assert distances(batch(*wards, wards[0])) == [2, 3]
    again = batch(wards[1]) + batch(wards[0])
    assert distances(again) == [3, 2] and all(outcome.skipped for outcome in again)


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_namesake_from_an_earlier_batch_is_neither_taken_for_done_nor_replaced(batch, wards, overwrite):
    outcomes = batch(wards[0]) + batch(wards[1], overwrite=overwrite)
    assert outcomes[0].log.name == "ward.jsonl" and distances(outcomes) == [2, 3]


def test_an_unfinished_log_is_made_again(batch, wards):
    (done,) = batch(wards[0])
    done.log.write_bytes(done.log.read_bytes()[:-200])
    assert batch(wards[0]) == [done]
    assert len(read_log(done.log).frame) == 3


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("first", [0, 2000])
def test_namesakes_that_differ_only_in_a_late_frame_are_told_apart(batch, stage, tmp_path, overwrite, first):
    logs = []
    for far in (2, 3, 4):  # each takes the last one's place
        (tmp_path / "ward.oni").unlink(missing_ok=True)
        recording = stage.write_recording(tmp_path / "ward.oni", [first, 2000, 1000 * far, 2000])
        logs += [outcome.log for outcome in batch(recording, overwrite=overwrite)]
    assert [read_log(log).people.xyz[-4, 0, 2] for log in logs] == [2, 3, 4]


@pytest.mark.parametrize(
    ("change", "cause"), [({"fx": 150.0}, "another lens"), ({"depth_scale": 0.0012}, "depth unit")]
)
def test_a_corrected_camera_json_is_noticed(batch, stage, tmp_path, change, cause):
    folder = stage.write_recording(tmp_path / "ward", [2000] * 3)
    (stale,) = batch(folder)
    (folder / "camera.json").write_text(json.dumps(json.loads((folder / "camera.json").read_text()) | change))
    assert cause in batch(folder)[0].error
    assert batch(folder, overwrite=True)[0].log == stale.log and batch(folder)[0].skipped


def test_what_was_assumed_of_a_source_is_passed_on(batch, stage, tmp_path):
    folder = stage.write_recording(tmp_path / "ward", [2000, 0, 2000])
    (folder / "camera.json").unlink()
    (outcome,) = batch(folder)
    assert "does not state its intrinsics" in " ".join(outcome.notes) and dict(outcome.missing) == {
        "blind": 1
    }


def test_a_log_with_other_options_is_not_taken_for_done(batch, wards):
    batch(wards[0], frames=1)
    assert "other options" in batch(wards[0])[0].error
    assert len(read_log(batch(wards[0], overwrite=True)[0].log).frame) == 3


def test_a_file_that_is_no_log_is_kept(batch, wards, tmp_path):
    (tmp_path / "logs" / "ward.jsonl").write_text("precious")
    assert "--overwrite" in batch(wards[0])[0].error
    assert (tmp_path / "logs" / "ward.jsonl").read_text() == "precious"


def test_a_failure_midway_leaves_no_log(batch, wards, wall_pipeline, monkeypatch, tmp_path):
    monkeypatch.setattr(type(wall_pipeline), "follow", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        batch(wards[0])
    assert not list((tmp_path / "logs").iterdir())
