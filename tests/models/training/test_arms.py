import numpy as np
import pytest

from clavicle.core.arms import Refiner
from clavicle.core.arms.blend import OUTPUTS, Blend
from clavicle.core.arms.evidence import AXES
from clavicle.core.errors import ClavicleError
from clavicle.core.people import Poses
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import XTION
from clavicle.models.training import arms_blend
from clavicle.models.training.arms import train_arms
from clavicle.models.training.forest_guesses import guess

SMALL = Recipe(camera=XTION.resized(320, 240), still_life=0)


def fits(seed, count):
    """Descriptions of one joint, whose fit is right if the last number is 1, and is noise if it is 0."""
    rng = np.random.default_rng(seed)
    miss, good = rng.normal(0, 0.05, (count, 3)), rng.integers(2, size=(count, 1))
    shift = np.where(good, miss, rng.normal(0, 0.05, (count, 3)))
    axes = np.linalg.qr(rng.normal(size=(count, 3, 3)))[0]
    rows = np.c_[axes.reshape(-1, 9), np.einsum("rij,rj->ri", axes, shift), good]
    return rows.astype(np.float32), miss[:, None], np.full((count, 1), 0.08)


def test_a_blend_learns_when_to_trust_the_fit():
    blend, (rows, miss, spread) = arms_blend.train_blend(*fits(0, 5000), seed=0), fits(1, 1000)
    moves, factors = blend(rows)
    good = rows[:, -1] == 1
    assert np.median(np.linalg.norm(moves - miss, axis=2)[good]) < 0.01
    assert np.median(np.linalg.norm(moves, axis=2)[~good]) < 0.015
    assert np.mean((spread * factors)[~good]) == pytest.approx(np.linalg.norm(miss, axis=2).mean(), rel=0.1)
    assert np.mean(factors[good]) < 0.3


def test_gradients_match_finite_differences():
    rng, (rows, miss, spread) = np.random.default_rng(0), fits(0, 20)
    rows = rows.astype(float)
    blend = Blend(
        [rng.normal(0, 0.3, shape) for shape in [(rows.shape[1] - AXES + 1, 5), (6, 4), (5, OUTPUTS)]]
    )

    def outcome():
        weight, nudge, change = blend.decode(blend.activations(rows)[-1])
        return np.linalg.norm(weight * (blend.shifts(rows) + nudge) - miss, axis=2), spread * np.exp(change)

    def loss(held=outcome()[0]):  # noqa: B008
        distance, new_spread = outcome()
        position = np.log(arms_blend.KNEE + np.hypot(distance, arms_blend.SOFT))
        return np.sum(position + arms_blend.SPREAD_WEIGHT * (held / new_spread + np.log(new_spread)))

    for layer, slope in zip(blend.layers, arms_blend.gradients(blend, rows, miss, spread), strict=True):
        for index in np.ndindex(layer.shape):
            before = loss()
            layer[index] += 1e-7
            assert slope[index] == pytest.approx((loss() - before) / 1e-7, abs=1e-4)
            layer[index] -= 1e-7


def test_training_makes_a_model_that_helps():
    examples, rng = (
        [generate(seed, SMALL) for seed in range(11_000_000, 11_000_070)],
        np.random.default_rng(0),
    )
    guesses = {example.frame: guess(example, False, rng) for example in examples}
    forest = ModelFolder().arrays("forest")
    refiner = Refiner(forest, train_arms(examples[10:], forest, lambda frame: guesses[frame][:2]))
    errors = []
    for example in examples[:10]:
        poses, mask, rows = guesses[example.frame]
        both = np.array([poses.xyz, refiner(example.frame, poses, mask)[0].xyz])
        errors.append(
            np.linalg.norm(both - example.labels.xyz[rows], axis=3)[..., 6:10][:, poses.visible[:, 6:10]]
        )
    before, after = np.median(np.hstack(errors), axis=1)
    assert after < 0.9 * before


def test_too_few_people_or_a_blind_detector_are_refused():
    forest = ModelFolder().arrays("forest")
    for examples in ([], [generate(seed, SMALL) for seed in range(11_000_000, 11_000_010)]):
        with pytest.raises(ClavicleError, match="too few people"):
            train_arms(examples, forest, lambda frame: (Poses.nobody(), None))
