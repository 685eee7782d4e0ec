"""Inference on a regular grid in linear time, by the generalised distance transform.

For ψ2D the result is exact. ψ3D 4 only adds a penalty to ψ2D and forbids long bones, so for it the result
is an upper bound: a node whose bound is under a threshold belongs to no pose above that threshold.
"""

import numba
import numpy as np

from clavicle.core.structures.model import NEVER, Pairwise

BOUNDED = ("2d", "3d4")  # the pairwise models with springs in the image


def root_bounds(score: np.ndarray, pairwise: Pairwise, pitch: float) -> np.ndarray:
    """`pose_bounds` (T, H, W) for the root alone, in half the time."""
    return pose_bounds(score, pairwise, pitch, np.inf)[pairwise.order[0]]


def pose_bounds(score: np.ndarray, pairwise: Pairwise, pitch: float, floor: float = -np.inf) -> np.ndarray:
    """Bound from above the best pose that puts each part, with each type, in each cell.

    Parameters
    ----------
    score : (P, T, H, W) ndarray
        Appearance; -inf forbids a place.
    pitch : float
        A cell's side, in the units of image displacement.
    floor : float
        Poses that score no more than this are of no interest, and may be left out of the bounds
        of all parts but the root.

    Returns
    -------
    (P, T, H, W) float32 ndarray
        All +inf for the pairwise models that are not `BOUNDED`.
    """
    if pairwise.kind not in BOUNDED:
        return np.where(score > NEVER, -NEVER, NEVER)
    order, parents, anchors, weights, bias, _ = pairwise.packed
    if weights.shape[2] != 1 or (weights[order[1:], ..., 0] > 0).any():
        raise ValueError("the bound needs springs shared among the parent's types, and no reward for length")
    # Each spring as a parabola in cells: its curvature and its peak's place along each axis, and its height.
    linear, square = weights[:, :, 0, [1, 3]], np.minimum(weights[:, :, 0, [2, 4]], -1e-6)
    peak = (anchors[..., 1:3] - linear / (2 * square)) / pitch
    height = bias - (linear**2 / (4 * square)).sum(axis=2, keepdims=True)
    springs = (np.ascontiguousarray(array, np.float32) for array in (square * pitch**2, peak, height))
    return _pose_bounds(np.ascontiguousarray(score, np.float32), order, parents, *springs, float(floor))


@numba.njit(cache=True, nogil=True)
def _transform_rows(values: np.ndarray, curvature: float, shift: float, out: np.ndarray) -> None:
    """Set out[p, row] to the greatest values[row, q] + curvature * (q - p - shift)², curvature < 0."""
    rows, size = values.shape
    place, level, since = np.empty(size + 1), np.empty(size + 1), np.empty(size + 1)
    half = 0.5 / curvature
    for row in range(rows):
        count = 0  # parabolas in the upper envelope; each is the highest from `since` to the next one's
        for q in range(size):
            if values[row, q] == NEVER:
                continue
            own, crossing = values[row, q] * half + 0.5 * q * q, -np.inf
            while count and own - level[count - 1] <= since[count - 1] * (q - place[count - 1]):
                count -= 1
            if count:
                crossing = (own - level[count - 1]) / (q - place[count - 1])
            place[count], level[count], since[count] = q, own, crossing
            count += 1
        since[count], index = np.inf, 0
        for p in range(size):
            while count and since[index + 1] < p + shift:
                index += 1
            gap = place[index] - p - shift
            out[p, row] = values[row, int(place[index])] + curvature * gap * gap if count else NEVER


@numba.njit(cache=True, nogil=True)
def _mix(maps: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    """Set out (H, W) to the greatest of maps (T, H, W) plus their biases (T,)."""
    flat = out.reshape(-1)
    flat[:] = NEVER
    for kind in range(len(maps)):
        values, offset = maps[kind].reshape(-1), bias[kind]
        for cell in range(len(flat)):
            flat[cell] = max(flat[cell], values[cell] + offset)


@numba.njit(cache=True, nogil=True)
def _pose_bounds(
    score: np.ndarray,
    order: np.ndarray,
    parents: np.ndarray,
    curvature: np.ndarray,
    peak: np.ndarray,
    bias: np.ndarray,
    floor: float,
) -> np.ndarray:
    """Pass messages up the tree, which scores the root, and down again, which scores the other parts."""
    _, types, height, width = score.shape
    totals, messages = score.copy(), np.empty_like(score)
    maps, turned = np.empty_like(score[0]), np.empty((width, height), np.float32)
    above, transformed = np.empty_like(score[0, 0]), np.empty_like(score[0, 0])
    for part in order[:0:-1]:
        for kind in range(types):
            _transform_rows(totals[part, kind], curvature[part, kind, 0], peak[part, kind, 0], turned)
            _transform_rows(turned, curvature[part, kind, 1], peak[part, kind, 1], maps[kind])
        for kind in range(types):
            _mix(maps, bias[part, :, kind].copy(), messages[part, kind])
        total, message = totals[parents[part]].reshape(-1), messages[part].reshape(-1)
        for cell in range(len(total)):
            total[cell] += message[cell]
    if not totals[order[0]].max() > floor:
        for part in order[1:]:
            totals[part] = NEVER
        return totals
    for part in order[1:]:
        total, message, rest = totals[parents[part]].reshape(-1), messages[part].reshape(-1), maps.reshape(-1)
        for cell in range(len(total)):  # a parent under the floor is in no pose that matters
            rest[cell] = total[cell] - message[cell] if total[cell] > floor else NEVER
        for kind in range(types):
            _mix(maps, bias[part, kind], above)
            _transform_rows(above, curvature[part, kind, 0], -peak[part, kind, 0], turned)
            _transform_rows(turned, curvature[part, kind, 1], -peak[part, kind, 1], transformed)
            total, message = totals[part, kind].reshape(-1), transformed.reshape(-1)
            for cell in range(len(total)):
                total[cell] += message[cell]
    return totals
