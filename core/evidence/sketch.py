"""A first sketch of each person, from the maps that the trunk gives at their neck."""

import math

import numba
import numpy as np

from clavicle.core.evidence.layout import ACROSS, DEEPER, DOWN, FOCAL, MIDDLE, STRIDE, UNIT, VISIBLE
from clavicle.core.people import J
from clavicle.core.skeleton import NECK, UPPER_BODY

# Metres from the surface to each joint, as a start.
RADII = np.array([0.1, 0.1, 0.07, 0.07, 0.11, 0.11, 0.05, 0.05, 0.04, 0.04, 0.06, 0.06, 0.05, 0.05])


@numba.njit(cache=True, nogil=True)
def peaks(maps: np.ndarray, channel: int, least: float) -> np.ndarray:
    """Row, column and logit (K, 3) of each peak above `least`, in one channel of maps (h, w, C)."""
    height, width, _ = maps.shape
    found, count = np.empty((height * width, 3)), 0
    for row in range(height):
        for column in range(width):
            logit = maps[row, column, channel]
            if logit > least:
                highest = True
                for r in range(max(row - 1, 0), min(row + 2, height)):
                    for c in range(max(column - 1, 0), min(column + 2, width)):
                        highest &= maps[r, c, channel] <= logit
                if highest:
                    found[count, 0], found[count, 1], found[count, 2] = row, column, logit
                    count += 1
    return found[:count]


@numba.njit(cache=True, nogil=True)
def _median(values: np.ndarray, count: int) -> float:
    """Of the first `count`, which it sorts."""
    for i in range(1, count):
        value, j = values[i], i
        while j and values[j - 1] > value:
            values[j] = values[j - 1]
            j -= 1
        values[j] = value
    return (values[(count - 1) // 2] + values[count // 2]) / 2


@numba.njit(cache=True, nogil=True)
def surface(z: np.ndarray, u: float, v: float, step: float, expected: float, reach: float) -> float:
    """The median of 5 × 5 readings round a pixel that lie within `reach` of a depth; 0 if under four do."""
    values, count = np.empty(25), 0
    for i in range(25):
        r, c = math.floor(v + (i // 5 - 2) * step + 0.5), math.floor(u + (i % 5 - 2) * step + 0.5)
        if 0 <= r < z.shape[0] and 0 <= c < z.shape[1] and z[r, c] > 0 and abs(z[r, c] - expected) < reach:
            values[count] = z[r, c]
            count += 1
    return _median(values, count) if count >= 4 else 0.0


@numba.njit(cache=True, nogil=True)
def sketch(z: np.ndarray, maps: np.ndarray, necks: np.ndarray) -> np.ndarray:
    """Pixels and depth (K, J, 3) of each joint, for `peaks` of the person map. NaN with no depth near."""
    joints, votes = np.empty((len(necks), J, 3)), np.empty(UPPER_BODY)
    for k in range(len(necks)):
        cell = maps[int(necks[k, 0]), int(necks[k, 1])]
        u, v = necks[k, 1] * STRIDE + MIDDLE, necks[k, 0] * STRIDE + MIDDLE
        depth = surface(z, u, v, 1.0, 0.0, math.inf) or surface(z, u, v, 4.0, 0.0, math.inf) or math.nan
        for voting in (True, True, False):  # something may hide the neck, so every visible joint votes
            count = 0
            for j in range(J):
                joint = joints[k, j]
                joint[0] = u + cell[ACROSS + j] * UNIT * FOCAL / depth
                joint[1] = v + cell[DOWN + j] * UNIT * FOCAL / depth
                joint[2] = depth + (j != NECK) * cell[DEEPER + j] * UNIT
                if voting and depth > 0 and j < UPPER_BODY and cell[VISIBLE + j] > 0:
                    reading = surface(z, joint[0], joint[1], 1.0, 0.0, math.inf)
                    if reading:
                        votes[count] = reading + RADII[j] - (joint[2] - depth)
                        count += 1
            if count:
                depth = max(_median(votes, count), 0.3)
    return joints
