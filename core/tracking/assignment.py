"""The best pairing of poses with tracks. SciPy has this too, but importing it would slow every start."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def best_pairs(gain: np.ndarray) -> np.ndarray:
    """Each row's column, or -1, in the pairing with the largest total of gains (N, T), none negative.

    The Hungarian method, by shortest augmenting paths. Columns from T on stand for "unpaired".
    """
    rows, real = gain.shape
    start = real + rows  # an extra column, from which each search sets out
    row_price, column_price, slack = np.zeros(rows), np.zeros(start + 1), np.zeros(start + 1)
    holder, before = np.empty(start + 1, np.int64), np.empty(start + 1, np.int64)
    reached = np.empty(start + 1, np.bool_)
    for column in range(start):
        holder[column] = -1
    for newcomer in range(rows):
        for column in range(start):
            slack[column], reached[column] = np.inf, False
        current, holder[start] = start, newcomer
        while holder[current] >= 0:
            reached[current], row = True, holder[current]
            step, nearest = np.inf, 0
            for column in range(start):
                if not reached[column]:
                    cost = (
                        (-gain[row, column] if column < real else 0.0) - row_price[row] - column_price[column]
                    )
                    if cost < slack[column]:
                        slack[column], before[column] = cost, current
                    if slack[column] < step:
                        step, nearest = slack[column], column
            for column in range(start + 1):
                if reached[column]:
                    row_price[holder[column]] += step
                    column_price[column] -= step
                else:
                    slack[column] -= step
            current = nearest
        while current != start:
            holder[current] = holder[before[current]]
            current = before[current]
    pairs = np.empty(rows, np.int64)
    for column in range(start):
        row = holder[column]
        if row >= 0:
            pairs[row] = column if column < real and gain[row, column] > 0 else -1
    return pairs
