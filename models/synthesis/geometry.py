"""Small rotations and directions. The generator's world is in metres, with y up."""

import math

import numba
import numpy as np
from numpy.typing import ArrayLike

X, Y, Z = 0, 1, 2
LEVEL = np.eye(3)


@numba.njit(cache=True)
def turn(axis: int, angle: float) -> np.ndarray:
    """The right-handed rotation (3, 3) about a coordinate axis, in radians."""
    rotation = np.zeros((3, 3))
    a, b = (axis + 1) % 3, (axis + 2) % 3
    rotation[axis, axis] = 1
    rotation[a, a] = rotation[b, b] = math.cos(angle)
    rotation[b, a], rotation[a, b] = math.sin(angle), -math.sin(angle)
    return rotation


def unit(vector: ArrayLike) -> np.ndarray:
    vector = np.asarray(vector, float)
    return vector / math.sqrt(vector @ vector + 1e-12)


@numba.njit(cache=True)
def swing(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The smallest rotation (3, 3) that takes unit vector `a` to unit vector `b`."""
    cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    rotation = np.empty((3, 3))
    for i in range(3):
        for j in range(3):
            halfway = (a[i] + b[i]) * (a[j] + b[j]) / (1 + cosine + 1e-9)
            rotation[i, j] = (i == j) + 2 * b[i] * a[j] - halfway
    return rotation
