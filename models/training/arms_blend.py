"""Fits a `Blend` by Adam. It is small enough to need no framework."""

from itertools import pairwise

import numpy as np

from clavicle.core.arms.blend import NUDGE, OUTPUTS, Blend
from clavicle.core.arms.evidence import AXES

HIDDEN = (64, 48)
EPOCHS, BATCH, RATE, DECAY = 40, 256, 4e-3, 0.15
INPUT_NOISE = 0.05  # so that no weight rests on a detail that real cameras would not share
SOFT, KNEE = 0.01, 0.1  # metres; the loss is quadratic below the first, and logarithmic above the second
SPREAD_WEIGHT = 0.1


def train_blend(rows: np.ndarray, miss: np.ndarray, spread: np.ndarray, seed: int) -> Blend:
    """Learn from descriptions (R, F), the moves from step 2 to the truth (R, J, 3), and its spread (R, J)."""
    rng, joints = np.random.default_rng(seed), miss.shape[1]
    miss = (miss @ rows[:, :AXES].reshape(-1, 3, 3).transpose(0, 2, 1)).astype(np.float32)
    spread = spread.astype(np.float32)
    sizes = (rows.shape[1] - AXES, *HIDDEN, joints * OUTPUTS)
    blend = Blend([rng.normal(0, a**-0.5, (a + 1, b)).astype(np.float32) for a, b in pairwise(sizes)])
    blend.layers[-1] *= 0.1
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in blend.layers]
    steps, exact = EPOCHS * max(len(rows) // BATCH, 10), AXES + 3 * joints
    for step in range(1, steps + 1):
        picked = rng.integers(len(rows), size=BATCH)
        batch = rows[picked]
        batch[:, exact:] += INPUT_NOISE * rng.standard_normal(batch[:, exact:].shape, np.float32)
        rate = RATE * min(step / 100, 1 - step / steps)
        slopes = gradients(blend, batch, miss[picked], spread[picked])
        for layer, slope, (mean, square) in zip(blend.layers, slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + DECAY * layer)
            layer[np.abs(layer) < 1e-12] = 0  # the weights of a dead unit would decay into slow subnormals
    return blend


def gradients(blend: Blend, rows: np.ndarray, miss: np.ndarray, spread: np.ndarray) -> list[np.ndarray]:
    """Each layer's gradient of the sum of log(KNEE + distance) and SPREAD_WEIGHT × (distance / s + log s).

    The second term is least where the new spread s is the expected distance. It moves no joint.
    """
    values = blend.activations(rows)
    weight, nudge, change = blend.decode(values[-1])
    fit = blend.shifts(rows) + nudge
    error = weight * fit - miss
    squared = (error * error).sum(axis=2, keepdims=True)
    distance = np.sqrt(squared + SOFT * SOFT)
    pull = error / distance / (KNEE + distance)
    ratio = np.sqrt(squared) / (spread * np.exp(change))[..., None]
    slope = np.concatenate(
        [
            pull * fit * weight * (1 - weight),
            pull * weight * (NUDGE - nudge * nudge / NUDGE),
            SPREAD_WEIGHT * (1 - ratio.clip(max=20)),
        ],
        axis=2,
    ).reshape(len(rows), -1)
    slopes: list[np.ndarray] = []
    for layer, given in zip(blend.layers[::-1], values[-2::-1], strict=True):
        slopes.insert(0, np.vstack([given.T @ slope, slope.sum(axis=0)]))
        slope = (slope @ layer[:-1].T) * (given > 0)
    return slopes
