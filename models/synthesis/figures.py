"""Dressed people: a `Figure` is how someone looks, and an `Actor` is that figure posed in the world."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from clavicle.core.skeleton import HEAD, LOWER_BODY, NECK, NO_PART, PARTS, SHOULDERS, J, joints_of
from clavicle.models.synthesis import bodies as bones
from clavicle.models.synthesis.bodies import bone_heads, load_bodies, skin
from clavicle.models.synthesis.geometry import LEVEL, X, turn
from clavicle.models.synthesis.shapes import BALL, BOX, TUBE, Prop, Shape

HEAD_PART, TORSO_PART = PARTS.index("head"), PARTS.index("torso")
LOOSENESS = np.ones(bones.BONE_COUNT)  # how much cloth stands off each bone
LOOSENESS[[*bones.UPPER_ARMS, *bones.FOREARMS]] = 0.6
LOOSENESS[[bones.HEAD, *bones.HANDS, *bones.FEET]] = 0.15
JOINTS_AT_BONES, BONES_AT_JOINTS = joints_of(*bones.BONES_AT), np.ravel([*bones.BONES_AT.values()])
# A child's head, arms and legs against its trunk, compared with an adult's, at these heights in metres.
CHILD_HEIGHTS = (0.85, 1.3, 1.6)
CHILD_HEAD, CHILD_ARMS, CHILD_LEGS = (1.4, 1.2, 1.0), (0.9, 0.97, 1.0), (0.8, 0.95, 1.0)


@dataclass(frozen=True, eq=False)
class Figure:
    body: int
    vertices: np.ndarray  # (V, 3) dressed, at rest
    accessories: list[tuple[int, Shape]]  # each moves with a bone, and is given in the rest pose
    proportions: np.ndarray = field(default_factory=lambda: np.ones(bones.BONE_COUNT))  # each bone's scale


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


def proportioned(figure: Figure, head: float, arms: float, legs: float, size: float = 1.0) -> Figure:
    """The figure with these parts scaled against its trunk, and all of it by `size`."""
    proportions = np.ones(bones.BONE_COUNT)
    proportions[bones.HEAD], proportions[bones.ARM_BONES], proportions[bones.LEG_BONES] = head, arms, legs
    return replace(figure, proportions=size * proportions)


def as_child(figure: Figure, height: float) -> Figure:
    """The figure at a height in metres, with the large head and short limbs that go with it."""
    ratios = (float(np.interp(height, CHILD_HEIGHTS, each)) for each in (CHILD_HEAD, CHILD_ARMS, CHILD_LEGS))
    figure = proportioned(figure, *ratios)
    upright = stage(figure, np.tile(LEVEL, (bones.BONE_COUNT, 1, 1)), LEVEL, np.zeros(3), 1)
    return replace(figure, proportions=figure.proportions * height / upright.vertices[:, 1].max())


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
    if rng.random() < 0.07:  # a gown, from the chest to the shins
        size = np.array([rng.uniform(0.2, 0.27), rng.uniform(0.3, 0.4), rng.uniform(0.15, 0.2)])
        wear(bones.PELVIS, LOWER_BODY, TUBE, rest[bones.PELVIS], (0, 0.08 - size[1], 0.02), size)
        wear(bones.SPINE, TORSO_PART, BALL, rest[bones.SPINE], (0, 0, 0.03), size * (0.95, 1.1, 0.95))
    if rng.random() < 0.05:  # a shawl
        size = np.array([rng.uniform(0.25, 0.32), rng.uniform(0.2, 0.32), rng.uniform(0.14, 0.18)])
        wear(bones.CHEST, TORSO_PART, BALL, neck, (0, 0.12 - size[1], 0), size)
    if rng.random() < 0.1:  # a backpack
        size = np.array([0.16, 0.23, 0.11]) * rng.uniform(0.8, 1.3, 3)
        wear(bones.CHEST, TORSO_PART, BALL, neck, (0, rng.uniform(-0.3, -0.18), -0.18), size)
    if rng.random() < 0.04:  # a bag at the hip
        offset = rng.choice(bones.SIDES) * 0.24, rng.uniform(-0.1, 0.15), rng.normal(0, 0.06)
        wear(bones.PELVIS, NO_PART, BOX, rest[bones.PELVIS], offset, (0.05, 0.14, rng.uniform(0.1, 0.2)))
    if rng.random() < 0.2:  # something in the hand
        hand = bones.HANDS[rng.integers(2)]
        centre, size = rest[hand] + rng.normal(0, 0.06, 3), rng.uniform(0.015, 0.14, 3)
        worn.append((hand, Shape(int(rng.integers(3)), centre, size, turn(X, rng.normal()), NO_PART)))
    return worn


def stage(
    figure: Figure, pose: np.ndarray, facing: np.ndarray, origin: np.ndarray, id: int, lying: bool = False
) -> Actor:
    """Pose a figure with its lowest point level with `origin` and its pelvis above it.

    Parameters
    ----------
    pose : (19, 3, 3)
        Bone rotations.
    facing : (3, 3)
        A rotation about the vertical.
    lying : bool
        The lowest point of the torso counts, so a limb may press into what is under it.
    """
    bodies = load_bodies()
    rest, pose = bodies.joints[figure.body], pose * figure.proportions[:, None, None]
    heads = bone_heads(rest, bodies.parents, pose)
    vertices = skin(figure.vertices, bodies.skin_bones, bodies.skin_weights, rest, heads, pose)

    def carried(bone: int, point: np.ndarray) -> np.ndarray:
        return pose[bone] @ (point - rest[bone]) + heads[bone]

    joints = np.empty((J, 3))
    joints[JOINTS_AT_BONES] = heads[BONES_AT_JOINTS]
    joints[HEAD] = carried(bones.HEAD, bodies.head_centres[figure.body])
    joints[NECK] = joints[SHOULDERS].mean(axis=0)
    support = vertices[bodies.skin_bones[:, 0] <= bones.CHEST] if lying else vertices
    origin = origin - facing @ (heads[bones.PELVIS, 0], support[:, 1].min(), heads[bones.PELVIS, 2])
    worn = [
        shape._replace(centre=carried(bone, np.asarray(shape.centre)), tilt=pose[bone] @ shape.tilt)
        for bone, shape in figure.accessories
        if not lying or shape.part == HEAD_PART  # clothes fall flat
    ]
    return Actor(id, vertices @ facing.T + origin, joints @ facing.T + origin, Prop(worn, facing, origin))
