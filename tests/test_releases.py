"""What users stored with each release opens whole. tests/releases holds files that those releases made."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from clavicle.app.cli import main
from clavicle.app.log import read_log
from clavicle.app.log.format import made_from
from clavicle.core.errors import ClavicleError
from clavicle.devices import open_source
from clavicle.models import load_pipeline
from clavicle.models.store import ModelFolder

FIRST = Path(__file__).with_name("releases") / "0.1.0"


def test_its_log_reads_and_exports(tmp_path):
    log, lines = read_log(FIRST / "log.jsonl"), (FIRST / "log.jsonl").read_text().splitlines()
    stored = [person for line in map(json.loads, lines) for person in line.get("people", [])]
    assert log.frame.tolist() == [0, 1, 2] and log.has_floor and len(stored) == len(log.people) > 6
    assert log.people.xyz[:, 0].tolist() == [person["xyz"][0] for person in stored]
    assert main(["export", str(FIRST / "log.jsonl"), str(tmp_path / "out.csv")]) == 0


def test_its_recordings_hold_the_frames_that_it_logged():
    with open_source(FIRST / "recording.oni") as file, open_source(FIRST / "recording") as folder:
        assert made_from(read_log(FIRST / "log.jsonl").header, file)
        assert file.info.camera == folder.info.camera and file.times.tolist() == pytest.approx([0, 0.05, 0.1])
        assert all((one.depth == other.depth).all() for one, other in zip(file, folder, strict=True))


@pytest.mark.parametrize(("method", "name"), [("default", "log.jsonl"), ("paper", "paper.jsonl")])
@pytest.mark.parametrize("copied", [False, True])
def test_its_model_finds_the_people_that_it_found_then(tmp_path, method, name, copied):
    model = ModelFolder(FIRST / "model").copy_to(tmp_path).path if copied else FIRST / "model"
    with open_source(FIRST / "recording.oni") as source:
        *_, now = map(load_pipeline(method, model), source)
    then = read_log(FIRST / name).people_at(2)
    gaps = np.nanmedian(np.linalg.norm(then.xyz_raw[:, None] - now.xyz_raw, axis=3), axis=2)
    assert len(now) == len(then) and gaps.min(axis=1).max() < 0.01


def test_lost_blocks_in_its_model_are_noticed(tmp_path):
    model = shutil.copytree(FIRST / "model", tmp_path / "model")
    with (model / "judge.onnx").open("r+b") as file:
        file.seek(500_000)
        file.write(bytes(120_000))
    with pytest.raises(ClavicleError, match=r"judge\.onnx .* is damaged"):
        load_pipeline(model=model)


@pytest.mark.slow
def test_its_model_can_be_trained_further_and_given_a_second_look(tmp_path, training_clock):
    options = ["--model", str(FIRST / "model"), "--scenes", "60", "--minutes", "0.004", "--rate", "1e-5"]
    assert main(["train", "trunk", "crop", *options, "--out", str(tmp_path / "model")]) == 0
    assert "crop" in ModelFolder(tmp_path / "model").manifest.parts
    with open_source(FIRST / "recording.oni") as source:
        *_, now = map(load_pipeline(model=tmp_path / "model"), source)
    assert len(now) == read_log(FIRST / "log.jsonl").counts[2]
