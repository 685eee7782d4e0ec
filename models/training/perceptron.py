"""Fits a perceptron by SciPy's L-BFGS, so that only the networks need PyTorch."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize

from clavicle.core.perceptron import Perceptron

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # from outputs to their summed loss, and its gradient
LAST_LAYER_GAIN = 0.1  # of the random weights at the start


def fit_perceptron(
    inputs: np.ndarray,
    widths: Sequence[int],
    loss: Loss,
    ridge: float,
    iterations: int,
    rng: np.random.Generator,
) -> Perceptron:
    """For inputs (R, F) float32. `widths` are those of the hidden layers and the output."""
    start = [rng.normal(0, a**-0.5, (a + 1, b)) for a, b in pairwise((inputs.shape[1], *widths))]
    start[-1] *= LAST_LAYER_GAIN
    ends = np.cumsum([layer.size for layer in start])[:-1]

    def unflattened(weights: np.ndarray) -> Perceptron:
        pieces = np.split(weights.astype(np.float32), ends)
        return Perceptron([piece.reshape(layer.shape) for piece, layer in zip(pieces, start, strict=True)])

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slopes = backpropagate(unflattened(weights), inputs, loss)
        return value + ridge * weights @ weights / 2, np.concatenate(slopes, axis=None) + ridge * weights

    options = {"maxiter": iterations, "ftol": 0}
    return unflattened(
        minimize(cost, np.concatenate(start, axis=None), jac=True, method="L-BFGS-B", options=options).x
    )


def backpropagate(perceptron: Perceptron, inputs: np.ndarray, loss: Loss) -> tuple[float, list[np.ndarray]]:
    """The loss, and each layer's gradient."""
    *given, outputs = perceptron.activations(inputs)
    value, slope = loss(outputs)
    slopes: list[np.ndarray] = []
    for layer, below in zip(perceptron.layers[::-1], given[::-1], strict=True):
        slopes.insert(0, np.vstack([below.T @ slope, slope.sum(axis=0)]))
        if below is not inputs:
            slope = (slope @ layer[:-1].T) * (below > 0)
    return value, slopes
