"""Describes how well a fit is borne out, as numbers from which the blend learns how far to trust it.

A description is a row of floats: three axes (9), then each joint's shift from step 2 to the fit along those
axes, then the rest of the evidence, of the order of 1.
"""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core import skeleton as s
from clavicle.core.arms.modes import MODES, TORSO
from clavicle.core.arms.ransac import ARM_THICKNESS, FOREARM, UPPER_ARM
from clavicle.core.arms.vectors import Vector, behind, cross, dot, get, minus, norm, step, unit

AXES = 9
TRUNK = np.array([s.HEAD, s.LEFT_SHOULDER, s.RIGHT_SHOULDER, s.LEFT_HIP, s.RIGHT_HIP])
TRUNK_MODES = np.array([s.HEAD, s.LEFT_SHOULDER, s.RIGHT_SHOULDER, TORSO, TORSO])
TRUNK_ROW = AXES + 8 * len(TRUNK) + MODES + 1

# A bone's profile has bins from the elbow outward, from FIRST_BIN and BIN bone lengths apart.
BINS, FIRST_BIN, BIN = (8, 15), -0.3, 1 / 6
CHANNELS = 6  # the bone's own map; all other maps; its offsets along two axes; hidden; in free space
TUBE = 0.08  # metres
ARM_HEAD = AXES + 27
ARM_ROW = ARM_HEAD + CHANNELS * sum(BINS)


@register_jitable
def _write(row: np.ndarray, at: int, a: Vector, scale: float) -> int:
    """Write a vector's components along the row's axes, and return the next free place."""
    for axis in range(3):
        row[at + axis] = scale * (a[0] * row[3 * axis] + a[1] * row[3 * axis + 1] + a[2] * row[3 * axis + 2])
    return at + 3


@register_jitable
def _write_axes(row: np.ndarray, first: Vector, second: Vector, third: Vector) -> None:
    for axis in range(3):
        row[axis], row[3 + axis], row[6 + axis] = first[axis], second[axis], third[axis]


@numba.njit(cache=True, nogil=True)
def describe_trunk(
    modes: np.ndarray, joints: np.ndarray, spread: np.ndarray, visible: np.ndarray, row: np.ndarray
) -> None:
    """Describe one person's modes, in axes that look along the ray to the neck."""
    neck = get(joints, s.NECK)
    ray = unit(neck)
    right = unit(cross((0.0, 1.0, 0.0), ray))
    _write_axes(row, right, cross(ray, right), ray)
    at = AXES
    for mode in TRUNK_MODES:
        at = _write(row, at, (modes[mode, 4], modes[mode, 5], modes[mode, 6]), 1.0)
    for joint in TRUNK:
        at = _write(row, at, minus(get(joints, joint), neck), 4.0)
        row[at], row[at + 1] = math.log(spread[joint] / 0.05), visible[joint]
        at += 2
    for mode in range(MODES):
        row[at + mode] = math.sqrt(modes[mode, 3]) / 5
    row[at + MODES] = min(neck[2], 8.0) / 3


@numba.njit(cache=True, nogil=True, error_model="numpy")
def describe_arm(
    points: np.ndarray,
    maps: np.ndarray,
    depth: np.ndarray,
    depth_scale: float,
    lens: tuple[float, float, float, float],
    side: int,
    arm: np.ndarray,
    prior: np.ndarray,
    spread: np.ndarray,
    visible: np.ndarray,
    gain: float,
    row: np.ndarray,
) -> None:
    """Describe a fitted `arm`, in axes that follow its forearm. A right arm reads as a mirrored left one.

    `gain` is the winner's score less that of step 2's arm, the `prior`. `row` is zero on entry.
    """
    shoulder, elbow, wrist = get(arm, 0), get(arm, 1), get(arm, 2)
    ray, mirror = unit(elbow), 1.0 - 2 * side
    for bone, line in enumerate((minus(shoulder, elbow), minus(wrist, elbow))):
        along, length = unit(line), norm(line)
        aside = unit(cross(along, ray))
        away, aside = cross(aside, along), step((0.0, 0.0, 0.0), aside, mirror)
        _write_axes(row, along, aside, away)
        own, first = (UPPER_ARM, FOREARM)[bone] + side, ARM_HEAD + CHANNELS * BINS[0] * bone

        for i in range(len(points)):
            offset = minus(step(get(points, i), ray, ARM_THICKNESS), elbow)
            x, y = dot(offset, aside) / TUBE, dot(offset, away) / TUBE
            if x * x + y * y >= 1:
                continue
            place = (dot(offset, along) / length - FIRST_BIN) / BIN
            if not 0 <= place < BINS[bone] - 1:
                continue
            others = -maps[i, own]
            for part in range(maps.shape[1]):
                others += maps[i, part]
            for b in range(int(place), int(place) + 2):
                weight = 0.15 * (1 - abs(place - b)) * min(1.0, 2 * (1 - x * x - y * y))
                at, mine = first + CHANNELS * b, weight * maps[i, own]
                row[at] += mine
                row[at + 1] += weight * others
                row[at + 2] += 3 * mine * x
                row[at + 3] += 3 * mine * y

        for b in range(BINS[bone]):  # what the camera sees where the arm should be
            x, y, z = behind(step(elbow, line, FIRST_BIN + b * BIN), -ARM_THICKNESS)
            u, v = lens[2] + lens[0] * x / z + 0.5, lens[3] + lens[1] * y / z + 0.5
            inside = z > 0 and 0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]
            beyond = (depth[int(v), int(u)] * depth_scale if inside else 0.0) - z
            row[first + CHANNELS * b + 4] = min(max(-beyond / 0.15, 0.0), 1.0)
            row[first + CHANNELS * b + 5] = min(max(beyond / 0.15, 0.0), 1.0)

    at = AXES
    for joint in (1, 2, 0):
        at = _write(row, at, minus(get(arm, joint), get(prior, joint)), 1.0 if joint else 10.0)
    at = _write(row, at, minus(shoulder, elbow), 4.0)
    at = _write(row, at, ray, 1.0)
    for joint in range(3):
        row[at], row[at + 1] = math.log(spread[joint] / 0.05), visible[joint]
        row[at + 2] = math.log(1 + norm(minus(get(arm, joint), get(prior, joint))) / spread[joint])
        at += 3
    row[at], row[at + 1], row[at + 2] = math.tanh(gain / 15), min(elbow[2], 8.0) / 3, 10 * length - 2.5
