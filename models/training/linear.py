"""Linear models under a smooth loss. A loss takes outputs and targets, and returns values and slopes."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

Loss = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def logistic(logit: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.logaddexp(0, logit) - outcome * logit, expit(logit) - outcome


def exponential(log_mean: np.ndarray, value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ratio = value * np.exp(-log_mean)
    return log_mean + ratio, 1 - ratio


def fit_linear(
    inputs: np.ndarray,
    loss: Loss,
    targets: np.ndarray,
    ridge: float = 0.2,
    prior: np.ndarray | None = None,
    weights: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Coefficients (C,) for inputs (..., C), targets (...) and their weights, drawn towards a prior or 0."""
    inputs, targets, weights = inputs.reshape(-1, inputs.shape[-1]), targets.ravel(), np.ravel(weights)
    start = np.zeros(inputs.shape[1]) if prior is None else prior

    def cost(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        (values, slopes), away = loss(inputs @ coefficients, targets), coefficients - start
        return (weights * values).sum() + ridge * away @ away / 2, (weights * slopes) @ inputs + ridge * away

    return minimize(cost, start, jac=True, method="L-BFGS-B").x
