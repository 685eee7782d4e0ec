"""Pose correction: the PCA subspace, the arms' lengths, and the angles that joints can reach.

Each function changes one person's joints (J, 3) in place, and moves a joint the more, the larger its expected
error.
"""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core import skeleton as s
from clavicle.core.vectors import Vector, cross, dot, get, minus, norm, put, step, unit

POSE = 3 * len(s.UPPER_JOINTS)
PCA_LIMIT = 3.0  # standard deviations along a component
SURE = 0.08  # metres; a joint of this error goes half way to the subspace
LENGTH_ERROR = 0.025  # metres by which a bone differs from its expected length
SLIGHT = 2 * LENGTH_ERROR
SIZE_RANGE, SIZE_ERROR = (0.6, 1.25), 0.07  # of a person, against the average
TIGHTEST_ELBOW = math.radians(25)  # between the upper arm and the forearm
OUT_OF_REACH = math.radians(45)  # round the direction across the back, for an upper arm


@register_jitable
def body_axes(joints: np.ndarray) -> tuple[Vector, Vector, Vector]:
    """Unit vectors to the person's left, up their spine, and out of their chest."""
    neck = get(joints, s.NECK)
    up = unit(step(minus(neck, get(joints, s.LEFT_HIP)), minus(neck, get(joints, s.RIGHT_HIP)), 1.0))
    forward = unit(cross(minus(get(joints, s.LEFT_SHOULDER), get(joints, s.RIGHT_SHOULDER)), up))
    return cross(up, forward), up, forward


@register_jitable
def pose_vector(joints: np.ndarray, size: float) -> np.ndarray:
    """The upper body (POSE,) in its own axes, from the neck, at the average size."""
    axes, pose = body_axes(joints), np.empty(POSE)
    for i in range(POSE):
        pose[i] = dot(minus(get(joints, s.UPPER_JOINTS[i // 3]), get(joints, s.NECK)), axes[i % 3]) / size
    return pose


@numba.njit(cache=True, nogil=True)
def body_size(joints: np.ndarray, error: np.ndarray, lengths: np.ndarray) -> float:
    """A person's size against the average, whose bone to each joint from its parent is `lengths` (J,)."""
    total = weights = 1 / (SIZE_ERROR * SIZE_ERROR)
    for joint in s.UPPER_JOINTS:
        parent = s.PARENTS[joint]
        if parent >= 0:
            variance = (error[joint] * error[joint] + error[parent] * error[parent]) / 3
            weight = lengths[joint] / (variance + LENGTH_ERROR * LENGTH_ERROR)
            total += weight * norm(minus(get(joints, joint), get(joints, parent)))
            weights += weight * lengths[joint]
    return min(max(total / weights, SIZE_RANGE[0]), SIZE_RANGE[1])


@numba.njit(cache=True, nogil=True)
def project(
    joints: np.ndarray,
    error: np.ndarray,
    size: float,
    mean: np.ndarray,
    components: np.ndarray,
    deviations: np.ndarray,
) -> None:
    """Move toward the nearest pose that lies within PCA_LIMIT deviations along each component (C, POSE)."""
    axes, pose, move = body_axes(joints), pose_vector(joints, size), np.empty(POSE)
    for i in range(POSE):
        pose[i] -= mean[i]
        move[i] = -pose[i]
    for c in range(len(components)):
        amount, limit = 0.0, PCA_LIMIT * deviations[c]
        for i in range(POSE):
            amount += components[c, i] * pose[i]
        for i in range(POSE):
            move[i] += components[c, i] * min(max(amount, -limit), limit)
    for i in range(POSE):
        joint = s.UPPER_JOINTS[i // 3]
        variance = error[joint] * error[joint]
        put(
            joints,
            joint,
            step(get(joints, joint), axes[i % 3], move[i] * size * variance / (variance + SURE * SURE)),
        )


@numba.njit(cache=True, nogil=True)
def correct_lengths(joints: np.ndarray, error: np.ndarray, size: float, lengths: np.ndarray) -> None:
    """Stretch or shrink each bone of the arms toward its expected length; slight errors are left alone."""
    for joint in s.ARM_JOINTS:
        parent = s.PARENTS[joint]
        line = minus(get(joints, joint), get(joints, parent))
        excess = norm(line) - size * lengths[joint]
        # An uncertain bone is rightly short: its end is the mean of the positions where it could be.
        excess -= min(max(excess, -SLIGHT - error[joint] / 2), SLIGHT)
        outer, inner = error[joint] * error[joint], error[parent] * error[parent]
        put(joints, joint, step(get(joints, joint), unit(line), -excess * outer / (outer + inner)))
        if parent in (s.LEFT_ELBOW, s.RIGHT_ELBOW):
            put(joints, parent, step(get(joints, parent), unit(line), excess * inner / (outer + inner)))


@numba.njit(cache=True, nogil=True)
def correct_angles(joints: np.ndarray) -> None:
    """Swing an upper arm out from behind the back, and open an elbow that is folded too far."""
    left, _, forward = body_axes(joints)
    for joint in s.ARM_JOINTS:
        parent = s.PARENTS[joint]
        pivot = get(joints, parent)
        if joint in (s.LEFT_ELBOW, s.RIGHT_ELBOW):
            inward = -1.0 if joint == s.LEFT_ELBOW else 1.0
            barred, least = unit(step(minus((0.0, 0.0, 0.0), forward), left, inward)), OUT_OF_REACH
        else:
            barred, least = unit(minus(get(joints, s.PARENTS[parent]), pivot)), TIGHTEST_ELBOW
        line = minus(get(joints, joint), pivot)
        length, along = norm(line), dot(line, barred)
        if along > length * math.cos(least):
            rim = step(pivot, barred, length * math.cos(least))
            put(joints, joint, step(rim, unit(step(line, barred, -along)), length * math.sin(least)))
