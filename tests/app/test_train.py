import json
from dataclasses import replace

import numpy as np
import pytest

from clavicle.app.cli import main
from clavicle.app.labelled import write_labelled
from clavicle.core.camera import Camera
from clavicle.models import load_pipeline
from clavicle.models.evaluation.clavicle import score_clavicle
from clavicle.models.evaluation.detections import Detections
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.training import run


def figures(model, examples):
    pipeline = load_pipeline(model=model)
    return score_clavicle([(each.labels, Detections.of(pipeline(each.frame))) for each in examples])


@pytest.mark.slow
def test_by_default_it_trains_a_folder_that_tracks(tmp_path):
    assert main(["train", "--out", str(tmp_path / "model"), "--scenes", "40", "--seed", "7"]) == 0
    folder = ModelFolder(tmp_path / "model")
    for part in "forest", "structure", "arms":
        assert folder.record(part) == {"seed": 7, "mocap": False, "scenes": 40}
        assert folder.manifest.parts[part].files != ModelFolder().manifest.parts[part].files
    assert folder.manifest.confidence["default"] != ModelFolder().manifest.confidence["default"]
    assert figures(folder.path, map(generate, range(3_000_000, 3_000_015)))["pck"] > 75
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_an_interrupted_run_leaves_no_model_and_skips_what_it_finished(tmp_path, monkeypatch, capsys):
    taught, out = [], tmp_path / "model"

    def teach(_, part):
        taught.append(part)
        if taught == ["structure", "forest"]:
            raise KeyboardInterrupt

    monkeypatch.setattr(run._Trainer, "train", teach)
    assert main(["train", "--out", str(out)]) == 1
    assert not out.exists()
    assert main(["train", "--out", str(out), "--seed", "5"]) == 1
    assert "unfinished run with other options" in capsys.readouterr().err
    assert main(["train", "--out", str(out)]) == 0
    assert taught == ["structure", "forest", "forest", "arms"]


def test_nothing_is_replaced_unasked(tmp_path, capsys):
    ModelFolder().copy_to(tmp_path / "model")
    assert main(["train", "--out", str(tmp_path / "model")]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert main(["train", "--out", str(tmp_path), "--overwrite"]) == 1
    assert "not a model folder" in capsys.readouterr().err


@pytest.mark.parametrize(
    "words",
    [
        ["trees"],
        ["forest", "--data", "labels"],
        ["forest", "--minutes", "5"],
        ["judge", "--pairwise", "2d"],
        ["--rotate", "90"],
    ],
)
def test_wrong_usage(tmp_path, words):
    with pytest.raises(SystemExit) as stop:
        main(["train", *words, "--out", str(tmp_path / "model")])
    assert stop.value.code == 2


@pytest.mark.slow
def test_fine_tuning_on_a_labelled_folder_gains_on_a_shifted_sensor(tmp_path, training_clock):
    recipe = Recipe(Camera(320, 240, 269, 269, 159.5, 119.5), theatre=0, overhead=0, still_life=0, people=3)

    def shifted(seed):
        """A sensor that reads 15 cm short, and sees nothing of the background."""
        example = generate(seed, recipe)
        example.frame.depth[:] = (example.frame.depth.clip(min=150) - 150) * (example.owner > 0)
        return example

    write_labelled(tmp_path / "ward", map(shifted, range(4_000_000, 4_000_060)))
    options = ["--out", str(tmp_path / "model"), "--data", str(tmp_path / "ward"), "--scenes", "50"]
    assert main(["train", "trunk", *options, "--minutes", "0.003"]) == 0
    assert json.loads((tmp_path / "model/trunk.json").read_text())["labelled_frames"] == 60
    again = ["--model", str(tmp_path / "model"), "--overwrite", "--minutes", "0.25", "--rate", "0.002"]
    assert main(["train", "judge", *options, *again]) == 0
    unseen = [shifted(seed) for seed in range(3_000_000, 3_000_025)]
    assert figures(tmp_path / "model", unseen)["within_10cm"] > figures(None, unseen)["within_10cm"] + 15


@pytest.mark.slow
def test_every_part_can_be_made_from_nothing(tmp_path, training_clock, monkeypatch):
    """Networks need hours to find anyone, so what learns from their finds is only noted."""
    trained, train = [], run._Trainer.train

    def train_networks(trainer, part):
        trained.append(part)
        if part in run.NETWORKS:
            train(trainer, part)

    monkeypatch.setattr(run._Trainer, "train", train_networks)
    monkeypatch.setattr("clavicle.models.training.network.trunk.RARE", 0.0)  # so that it proposes at once
    monkeypatch.setattr("clavicle.models.training.network.parts.CALIBRATION_SCENES", 2)
    assert main(["train", "--from-scratch", "--minutes", "0.002", "--out", str(tmp_path / "model")]) == 0
    folder = ModelFolder(tmp_path / "model")
    assert trained == ["trunk", "crop", "judge", "structure", "forest", "arms", "templates"]
    for part in "trunk", "judge":
        new, old = (
            each.arrays(part)["narrow.weight" if part == "judge" else "read.weight"][:9].ravel()
            for each in (folder, ModelFolder())
        )
        assert abs(np.corrcoef(new, old)[0, 1]) < 0.3 and folder.record(part)["started_from"] == {}
    assert folder.manifest.parts["judge"].trained_behind.keys() == {"trunk", "crop"}


@pytest.mark.slow
def test_an_empty_room_teaches_away_its_statue_and_no_one_else(tmp_path, capsys):
    recipe = Recipe(
        Camera(320, 240, 269, 269, 159.5, 119.5), theatre=0, overhead=0, still_life=0, posture="standing"
    )
    statue = next(
        each
        for each in (generate(seed, replace(recipe, people=1)) for seed in range(3_000_000, 3_000_050))
        if len(load_pipeline()(each.frame)) == 1 and each.labels.xyz[0, 0, 2] > 4
    )
    write_labelled(tmp_path / "room", [statue] * 3)
    assert (
        main(
            ["train", "--empty", str(tmp_path / "room"), "--scenes", "200", "--out", str(tmp_path / "model")]
        )
        == 0
    )
    assert len(load_pipeline(model=tmp_path / "model")(statue.frame)) == 0
    others = [generate(seed, recipe) for seed in range(3_000_100, 3_000_130)]
    assert figures(tmp_path / "model", others)["recall"] > figures(None, others)["recall"] - 4

    assert (
        main(["train", "structure", "--model", str(tmp_path / "model"), "--out", str(tmp_path / "other")])
        == 1
    )
    assert "Add --empty" in capsys.readouterr().err


def test_a_room_in_which_someone_walks_is_not_empty(tmp_path, capsys):
    assert main(["train", "--empty", "demo", "--out", str(tmp_path / "model")]) == 1
    assert "Someone is in the empty room" in capsys.readouterr().err


def test_two_runs_never_share_a_folder(tmp_path, monkeypatch, capsys):
    statuses, words = [], ["train", "arms", "--out", str(tmp_path / "model")]
    monkeypatch.setattr(run._Trainer, "train", lambda *_: statuses.append(main(words)))
    assert (main(words), statuses) == (0, [1]) and "Another run is writing" in capsys.readouterr().err


@pytest.mark.slow
def test_templates_that_read_colour_train_and_run(tmp_path):
    model, log = str(tmp_path / "model"), tmp_path / "log.jsonl"
    assert main(["train", "templates", "--descriptors", "ihog", "--scenes", "12", "--out", model]) == 0
    options = ["--method", "paper", "--model", model, "--frames", "1", "--log", str(log)]
    assert main(["demo", "--no-gui", *options]) == 0
    assert '"people"' in log.read_text()
