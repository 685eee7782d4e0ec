"""The best pairing of rows with columns."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def best_pairs(gain: np.ndarray) -> np.ndarray:
    """Each row's column, or -1, in the pairing with the largest total of the positive gains (N, T)."""
    rows, columns = linear_sum_assignment(gain.clip(min=0), maximize=True)
    pairs = np.full(len(gain), -1)
    pairs[rows] = np.where(gain[rows, columns] > 0, columns, -1)
    return pairs
