"""Planes that could be level, from a sparse grid of depth samples.

A plane is (4,): its unit normal, towards the camera, and the camera's distance from it. Planes are
fitted to inverse depth, which is linear across the image on a plane and whose noise is nearly even.
"""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.frame import Frame

FARTHEST = 10.0  # metres
BEND = 0.015  # per metre: the largest second difference of inverse depth on a flat surface
AGREEMENT = 0.9  # cosine of the angle between a plane's normal and that of a sample on it
MOST_PLANES, SEEDS = 5, 10
LEAST_SUPPORT = 12  # samples
LEAST_FIRMNESS = 0.006  # a thin strip leaves a plane's slope unsure


def sample(frame: Frame, count: int) -> tuple[np.ndarray, np.ndarray]:
    """About `count` points (P, 3) of a frame, and patches (Q, 6): the flat ones, with their normals.

    Patches that face down or sideways, in the image, are left out.
    """
    camera = frame.camera
    step = max(1, round(math.sqrt(camera.width * camera.height / count)))
    grid = frame.depth[step // 2 :: step, step // 2 :: step] * np.float32(frame.depth_scale)
    left, top = (step // 2 - camera.cx) / camera.fx, (step // 2 - camera.cy) / camera.fy
    return _sample(np.ascontiguousarray(grid), left, top, step / camera.fx, step / camera.fy)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _sample(z: np.ndarray, left: float, top: float, dx: float, dy: float) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = z.shape
    points, patches = np.empty((z.size, 3), np.float32), np.empty((z.size, 6), np.float32)
    inverse = np.empty((rows, columns), np.float32)
    for r in range(rows):
        for c in range(columns):
            inverse[r, c] = 1 / z[r, c] if 0 < z[r, c] < FARTHEST else math.nan
    p = q = 0
    for r in range(rows):
        for c in range(columns):
            w = inverse[r, c]
            if math.isnan(w):
                continue
            x, y = left + c * dx, top + r * dy
            points[p, 0], points[p, 1], points[p, 2] = x * z[r, c], y * z[r, c], z[r, c]
            p += 1
            if not (0 < r < rows - 1 and 0 < c < columns - 1):
                continue
            west, east, north, south = (
                inverse[r, c - 1],
                inverse[r, c + 1],
                inverse[r - 1, c],
                inverse[r + 1, c],
            )
            if abs(west + east - 2 * w) < BEND and abs(north + south - 2 * w) < BEND:
                a, b = (east - west) / (2 * dx), (south - north) / (2 * dy)
                d = (w + west + east + north + south) / 5 - a * x - b * y
                scale = -1 / math.sqrt(a * a + b * b + d * d)
                if abs(a * scale) < 0.7 and b * scale < 0.45:
                    patches[q, 0], patches[q, 1], patches[q, 2] = x * z[r, c], y * z[r, c], z[r, c]
                    patches[q, 3], patches[q, 4], patches[q, 5] = a * scale, b * scale, d * scale
                    q += 1
    return points[:p], patches[:q]


@register_jitable
def _lies_on(patches: np.ndarray, q: int, plane: np.ndarray, slack: float) -> bool:
    height = plane[0] * patches[q, 0] + plane[1] * patches[q, 1] + plane[2] * patches[q, 2] + plane[3]
    cosine = plane[0] * patches[q, 3] + plane[1] * patches[q, 4] + plane[2] * patches[q, 5]
    return (abs(height) < slack * (0.012 + 0.006 * patches[q, 2])) & (cosine > AGREEMENT)


@numba.njit(cache=True, nogil=True)
def support(patches: np.ndarray, plane: np.ndarray, slack: float, beyond: float) -> int:
    """Count the patches on a plane and beyond a depth. `slack` scales a tolerance of 3 cm at 3 m."""
    count = 0
    for q in range(len(patches)):
        count += _lies_on(patches, q, plane, slack) & (patches[q, 2] > beyond)
    return count


@numba.njit(cache=True, nogil=True)
def beneath(points: np.ndarray, plane: np.ndarray) -> int:
    """Count the points that lie clearly behind a plane."""
    count = 0
    for p in range(len(points)):
        height = plane[0] * points[p, 0] + plane[1] * points[p, 1] + plane[2] * points[p, 2] + plane[3]
        count += height < -0.05 - 0.025 * points[p, 2]
    return count


@register_jitable(error_model="numpy")
def _refit(patches: np.ndarray, plane: np.ndarray, slack: float, stride: int) -> float:
    """Fit a plane, in place, to the patches on it. Their normals decide what their places leave open.

    Gives how firmly they hold it: their summed squared distance, as x / z, from their own long axis.
    """
    n = sx = sy = sw = sxx = sxy = syy = sxw = syw = nx = ny = 0.0
    for q in range(0, len(patches), stride):
        if _lies_on(patches, q, plane, slack):
            w = 1.0 / patches[q, 2]
            x, y = patches[q, 0] * w, patches[q, 1] * w
            n, sx, sy, sw, nx, ny = n + 1, sx + x, sy + y, sw + w, nx + patches[q, 3], ny + patches[q, 4]
            sxx, sxy, syy, sxw, syw = sxx + x * x, sxy + x * y, syy + y * y, sxw + x * w, syw + y * w
    if n < 3:
        return 0.0
    prior = 2e-4  # the variance of x / z within one patch
    xx, xy, yy = sxx - sx * sx / n + prior * n, sxy - sx * sy / n, syy - sy * sy / n + prior * n
    xw, yw = sxw - sx * sw / n - prior * nx / plane[3], syw - sy * sw / n - prior * ny / plane[3]
    a, b = (xw * yy - yw * xy) / (xx * yy - xy * xy), (yw * xx - xw * xy) / (xx * yy - xy * xy)
    d = (sw - a * sx - b * sy) / n
    height = 1 / math.sqrt(a * a + b * b + d * d)
    plane[0], plane[1], plane[2], plane[3] = -a * height, -b * height, -d * height, height
    return (xx * yy - xy * xy) / (xx + yy) - prior * n


@register_jitable
def find_planes(patches: np.ndarray) -> np.ndarray:
    """The main planes (K, 4) among patches (Q, 6), roughly from the largest down."""
    planes, trial = np.empty((MOST_PLANES, 4)), np.empty(4)
    rest, left, found = patches.copy(), len(patches), 0
    for _ in range(MOST_PLANES):
        if left < LEAST_SUPPORT:
            break
        active, plane = rest[:left], planes[found]
        best = -1
        for seed in range(SEEDS):
            q = (2 * seed + 1) * left // (2 * SEEDS)
            trial[3] = 0.0
            for axis in range(3):
                trial[axis] = active[q, 3 + axis]
                trial[3] -= active[q, 3 + axis] * active[q, axis]
            count = 0
            for other in range(0, left, 1 + left // 80):
                count += _lies_on(active, other, trial, 2.0)
            if count > best:
                best = count
                for i in range(4):
                    plane[i] = trial[i]
        for slack in (2.0, 2.0, 1.0):
            _refit(active, plane, slack, 1 + left // 150)
        firmness = _refit(active, plane, 1.0, 1 + left // 600)
        kept = 0
        for q in range(left):
            if not _lies_on(active, q, plane, 2.0):
                for i in range(6):
                    rest[kept, i] = rest[q, i]
                kept += 1
        left, found = kept, found + (firmness > LEAST_FIRMNESS)
    return planes[:found]
