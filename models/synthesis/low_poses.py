"""Procedural poses on and near the floor, as bone rotations (19, 3, 3) with gravity along −y."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from clavicle.models.synthesis import bodies as bones
from clavicle.models.synthesis.bodies import SIDES
from clavicle.models.synthesis.geometry import X, Y, Z, turn
from clavicle.models.synthesis.poses import Stance, bent_leg, pose_of, random_arms, random_stance

# Radians about the spine: on the back, on either side, and face down.
SUPINE, ON_THE_LEFT, ON_THE_RIGHT, PRONE = 0.0, math.pi / 2, -math.pi / 2, math.pi
# Metres, on an average adult.
UPPER_ARM, FOREARM, THIGH, SHIN = 0.29, 0.27, 0.42, 0.42
HALF_SHOULDERS, HALF_HIPS, HALF_TORSO, HALF_LIMB = 0.18, 0.1, 0.1, 0.06
UPPER_BONES = [bones.SPINE, bones.CHEST, bones.NECK, bones.HEAD, *bones.CLAVICLES, *bones.ARM_BONES]


def random_roll(rng: Generator) -> float:
    """How someone who lies down is turned about their spine."""
    usual = rng.choice([SUPINE, ON_THE_LEFT, ON_THE_RIGHT, PRONE], p=[0.42, 0.21, 0.21, 0.16])
    return usual + rng.normal(0, 0.3 if usual in (ON_THE_LEFT, ON_THE_RIGHT) else 0.13)


def lying_pose(rng: Generator, body: int, roll: float, backrest: float = 0.0) -> np.ndarray:
    """With the head toward −z, and the upper body raised by `backrest` radians."""
    lay = turn(X, -math.pi / 2) @ turn(Y, roll)
    sideways, curl = abs(math.sin(roll)), rng.random()
    lean = sideways * curl * 0.6 + rng.normal(0, 0.03)
    trunk = np.array([lean, rng.normal(0, 0.05 + 0.15 * sideways), rng.normal(0, 0.1 * (1 - sideways))])
    head = np.array([rng.uniform(0, 0.45) * max(math.cos(roll), sideways), rng.normal(0, 0.5)])
    arms, legs = random_arms(rng), np.empty((2, 2, 3))
    at_the_sides = rng.random() < 0.4 * (1 - sideways)
    chest = lay @ turn(Y, trunk[1]) @ turn(X, lean)
    for which, side in enumerate(SIDES):
        lift = side * lay[1, 0]  # how far above the spine this side lies, from −1 to 1
        if at_the_sides:
            arms[which] = rng.normal([(0.2 * side, -1, 0), (0.05 * side, -1, 0.1)], 0.12)
        height = HALF_TORSO + HALF_SHOULDERS * (lift + 0.8 * sideways)
        arms[which] = _rest_limb(arms[which], chest, height, (UPPER_ARM, FOREARM), rng.random() < 0.65)

        bend = sideways * (0.15 + curl) + (rng.random() < 0.2) * rng.uniform(0.2, 0.8) * (1 - sideways)
        hip = lean * 0.4 + 1.3 * bend * rng.uniform(0.6, 1.2)
        knee = 1.9 * bend * rng.uniform(0.5, 1.1) + 0.05
        leg = bent_leg(side, hip, abs(rng.normal(0.04, 0.15)) * (1 - sideways), knee)
        height = HALF_TORSO + HALF_HIPS * (lift + 0.7 * sideways)
        knee_up = math.cos(roll) > 0.8 and rng.random() < 0.6
        legs[which] = _rest_limb(leg, lay, height, (THIGH, SHIN), not knee_up)
    pose = lay @ pose_of(Stance(trunk, head, arms, legs), body)
    pose[UPPER_BONES] = turn(X, backrest) @ pose[UPPER_BONES]
    pose[bones.PELVIS] = turn(X, backrest / 2) @ pose[bones.PELVIS]
    return pose


def _rest_limb(
    directions: np.ndarray, axes: np.ndarray, height: float, lengths: tuple[float, float], limp: bool
) -> np.ndarray:
    """Keep two bones (2, 3), which start at a height, above the ground. Limp ones come down to it."""
    rested = directions @ axes.T
    for bone, length in zip(rested, lengths, strict=True):
        bone /= np.linalg.norm(bone)
        to_the_ground = min(max((HALF_LIMB - height) / length, -0.8), 0.3)
        bone[1] = to_the_ground if limp else max(bone[1], to_the_ground)
        bone[::2] *= math.sqrt(1 - bone[1] ** 2) / (math.hypot(*bone[::2]) + 1e-6)
        height += bone[1] * length
    return rested @ axes


def crouching_pose(rng: Generator, body: int) -> np.ndarray:
    """Kneeling, on all fours, squatting or sitting on the floor."""
    stance, kind = random_stance(rng), rng.integers(4)
    lean, arms = rng.uniform(0, 0.7), stance.arms
    abduction = rng.uniform(0, 0.25, 2)
    if kind == 0:  # kneeling, upright or back on the heels, perhaps on one knee
        hip = np.full(2, rng.uniform(0, 1.1))
        knee = hip + 1.6
        if hip[0] < 0.4 and rng.random() < 0.5:
            hip[rng.integers(2)] = 1.5
    elif kind == 1:  # on all fours
        hip, lean = rng.normal(0.15, 0.25, 2), rng.uniform(1.3, 1.6)
        knee = hip + 1.6
        arms = rng.normal([[(0.15 * side, -0.15, 1)] * 2 for side in SIDES], 0.18)
    elif kind == 2:  # squatting
        hip = rng.uniform(1.2, 1.9) + rng.normal(0, 0.1, 2)
        knee, lean = hip + rng.uniform(0.3, 0.6), rng.uniform(0.3, 1.0)
    else:  # sitting, with the legs out or drawn up
        raised = rng.uniform(0, 0.9, 2) * (rng.random(2) < 0.6)
        hip, knee, lean = 1.55 + raised, 2.1 * raised + 0.05, rng.normal(0, 0.35)
    legs = np.array([bent_leg(*angles) for angles in zip(SIDES, hip, abduction, knee, strict=True)])
    if kind != 1:
        return pose_of(replace(stance, trunk=np.array([lean, *stance.trunk[1:]]), legs=legs), body)
    # The whole body tips forward, so the legs are given in its tipped axes.
    head = stance.head - (0.7, 0)
    tipped = Stance(stance.trunk * (0, 1, 1), head, arms, legs @ turn(X, lean))
    return turn(X, lean) @ pose_of(tipped, body)


def falling_pose(rng: Generator, body: int) -> np.ndarray:
    """Part of the way down, in any direction."""
    stance, buckle = random_stance(rng), rng.uniform(0, 1.2)
    angles = rng.uniform((-0.2, 0, 0), (0.3 + buckle, 0.3, 0.3 + 1.5 * buckle), (2, 3))
    legs = np.array([bent_leg(side, *each) for side, each in zip(SIDES, angles, strict=True)])
    way = turn(Y, rng.uniform(0, math.tau))
    return way @ turn(Z, rng.uniform(0.3, 1.55)) @ way.T @ pose_of(replace(stance, legs=legs), body)
