"""How well a fit is borne out, as the features from which the blend learns how far to trust it.

Each record holds float32 alone. It starts with three axes, and each joint's shift from step 2 to the fit
along them in metres. The other fields are of about unit size.
"""

import math
from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core import skeleton as s
from clavicle.core.arms import modes as m
from clavicle.core.arms.ransac import ARM_THICKNESS, ELBOW, FOREARM, SHOULDER, UPPER_ARM, WRIST
from clavicle.core.frame import DepthImage
from clavicle.core.vectors import Vector, behind, cross, dot, get, minus, norm, put, reading_at, step, unit

TORSO_JOINTS = s.joints_of("head", "shoulder", "hip")
TORSO_MODES = np.array([m.HEAD, m.LEFT_SHOULDER, m.RIGHT_SHOULDER, m.TORSO, m.TORSO])  # that move them
TORSO_LOG_ERROR, TORSO_VISIBLE = 3, 4  # a torso joint's columns, after its offset from the neck
TORSO_FEATURES = np.dtype(
    [
        ("axes", "f4", (3, 3)),
        ("shifts", "f4", (len(TORSO_JOINTS), 3)),
        ("joints", "f4", (len(TORSO_JOINTS), 5)),
        ("responses", "f4", m.MODES),
        ("distance", "f4"),
    ]
)

# A bone's profile has bins from the elbow outward, from FIRST_BIN and BIN bone lengths apart.
BINS, FIRST_BIN, BIN = (8, 15), -0.3, 1 / 6
OWN_MAP, OTHER_MAPS, ASIDE, AWAY, HIDDEN, FREE_SPACE = range(6)  # what a bin holds
LOG_ERROR, VISIBLE, MOVED = range(3)  # an arm joint's columns
ARM_FEATURES = np.dtype(
    [
        ("axes", "f4", (3, 3)),
        ("shifts", "f4", (2, 3)),  # of the elbow and the wrist
        ("vectors", "f4", (3, 3)),  # the shoulder's shift, the upper arm, and the line of sight
        ("joints", "f4", (3, 3)),
        ("gain", "f4"),
        ("distance", "f4"),
        ("forearm_length", "f4"),
        ("profile", "f4", (sum(BINS), 6)),
    ]
)

TUBE = 0.08  # metres round a bone, within which pixels enter its profile
PIXEL_WEIGHT = 0.15
# The usual sizes by which features are divided, in metres.
USUAL_ERROR, USUAL_SHIFT, USUAL_BONE, USUAL_GAP, USUAL_DISTANCE, FARTHEST = 0.05, 0.1, 0.25, 0.15, 3.0, 8.0
USUAL_RESPONSE, USUAL_GAIN = 25.0, 15.0  # in pixels of probability 1


class Arm(NamedTuple):
    """Step 2's estimate of a shoulder, an elbow and a wrist."""

    side: int  # 0 for left, 1 for right
    xyz: np.ndarray  # (3, 3)
    error: np.ndarray  # (3,)
    visible: np.ndarray  # (3,)


@register_jitable
def _in_axes(axes: np.ndarray, vector: Vector, unit_length: float) -> Vector:
    along = dot(vector, get(axes, 0)), dot(vector, get(axes, 1)), dot(vector, get(axes, 2))
    return step((0.0, 0.0, 0.0), along, 1 / unit_length)


@numba.njit(cache=True, nogil=True)
def describe_torso(
    modes: m.Modes, joints: np.ndarray, error: np.ndarray, visible: np.ndarray, out: np.record
) -> None:
    """Fill in TORSO_FEATURES from one person's modes, in axes that look along the ray to the neck."""
    neck = get(joints, s.NECK)
    ray = unit(neck)
    right = unit(cross((0.0, 1.0, 0.0), ray))
    for row, axis in enumerate((right, cross(ray, right), ray)):
        put(out.axes, row, axis)
    for row, joint in enumerate(TORSO_JOINTS):
        put(out.shifts, row, _in_axes(out.axes, get(modes.shift, TORSO_MODES[row]), 1.0))
        put(out.joints, row, _in_axes(out.axes, minus(get(joints, joint), neck), USUAL_BONE))
        out.joints[row, TORSO_LOG_ERROR] = math.log(error[joint] / USUAL_ERROR)
        out.joints[row, TORSO_VISIBLE] = visible[joint]
    for mode in range(m.MODES):
        out.responses[mode] = math.sqrt(modes.response[mode] / USUAL_RESPONSE)
    out.distance = min(neck[2], FARTHEST) / USUAL_DISTANCE


@numba.njit(cache=True, nogil=True, error_model="numpy")
def describe_arm(
    points: np.ndarray,
    maps: np.ndarray,
    image: DepthImage,
    prior: Arm,
    fit: np.ndarray,
    gain: float,
    out: np.record,
) -> None:
    """Fill in ARM_FEATURES, zero on entry, for a `fit` (3, 3), in axes that follow its forearm.

    A right arm reads as a mirrored left one. `gain` is the fit's score less that of the `prior`.
    """
    shoulder, elbow, wrist = get(fit, SHOULDER), get(fit, ELBOW), get(fit, WRIST)
    ray, mirror = unit(elbow), 1.0 - 2 * prior.side
    for bone, line in enumerate((minus(shoulder, elbow), minus(wrist, elbow))):
        along = unit(line)
        aside = unit(cross(along, ray))
        axes = along, step((0.0, 0.0, 0.0), aside, mirror), cross(aside, along)
        bins = out.profile[BINS[0] * bone :][: BINS[bone]]
        _bin_pixels(points, maps, (UPPER_ARM, FOREARM)[bone] + prior.side, (elbow, line), axes, bins)
        _bin_depth(image, elbow, line, bins)
    for row, axis in enumerate(axes):
        put(out.axes, row, axis)

    for joint in range(3):
        shift, error = minus(get(fit, joint), get(prior.xyz, joint)), prior.error[joint]
        if joint == SHOULDER:
            put(out.vectors, 0, _in_axes(out.axes, shift, USUAL_SHIFT))
        else:
            put(out.shifts, joint - ELBOW, _in_axes(out.axes, shift, 1.0))
        out.joints[joint, LOG_ERROR], out.joints[joint, VISIBLE] = (
            math.log(error / USUAL_ERROR),
            prior.visible[joint],
        )
        out.joints[joint, MOVED] = math.log(1 + norm(shift) / error)
    put(out.vectors, 1, _in_axes(out.axes, minus(shoulder, elbow), USUAL_BONE))
    put(out.vectors, 2, _in_axes(out.axes, ray, 1.0))
    out.gain, out.distance = math.tanh(gain / USUAL_GAIN), min(elbow[2], FARTHEST) / USUAL_DISTANCE
    out.forearm_length = (norm(minus(wrist, elbow)) - USUAL_BONE) / USUAL_SHIFT


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _bin_pixels(
    points: np.ndarray,
    maps: np.ndarray,
    part: int,
    bone: tuple[Vector, Vector],
    axes: tuple[Vector, ...],
    bins: np.ndarray,
) -> None:
    """Share the pixels near a bone, given as its elbow and its line, between its bins."""
    (elbow, line), (along, aside, away) = bone, axes
    ray, length = unit(elbow), norm(line)
    for i in range(len(points)):
        offset = minus(step(get(points, i), ray, ARM_THICKNESS), elbow)
        x, y = dot(offset, aside) / TUBE, dot(offset, away) / TUBE
        if x * x + y * y >= 1:
            continue
        position = (dot(offset, along) / length - FIRST_BIN) / BIN
        if not 0 <= position < len(bins) - 1:
            continue
        others = -maps[i, part]
        for other in range(maps.shape[1]):
            others += maps[i, other]
        for b in range(int(position), int(position) + 2):
            weight = PIXEL_WEIGHT * (1 - abs(position - b)) * min(1.0, 2 * (1 - x * x - y * y))
            own = weight * maps[i, part]
            bins[b, OWN_MAP] += own
            bins[b, OTHER_MAPS] += weight * others
            bins[b, ASIDE] += 3 * own * x
            bins[b, AWAY] += 3 * own * y


@register_jitable
def _bin_depth(image: DepthImage, elbow: Vector, line: Vector, bins: np.ndarray) -> None:
    """What the camera sees where the bone should be."""
    for b in range(len(bins)):
        x, y, z = behind(step(elbow, line, FIRST_BIN + b * BIN), -ARM_THICKNESS)
        beyond = (reading_at(image, x, y, z) - z) / USUAL_GAP
        bins[b, HIDDEN], bins[b, FREE_SPACE] = min(max(-beyond, 0.0), 1.0), min(max(beyond, 0.0), 1.0)
