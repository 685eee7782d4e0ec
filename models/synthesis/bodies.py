"""Skinned bodies, from the MakeHuman community's CC0 assets by way of Anny.

A body stands on y = 0 facing +z, with +x to its left. Its pose is each bone's rotation (19, 3, 3),
in those axes, from the rest pose.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numba
import numpy as np

from clavicle.core.skeleton import LOWER_BODY, PARTS

COUNT = 48  # the bodies that models learn from
HELD_OUT = range(COUNT, COUNT + 16)  # further shapes, drawn from the same distribution, for testing only
PELVIS, SPINE, CHEST, NECK, HEAD = range(5)
# Left, then right.
CLAVICLES, UPPER_ARMS, FOREARMS, HANDS = (5, 9), (6, 10), (7, 11), (8, 12)
THIGHS, SHINS, FEET = (13, 16), (14, 17), (15, 18)
SIDES = (1, -1)  # the sign of x
MIRRORED_BONES = [0, 1, 2, 3, 4, 9, 10, 11, 12, 5, 6, 7, 8, 16, 17, 18, 13, 14, 15]
ARM_BONES, LEG_BONES = [*UPPER_ARMS, *FOREARMS, *HANDS], [*THIGHS, *SHINS, *FEET]
BONE_COUNT = len(MIRRORED_BONES)
# The bones that start at each pair of the skeleton's joints.
BONES_AT = {
    "shoulder": UPPER_ARMS,
    "elbow": FOREARMS,
    "wrist": HANDS,
    "hip": THIGHS,
    "knee": SHINS,
    "ankle": FEET,
}
SHOULDER_RADIUS = 0.1  # metres round the joint that count as the shoulder part


@dataclass(frozen=True, eq=False)
class Bodies:
    """B adults who share one mesh and one skeleton; even indices are male."""

    vertices: np.ndarray  # (B, V, 3)
    normals: np.ndarray  # (B, V, 3)
    faces: np.ndarray  # (F, 3)
    face_parts: np.ndarray  # (F,) an index into PARTS, or LOWER_BODY
    joints: np.ndarray  # (B, 19, 3) where each bone starts
    head_centres: np.ndarray  # (B, 3)
    parents: np.ndarray  # (19,)
    skin_bones: np.ndarray  # (V, 4)
    skin_weights: np.ndarray  # (V, 4)


@cache
def load_bodies() -> Bodies:
    data = dict(np.load(Path(__file__).with_name("bodies.npz")))
    vertices, joints, head_centres = (
        _with_held_out(data[name]) for name in ("vertices", "joints", "head_centre")
    )
    faces, joints = data["faces"], joints.astype(float)
    a, b, c = (vertices[:, faces[:, corner]] for corner in range(3))
    normals = np.zeros_like(vertices)
    for body, face_normals in zip(normals, np.cross(b - a, c - a), strict=True):
        np.add.at(body, faces, face_normals[:, None])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    parts = _vertex_parts(
        vertices[:COUNT].mean(axis=0), joints[:COUNT].mean(axis=0), data["skin_bones"][:, 0]
    )
    face_parts = np.sort(parts[faces], axis=1)[:, 1]  # the majority, where there is one
    skin = data["skin_bones"], data["skin_weights"]
    return Bodies(vertices, normals, faces, face_parts, joints, head_centres, data["parents"], *skin)


def _with_held_out(shapes: np.ndarray) -> np.ndarray:
    """Append draws from a Gaussian over the bodies (COUNT, ...) of each sex. Every array gets the same."""
    rng, drawn = np.random.default_rng(0), []
    for body in HELD_OUT:
        peers = shapes[body % 2 :: 2]
        weights = rng.normal(0, len(peers) ** -0.5, len(peers))
        drawn.append(peers.mean(axis=0) + np.tensordot(weights, peers - peers.mean(axis=0), 1))
    return np.concatenate([shapes, drawn], dtype=shapes.dtype)


def _vertex_parts(vertices: np.ndarray, joints: np.ndarray, bones: np.ndarray) -> np.ndarray:
    parts = np.where(vertices[:, 1] > joints[PELVIS, 1] + 0.04, PARTS.index("torso"), LOWER_BODY)
    parts[np.isin(bones, (NECK, HEAD))] = PARTS.index("head")
    for name, upper_arm, forearm, hand in zip(("left", "right"), UPPER_ARMS, FOREARMS, HANDS, strict=True):
        parts[bones == upper_arm] = PARTS.index(f"{name}_upper_arm")
        parts[np.isin(bones, (forearm, hand))] = PARTS.index(f"{name}_forearm")
        shoulder = np.linalg.norm(vertices - joints[upper_arm], axis=1) < SHOULDER_RADIUS
        parts[shoulder] = PARTS.index(f"{name}_shoulder")
    return parts.astype(np.uint8)


@numba.njit(cache=True)
def bone_heads(rest: np.ndarray, parents: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """Where each bone starts (19, 3) in a pose, with the pelvis left where it rests."""
    posed = rest.copy()
    for bone in range(1, len(parents)):
        parent = parents[bone]
        for i in range(3):
            posed[bone, i] = posed[parent, i]
            for j in range(3):
                posed[bone, i] += rotations[parent, i, j] * (rest[bone, j] - rest[parent, j])
    return posed


@numba.njit(cache=True)
def skin(
    vertices: np.ndarray,
    bones: np.ndarray,
    weights: np.ndarray,
    rest: np.ndarray,
    posed: np.ndarray,
    rotations: np.ndarray,
) -> np.ndarray:
    """Linear blend skinning of rest vertices (V, 3)."""
    moved = np.zeros((len(vertices), 3))
    for v in range(len(vertices)):
        for k in range(bones.shape[1]):
            b, weight = bones[v, k], weights[v, k]
            if weight > 0:
                x, y, z = (
                    vertices[v, 0] - rest[b, 0],
                    vertices[v, 1] - rest[b, 1],
                    vertices[v, 2] - rest[b, 2],
                )
                for i in range(3):
                    turned = rotations[b, i, 0] * x + rotations[b, i, 1] * y + rotations[b, i, 2] * z
                    moved[v, i] += weight * (turned + posed[b, i])
    return moved
