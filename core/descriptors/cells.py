"""Cells, and the normalisation of their histograms."""

import numba
import numpy as np

CELL = 6  # pixels
CLIP = 0.2


def histograms(bins: np.ndarray, votes: np.ndarray, size: int) -> np.ndarray:
    """Each cell's mean vote (H / 6, W / 6, size) for each bin, from its pixels' bins and votes (H, W)."""
    rows, columns = bins.shape[0] // CELL, bins.shape[1] // CELL
    cell = np.arange(rows).repeat(CELL)[:, None] * columns + np.arange(columns).repeat(CELL)
    sums = np.bincount((cell * size + bins).ravel(), votes.ravel(), rows * columns * size)
    return (sums / CELL**2).astype(np.float32).reshape(rows, columns, size)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"})
def l2_hys(vectors: np.ndarray, floor: float) -> np.ndarray:
    """Scale vectors (H, W, F) in place to length 1, clip them at 0.2, and restore their length.

    Vectors not much longer than `floor` come out shorter, so that noise in an empty cell stays faint.
    """
    for row in vectors:
        for vector in row:
            before = after = np.float32(0)
            for index in range(len(vector)):
                before += vector[index] * vector[index]
            if before == 0:
                continue
            gain = np.float32(1 / np.sqrt(before + floor * floor))
            for index in range(len(vector)):
                vector[index] = min(vector[index] * gain, np.float32(CLIP))
                after += vector[index] * vector[index]
            gain *= np.sqrt(before / after)
            for index in range(len(vector)):
                vector[index] *= gain
    return vectors
