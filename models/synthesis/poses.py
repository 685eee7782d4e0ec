"""Procedural poses. A `Stance` is a few angles and directions, so two of them can be blended."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from clavicle.models.synthesis import bodies as bones
from clavicle.models.synthesis.bodies import SIDES, load_bodies
from clavicle.models.synthesis.geometry import LEVEL, X, Y, Z, swing, turn, unit

# "lying" is on a bed, a table or a sofa. "crouching" is any other way to be low: kneeling, crawling or
# sitting on the floor.
Posture = Literal["standing", "sitting", "lying", "fallen", "falling", "crouching"]

# Ways to hold the left arm: the upper arm's direction and its scatter, the direction that the forearm
# bends toward and its scatter, and the range of the elbow's bend in degrees.
ARM_STYLES = {
    "resting": ((0.15, -1, -0.03), 0.1, (0, 0, 1), 0.25, (3, 40)),
    "working": ((0.25, -1, 0.35), 0.25, (-0.5, 0.3, 1), 0.35, (40, 140)),
    "anywhere": ((0.6, -0.15, 0.45), 0.6, (-0.3, 0.8, 0.6), 0.6, (0, 135)),
    "folded": ((0.05, -1, 0.45), 0.1, (-1, 0.1, 0.35), 0.15, (85, 120)),
    "on the hip": ((0.55, -1, -0.35), 0.15, (-1, 0, 0.5), 0.25, (40, 100)),
}
ARM_SHARES = np.cumsum([0.29, 0.32, 0.31, 0.04, 0.04])
TRUNK_SHARES = ((bones.PELVIS, 0.4), (bones.SPINE, 0.7), (bones.CHEST, 1.0), (bones.NECK, 1.1))


@dataclass(frozen=True, eq=False)
class Stance:
    """Angles in radians and directions, left then right. Directions need not be unit vectors."""

    trunk: np.ndarray  # (3,) lean forward, twist to the left, tilt to the right
    head: np.ndarray  # (2,) nod and turn, from the chest
    arms: np.ndarray  # (2, 2, 3) upper arm and forearm, in the chest's axes
    legs: np.ndarray  # (2, 2, 3) thigh and shin, in the body's axes


def random_stance(rng: Generator, sitting: bool = False) -> Stance:
    lean = rng.normal(0.02, 0.22) if sitting else abs(rng.normal(0, 0.5 if rng.random() < 0.3 else 0.08))
    trunk = np.array([lean, rng.normal(0, 0.15), rng.normal(0, 0.06)])
    head = np.array([rng.normal(0.15, 0.25), rng.normal(0, 0.4)])
    return Stance(trunk, head, random_arms(rng), _random_legs(rng, sitting))


def random_arms(rng: Generator) -> np.ndarray:
    left = _random_arm(rng)
    right = _random_arm(rng) if rng.random() < 0.7 else left
    return np.array([left, right * (-1, 1, 1)])


def _random_arm(rng: Generator) -> np.ndarray:
    """Directions (2, 3) of a left upper arm and forearm that stay out of the chest."""
    while True:
        style = list(ARM_STYLES)[min(int(ARM_SHARES.searchsorted(rng.random())), len(ARM_STYLES) - 1)]
        upper_mean, upper_scatter, toward_mean, toward_scatter, bends = ARM_STYLES[style]
        x, y, z = rng.normal(size=3) * upper_scatter + upper_mean
        upper = unit((abs(x + 0.1) - 0.1 * (style != "resting"), y, max(z, -0.5)))
        toward = rng.normal(size=3) * toward_scatter + toward_mean
        bend = math.radians(rng.uniform(*bends))
        fore = math.cos(bend) * upper + math.sin(bend) * unit(toward - (toward @ upper) * upper)
        along = (0.29 * upper + length * fore for length in (0.15, 0.3))
        if not any(((x + 0.18) / 0.17) ** 2 + (z / 0.14) ** 2 < 1 and y < 0.25 for x, y, z in along):
            return np.array([upper, fore])


def _random_legs(rng: Generator, sitting: bool) -> np.ndarray:
    stride = rng.normal(0, 0.2)
    crouch = rng.uniform(0.3, 2) if rng.random() < 0.05 else 0
    legs = []
    for side in SIDES:
        if sitting:
            thigh = side * rng.uniform(-0.1, 0.4), rng.normal(-0.1, 0.15), 1.0
            shin = rng.normal(0, 0.1), -1, rng.normal(0, 0.4)
        else:
            thigh = side * rng.uniform(0, 0.12), -1, side * stride + crouch
            shin = rng.normal(0, 0.03), -1, side * stride - abs(rng.normal(0.08, 0.1)) - 0.4 * crouch
        legs.append((thigh, shin))
    directions = np.array(legs)
    if not sitting and rng.random() < 0.05:  # a kick, or a foot on a step
        which = rng.integers(2)
        hip, abduction, knee = rng.uniform((-0.6, 0, 0), (1.9, 1, 1.8))
        directions[which] = bent_leg(SIDES[which], hip, abduction, knee)
    return directions


def bent_leg(side: int, hip: float, abduction: float, knee: float) -> np.ndarray:
    """Directions (2, 3) of a thigh and shin, from the hip's flexion and abduction and the knee's flexion."""
    flexed = [(0, -math.cos(angle), math.sin(angle)) for angle in (hip, hip - knee)]
    return flexed @ turn(Z, side * abduction).T


def pose_of(stance: Stance, body: int) -> np.ndarray:
    """Bone rotations (19, 3, 3) that put a body in a stance."""
    pose = np.empty((bones.BONE_COUNT, 3, 3))
    lean, twist, tilt = stance.trunk
    for bone, share in TRUNK_SHARES:
        pose[bone] = turn(Y, twist * share) @ turn(X, lean * share) @ turn(Z, tilt * share)
    pose[bones.HEAD] = pose[bones.CHEST] @ turn(Y, stance.head[1]) @ turn(X, stance.head[0])
    for thigh, leg in zip(bones.THIGHS, stance.legs, strict=True):
        _aim_limb(pose, body, thigh, LEVEL, leg)
    aim_arms(pose, body, stance.arms)
    return pose


def aim_arms(pose: np.ndarray, body: int, arms: np.ndarray) -> None:
    """Change a pose's arms to directions (2, 2, 3) in its chest's axes."""
    chest = pose[bones.CHEST]
    for side, clavicle, upper_arm, arm in zip(SIDES, bones.CLAVICLES, bones.UPPER_ARMS, arms, strict=True):
        pose[clavicle] = chest @ turn(Z, side * 0.35 * max(0, unit(arm[0])[1] + 0.2))
        _aim_limb(pose, body, upper_arm, chest, arm)


def _aim_limb(pose: np.ndarray, body: int, first: int, axes: np.ndarray, directions: np.ndarray) -> None:
    """Point two bones in a row; the hand or foot follows the second."""
    rest = load_bodies().joints[body]
    for bone, direction in enumerate(directions, first):
        pose[bone] = pose[bone + 1] = axes @ swing(unit(rest[bone + 1] - rest[bone]), unit(direction))
