"""Bodies as capsules round their bones, and how far points lie from them."""

import math
from typing import NamedTuple

import numba
import numpy as np

from clavicle.core import skeleton as s

# A body as capsules: part, two joints, where on the line between them it starts and ends, and radius.
CAPSULES = np.array(
    [
        (s.PARTS.index("head"), s.NECK, s.HEAD, 0.8, 1.1, 0.09),
        (s.PARTS.index("torso"), s.LEFT_SHOULDER, s.RIGHT_SHOULDER, 0.4, 0.6, 0.09),
        (s.PARTS.index("torso"), s.NECK, s.LEFT_HIP, 0.3, 0.9, 0.13),
        (s.PARTS.index("torso"), s.NECK, s.RIGHT_HIP, 0.3, 0.9, 0.13),
        (s.PARTS.index("left_shoulder"), s.NECK, s.LEFT_SHOULDER, 0.8, 1.0, 0.07),
        (s.PARTS.index("right_shoulder"), s.NECK, s.RIGHT_SHOULDER, 0.8, 1.0, 0.07),
        (s.PARTS.index("left_upper_arm"), s.LEFT_SHOULDER, s.LEFT_ELBOW, 0.3, 0.95, 0.05),
        (s.PARTS.index("right_upper_arm"), s.RIGHT_SHOULDER, s.RIGHT_ELBOW, 0.3, 0.95, 0.05),
        (s.PARTS.index("left_forearm"), s.LEFT_ELBOW, s.LEFT_WRIST, 0.05, 1.5, 0.045),
        (s.PARTS.index("right_forearm"), s.RIGHT_ELBOW, s.RIGHT_WRIST, 0.05, 1.5, 0.045),
        (s.LOWER_BODY, s.LEFT_HIP, s.LEFT_KNEE, 0.1, 1.0, 0.09),
        (s.LOWER_BODY, s.RIGHT_HIP, s.RIGHT_KNEE, 0.1, 1.0, 0.09),
        (s.LOWER_BODY, s.LEFT_KNEE, s.LEFT_ANKLE, 0.0, 1.1, 0.06),
        (s.LOWER_BODY, s.RIGHT_KNEE, s.RIGHT_ANKLE, 0.0, 1.1, 0.06),
    ]
)
PART, FROM, TO = CAPSULES[:, :3].T.astype(np.int64, order="C")
START, END, RADIUS = CAPSULES[:, 3:].T.copy()
CLASSES = s.LOWER_BODY + 1
RIVALS = CLASSES  # the row of `Distances.gaps` for everyone else's body
FAR = 1.0  # metres; no gap is longer


class Bodies(NamedTuple):
    capsules: np.ndarray  # (N, C, 2, 3) each one's two ends
    bounds: np.ndarray  # (N, 2, 3) the low and high corners of a box round them


class Distances(NamedTuple):
    """In metres, from K points to one person's body."""

    gaps: np.ndarray  # (CLASSES + 1, K) outside each part's capsules, and outside the RIVALS'
    along: np.ndarray  # (C + 1, K) along each capsule; the last row is scratch


@numba.njit(cache=True, nogil=True)
def bodies_of(joints: np.ndarray) -> Bodies:
    """From joints (N, J, 3)."""
    capsules = np.empty((len(joints), len(PART), 2, 3), np.float32)
    bounds = np.empty((len(joints), 2, 3))
    for person in range(len(joints)):
        for axis in range(3):
            low, high = np.inf, -np.inf
            for c in range(len(PART)):
                a, b = joints[person, FROM[c], axis], joints[person, TO[c], axis]
                for end, share in enumerate((START[c], END[c])):
                    at = capsules[person, c, end, axis] = a + share * (b - a)
                    if not math.isnan(at):
                        low, high = min(low, at - RADIUS[c]), max(high, at + RADIUS[c])
            bounds[person, 0, axis], bounds[person, 1, axis] = low, high
    return Bodies(capsules, bounds)


@numba.njit(cache=True, nogil=True)
def distances(points: np.ndarray, count: int, bodies: Bodies, person: int, reach: float) -> Distances:
    """Of the first `count` of the points (3, K). Only those who come within twice `reach` are rivals."""
    gaps, along = np.empty((CLASSES + 1, count), np.float32), np.empty((len(PART) + 1, count), np.float32)
    gaps.fill(FAR)
    along.fill(0.0)
    capsules, bounds = bodies
    for other in range(len(capsules)):
        touching = True
        for axis in range(3):
            touching &= bounds[other, 0, axis] < bounds[person, 1, axis] + 2 * reach
            touching &= bounds[person, 0, axis] < bounds[other, 1, axis] + 2 * reach
        for c in range(len(PART) if touching else 0):
            if not math.isnan(capsules[other, c, 0, 2]):
                part, row = (PART[c], c) if other == person else (RIVALS, len(PART))
                _close_gaps(points, capsules[other, c], RADIUS[c], gaps[part], along[row])
    return Distances(gaps, along)


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _close_gaps(
    points: np.ndarray, ends: np.ndarray, radius: float, gaps: np.ndarray, along: np.ndarray
) -> None:
    """Lower each point's gap to its distance outside a finite capsule, and note how far along it lies."""
    ax, ay, az = ends[0, 0], ends[0, 1], ends[0, 2]
    dx, dy, dz = ends[1, 0] - ax, ends[1, 1] - ay, ends[1, 2] - az
    length = np.float32(math.sqrt(dx * dx + dy * dy + dz * dz) + 1e-6)
    dx, dy, dz = dx / length, dy / length, dz / length
    for i in range(len(gaps)):
        x, y, z = points[0, i] - ax, points[1, i] - ay, points[2, i] - az
        along[i] = x * dx + y * dy + z * dz
        t = min(max(along[i], np.float32(0)), length)
        x, y, z = x - t * dx, y - t * dy, z - t * dz
        gaps[i] = min(gaps[i], math.sqrt(x * x + y * y + z * z) - np.float32(radius))
