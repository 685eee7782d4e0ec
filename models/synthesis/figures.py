"""Dressed people: a `Figure` is how someone looks, and an `Actor` is that figure posed in the world."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from clavicle.core.skeleton import LOWER_BODY, NO_PART, PARTS
from clavicle.models.synthesis import bodies as bones
from clavicle.models.synthesis.bodies import bone_heads, load_bodies, skin
from clavicle.models.synthesis.geometry import X, turn
from clavicle.models.synthesis.shapes import BALL, TUBE, Prop, Shape

HEAD_PART, TORSO_PART = PARTS.index("head"), PARTS.index("torso")
LOOSENESS = np.ones(19)  # how much cloth stands off each bone
LOOSENESS[[*bones.UPPER_ARMS, *bones.FOREARMS]] = 0.6
LOOSENESS[[bones.HEAD, *bones.HANDS, *bones.FEET]] = 0.15


@dataclass(frozen=True, eq=False)
class Figure:
    body: int
    vertices: np.ndarray  # (V, 3) dressed, at rest
    accessories: list[tuple[int, Shape]]  # each moves with a bone, and is given in the rest pose


@dataclass(frozen=True, eq=False)
class Actor:
    """Everything is in the world's frame."""

    id: int  # 1 to 255
    vertices: np.ndarray  # (V, 3)
    joints: np.ndarray  # (14, 3) in the order of skeleton.JOINTS
    worn: Prop


def dress(rng: Generator, body: int) -> Figure:
    """Put folded cloth of random looseness on a body, and perhaps hair, a gown, a bag or a tool."""
    bodies = load_bodies()
    vertices = bodies.vertices[body]
    folds = np.sin(vertices @ rng.normal(0, 14, (3, 4)).astype(np.float32)) @ np.full(4, 0.25, np.float32)
    slack = rng.uniform(0.005, 0.05) if rng.random() < 0.7 else rng.uniform(0, 0.015)
    by_bone = LOOSENESS * slack * rng.uniform(0.6, 1.4, len(LOOSENESS))
    cloth = np.einsum("vk,vk->v", by_bone[bodies.skin_bones], bodies.skin_weights) * (1 + folds)
    return Figure(body, vertices + bodies.normals[body] * cloth[:, None], _accessories(rng, body))


def _accessories(rng: Generator, body: int) -> list[tuple[int, Shape]]:
    rest, head = load_bodies().joints[body], load_bodies().head_centres[body]
    neck = (rest[bones.UPPER_ARMS[0]] + rest[bones.UPPER_ARMS[1]]) / 2
    worn = []

    def wear(bone: int, part: int, kind: int, anchor: np.ndarray, offset: tuple, size: object) -> None:
        worn.append((bone, Shape(kind, anchor + offset, np.asarray(size, float), part=part)))

    if rng.random() < 0.6:  # hair or a cap
        long = rng.uniform(0, 0.08) * (rng.random() < 0.35)
        size = np.array([0.09, 0.1 + long, 0.1]) + rng.uniform(0, 0.025)
        wear(bones.HEAD, HEAD_PART, BALL, head, (0, 0.03 - long, -0.025), size)
    if rng.random() < 0.35:  # a coat or skirt
        drop = rng.uniform(0, 0.3)
        size = np.array([rng.uniform(0.17, 0.23), 0.17 + drop, rng.uniform(0.12, 0.17)])
        wear(bones.PELVIS, LOWER_BODY, TUBE, rest[bones.PELVIS], (0, 0.08 - drop, 0.01), size)
    if rng.random() < 0.15:  # a collar or scarf
        wear(bones.CHEST, TORSO_PART, BALL, neck, (0, 0.06, -0.04), rng.uniform(0.07, 0.13, 3))
    if rng.random() < 0.06:  # a hood, with a loose gown or blanket over the shoulders
        size = np.array([0.11, 0.17, 0.12]) + rng.uniform(0, 0.03)
        wear(bones.HEAD, HEAD_PART, BALL, head, (0, -0.04, -0.02), size)
        size = np.array([rng.uniform(0.25, 0.32), 0.52, rng.uniform(0.15, 0.2)])
        wear(bones.CHEST, TORSO_PART, BALL, neck, (0, -0.36, -0.02), size)
    if rng.random() < 0.08:  # a backpack
        wear(bones.CHEST, TORSO_PART, BALL, neck, (0, -0.22, -0.18), (0.17, 0.25, 0.12))
    if rng.random() < 0.2:  # something in the hand
        hand = bones.HANDS[rng.integers(2)]
        centre, size = rest[hand] + rng.normal(0, 0.06, 3), rng.uniform(0.015, 0.14, 3)
        worn.append((hand, Shape(int(rng.integers(3)), centre, size, turn(X, rng.normal()), NO_PART)))
    return worn


def stage(figure: Figure, pose: np.ndarray, facing: np.ndarray, origin: np.ndarray, id: int) -> Actor:
    """Pose a figure with its lowest point level with `origin` and its pelvis above it.

    Parameters
    ----------
    pose : (19, 3, 3)
        Bone rotations.
    facing : (3, 3)
        From the body's axes to the world's; a multiple of a rotation also scales the person.
    """
    bodies = load_bodies()
    rest = bodies.joints[figure.body]
    heads = bone_heads(rest, bodies.parents, pose)
    vertices = skin(figure.vertices, bodies.skin_bones, bodies.skin_weights, rest, heads, pose)

    def carried(bone: int, point: np.ndarray) -> np.ndarray:
        return pose[bone] @ (point - rest[bone]) + heads[bone]

    limbs = heads[bones.LIMB_BONES]
    head = carried(bones.HEAD, bodies.head_centres[figure.body])
    joints = np.vstack([head, (limbs[0] + limbs[1]) / 2, limbs])
    origin = origin - facing @ (heads[bones.PELVIS, 0], vertices[:, 1].min(), heads[bones.PELVIS, 2])
    worn = [
        shape._replace(centre=carried(bone, np.asarray(shape.centre)), tilt=pose[bone] @ shape.tilt)
        for bone, shape in figure.accessories
    ]
    return Actor(id, vertices @ facing.T + origin, joints @ facing.T + origin, Prop(worn, facing, origin))
