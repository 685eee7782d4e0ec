"""Reading heatmaps, and the depth at their peaks."""

import math
from typing import TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.skeleton import per_joint

Cells = TypeVar("Cells", float, np.ndarray)
# Metres from the body's surface to each joint, as a first guess.
JOINT_DEPTHS = per_joint(
    head=0.1, neck=0.1, shoulder=0.07, hip=0.11, elbow=0.05, wrist=0.04, knee=0.06, ankle=0.05
)
PATCH = 5  # readings a side that give a surface's depth
LEAST_READINGS = 4


@register_jitable
def cell_centre(cell: Cells, stride: int) -> Cells:
    """A row or column of cells, in pixels."""
    return (cell + 0.5) * stride - 0.5


@numba.njit(cache=True, nogil=True)
def peaks(maps: np.ndarray, channel: int, least: float) -> np.ndarray:
    """Row, column and logit (K, 3) of each local maximum above `least`, in one channel of maps (h, w, C)."""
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
def median(values: np.ndarray, count: int) -> float:
    """Of the first `count`, which it sorts. NumPy's takes numba seconds to compile."""
    for i in range(1, count):
        value, j = values[i], i
        while j and values[j - 1] > value:
            values[j] = values[j - 1]
            j -= 1
        values[j] = value
    return (values[(count - 1) // 2] + values[count // 2]) / 2


@numba.njit(cache=True, nogil=True)
def surface_depth(depth: np.ndarray, u: float, v: float, step: float, expected: float, reach: float) -> float:
    """The median of the readings round a pixel that lie within `reach` of a depth; 0 if too few do."""
    values, count = np.empty(PATCH**2), 0
    for i in range(PATCH**2):
        r = math.floor(v + (i // PATCH - PATCH // 2) * step + 0.5)
        c = math.floor(u + (i % PATCH - PATCH // 2) * step + 0.5)
        inside = 0 <= r < depth.shape[0] and 0 <= c < depth.shape[1]
        if inside and depth[r, c] > 0 and abs(depth[r, c] - expected) < reach:
            values[count] = depth[r, c]
            count += 1
    return median(values, count) if count >= LEAST_READINGS else 0.0
