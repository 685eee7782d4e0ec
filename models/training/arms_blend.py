"""Fits a `Blend`."""

from functools import partial

import numpy as np

from clavicle.core.arms.blend import MOST_OFFSET, OUTPUTS, Blend, decode, split
from clavicle.models.training.perceptron import fit_perceptron

HIDDEN = (64, 48)
RIDGE, ITERATIONS = 30.0, 400
INPUT_NOISE = 0.05  # so that no weight rests on a detail that real cameras would not share
SOFT, KNEE = 0.01, 0.1  # metres; the loss is quadratic below the first, and logarithmic above the second
ERROR_WEIGHT = 0.1


def train_blend(rows: np.ndarray, miss: np.ndarray, error: np.ndarray, seed: int) -> Blend:
    """Learn from features (R, F), the moves from step 2 to the truth (R, J, 3), and its errors (R, J)."""
    rng, joints = np.random.default_rng(seed), miss.shape[1]
    axes, shifts, inputs = split(rows, joints)
    inputs[:, 3 * joints :] += INPUT_NOISE * rng.standard_normal(inputs[:, 3 * joints :].shape, np.float32)
    loss = partial(
        blend_loss, shifts, (miss @ axes.transpose(0, 2, 1)).astype(np.float32), error.astype(np.float32)
    )
    return Blend(fit_perceptron(inputs, (*HIDDEN, joints * OUTPUTS), loss, RIDGE, ITERATIONS, rng), joints)


def blend_loss(
    shifts: np.ndarray, miss: np.ndarray, error: np.ndarray, output: np.ndarray
) -> tuple[float, np.ndarray]:
    """The sum of log(KNEE + distance) + ERROR_WEIGHT × (distance / e + log e), and its gradient.

    The second term is least where the new error e is the expected distance.
    """
    weight, offset, change = decode(output.clip(-10, 10))
    fit, expected = shifts + offset, (error * np.exp(change))[..., None]
    left = weight * fit - miss
    distance = np.sqrt((left * left).sum(axis=2, keepdims=True) + SOFT * SOFT)
    values = np.log(KNEE + distance) + ERROR_WEIGHT * (distance / expected + np.log(expected))
    pull = left / distance * (1 / (KNEE + distance) + ERROR_WEIGHT / expected)
    slopes = [
        pull * fit * weight * (1 - weight),
        pull * weight * (MOST_OFFSET - offset * offset / MOST_OFFSET),
        ERROR_WEIGHT * (1 - distance / expected),
    ]
    return float(values.sum(dtype=float)), np.concatenate(slopes, axis=2).reshape(output.shape)
