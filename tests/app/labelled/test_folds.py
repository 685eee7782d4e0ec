import json
from types import SimpleNamespace

import numpy as np
import pytest

from clavicle.models.store import ModelFolder


@pytest.fixture
def trained(monkeypatch, examples):
    """Stands in a trainer that notes its frames, and a model that is right only on the first five frames."""
    taught = []

    def number(frame):
        return next(n for n, each in enumerate(examples) if np.array_equal(each.frame.depth, frame.depth))

    def train(parts, plan, own, out):
        taught.append((parts, [number(example.frame) for example in own]))
        ModelFolder().copy_to(out)

    def pipeline(frame):
        found = examples[number(frame)].labels[: None if number(frame) < 5 else 0]
        return SimpleNamespace(score=np.ones(len(found)), **vars(found))

    monkeypatch.setattr("clavicle.app.labelled.folds.run_training", train)
    monkeypatch.setattr("clavicle.app.labelled.folds.load_pipeline", lambda method, model: pipeline)
    return taught


def test_each_day_is_scored_by_a_model_that_never_saw_it(days, command, trained, tmp_path):
    words = "cross-validate", days, "--out", tmp_path / "folds", "--method", "paper", "--json"
    figures = json.loads(command(*words).out)
    assert trained == [(["templates"], [5, 6, 7]), (["templates"], [0, 1, 2, 3, 4])]
    assert [day["pck"] for day in figures["days"].values()] == [100, 0]
    assert (figures["mean"]["pck"], figures["sd"]["pck"]) == (50, 70.7)

    assert json.loads(command(*words).out) == figures
    assert len(trained) == 2
    assert "other options" in command(*words, "--seed", 5).err


def test_one_day_is_not_enough(days, command, tmp_path):
    result = command("cross-validate", days / "monday", "--out", tmp_path / "folds")
    assert result.status == 1
    assert "from the day monday" in result.err
