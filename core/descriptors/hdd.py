"""The histogram of depth differences (the paper's equation 3)."""

import numba
import numpy as np

from clavicle.core.descriptors.cells import CELL, l2_hys

KERNELS = ((0, 1), (1, 1), (1, 0), (1, -1))  # the row and column of the +1; the -1 lies opposite
SCALES = (1, 2, 4)  # pixels from a kernel's centre to its taps
LEVELS = 10
HDD_SIZE = len(SCALES) * len(KERNELS) * LEVELS
EDGES = (0.25, 0.6, 1.3, 3.0)  # between levels, as slopes; the same for negative ones, and one at zero


def hdd(depth: np.ndarray, focal: float, counted: np.ndarray) -> np.ndarray:
    """Histograms of scale, kernel and level. Dividing by the centre's depth makes them depth invariant."""
    padded = np.pad(np.asarray(depth, np.float32), max(SCALES), mode="edge")
    return l2_hys(_count(padded, float(focal), np.ascontiguousarray(counted)), 0.5)


@numba.njit(cache=True, nogil=True)
def _count(depth: np.ndarray, focal: float, counted: np.ndarray) -> np.ndarray:
    height, width = counted.shape
    cells = np.zeros((height // CELL, width // CELL, HDD_SIZE), np.float32)
    margin = SCALES[-1]
    for y in range(height):
        for x in range(width):
            if not counted[y, x]:
                continue
            v, u, row, column = y + margin, x + margin, y // CELL, x // CELL
            gain = np.float32(focal / 2) / depth[v, u]
            # The coarser scales are images of half the resolution, so one pixel in four stands for all.
            for scale in range(len(SCALES) if x % 2 and y % 2 else 1):
                step = SCALES[scale]
                share, to_slope = np.float32((4 if scale else 1) / CELL**2), gain / np.float32(step)
                for kernel in range(len(KERNELS)):
                    dv, du = KERNELS[kernel][0] * step, KERNELS[kernel][1] * step
                    slope = (depth[v + dv, u + du] - depth[v - dv, u - du]) * to_slope
                    size = abs(slope)
                    rank = (size > EDGES[0]) + (size > EDGES[1]) + (size > EDGES[2]) + (size > EDGES[3])
                    level = rank + (slope < 0) * (LEVELS // 2)
                    cells[row, column, (scale * len(KERNELS) + kernel) * LEVELS + level] += share
    return cells
