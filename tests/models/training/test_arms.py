from functools import partial

import numpy as np
import pytest

from clavicle.core.arms import ArmRefiner
from clavicle.core.arms.blend import OUTPUTS, split
from clavicle.core.errors import ClavicleError
from clavicle.core.forest.trees import Forest
from clavicle.core.observations import Observations
from clavicle.core.perceptron import Perceptron
from clavicle.core.segmentation import sample_people
from clavicle.core.skeleton import ARM_JOINTS
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import XTION
from clavicle.models.training import arms_blend
from clavicle.models.training.arms import train_arms
from clavicle.models.training.noisy_truth import noisy_truth
from clavicle.models.training.perceptron import backpropagate

SMALL = Recipe(camera=XTION.resized(320, 240), still_life=0)


def fits(seed, count):
    """Features of one joint, whose fit is right if the last number is 1, and is noise if it is 0."""
    rng = np.random.default_rng(seed)
    miss, good = rng.normal(0, 0.05, (count, 3)), rng.integers(2, size=(count, 1))
    shift = np.where(good, miss, rng.normal(0, 0.05, (count, 3)))
    axes = np.linalg.qr(rng.normal(size=(count, 3, 3)))[0]
    rows = np.c_[axes.reshape(-1, 9), np.einsum("rij,rj->ri", axes, shift), good]
    return rows.astype(np.float32), miss[:, None], np.full((count, 1), 0.08)


def test_a_blend_learns_when_to_trust_the_fit():
    blend, (rows, miss, error) = arms_blend.train_blend(*fits(0, 5000), seed=0), fits(1, 1000)
    moves, factors = blend(rows)
    good = rows[:, -1] == 1
    assert np.median(np.linalg.norm(moves - miss, axis=2)[good]) < 0.01
    assert np.median(np.linalg.norm(moves, axis=2)[~good]) < 0.02
    assert np.mean((error * factors)[~good]) == pytest.approx(np.linalg.norm(miss, axis=2).mean(), rel=0.1)
    assert np.mean(factors[good]) < 0.3


def test_gradients_match_finite_differences():
    rng, (rows, miss, error) = np.random.default_rng(0), fits(0, 20)
    _, shifts, inputs = split(rows.astype(float), 1)
    perceptron = Perceptron([rng.normal(0, 0.3, shape) for shape in [(5, 5), (6, 4), (5, OUTPUTS)]])
    loss = partial(arms_blend.blend_loss, shifts, miss, error)
    for layer, slope in zip(perceptron.layers, backpropagate(perceptron, inputs, loss)[1], strict=True):
        for index in np.ndindex(layer.shape):
            before = loss(perceptron(inputs))[0]
            layer[index] += 1e-7
            assert slope[index] == pytest.approx((loss(perceptron(inputs))[0] - before) / 1e-7, abs=1e-4)
            layer[index] -= 1e-7


def test_training_makes_a_model_that_helps():
    examples, rng = (
        [generate(seed, SMALL) for seed in range(11_000_000, 11_000_070)],
        np.random.default_rng(0),
    )
    noisy = {example.frame: noisy_truth(example, False, rng) for example in examples}
    forest = ModelFolder().arrays("forest")
    refiner = ArmRefiner(train_arms(examples[10:], forest, lambda frame: noisy[frame][:2]))
    errors = []
    for example in examples[:10]:
        poses, mask, rows = noisy[example.frame]
        both = np.array(
            [poses.xyz, refiner(poses, Forest.from_arrays(forest)(sample_people(poses, mask))).xyz]
        )
        errors.append(
            np.linalg.norm(both - example.labels.xyz[rows], axis=3)[..., ARM_JOINTS][
                :, poses.visible[:, ARM_JOINTS]
            ]
        )
    before, after = np.median(np.hstack(errors), axis=1)
    assert after < 0.9 * before


def test_too_few_people_or_a_blind_detector_are_refused():
    forest = ModelFolder().arrays("forest")
    for examples in ([], [generate(seed, SMALL) for seed in range(11_000_000, 11_000_010)]):
        with pytest.raises(ClavicleError, match="too few people"):
            train_arms(examples, forest, lambda frame: (Observations.empty(frame=frame), None))
