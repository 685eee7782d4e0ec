"""Part types, from clustering where each part lies relative to its parent."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import kmeans, vq

from clavicle.core.structures import Pairwise, displacement, weight_limits
from clavicle.core.templates.grid import PITCH, SIDE, Appearance
from clavicle.core.templates.model import Templates, reach_of
from clavicle.models.training.templates.windows import Positive

PARENTS = np.array([-1, 0, 0, 1, 2, 1, 2, 5, 6])  # head, then both shoulders, hips, elbows and wrists
SHOULDERS = [1, 2]
TYPES = 6
# How much the line between the shoulders counts in each part's types: it tells front from back.
FACING = np.array([1.0, 0.7, 0.7, 0.7, 0.7, 0.3, 0.3, 0.0, 0.0])
CLUSTERINGS = {"2d": slice(1, 3), "3d": slice(3, 6)}  # of a displacement
FIRST_SPRING = 2.0  # for each m², or each metre of length
COOCCURRENCE = 0.02  # the first pairwise biases, for each unit of log frequency


def displacements(window: Positive, parents: np.ndarray) -> np.ndarray:
    """Each labelled part's `displacement` (P, 6) from a parent, on the surface that the camera sees."""
    known = np.isfinite(window.places[:, :1])
    xyz = np.where(known, window.grid.points(np.rint(np.nan_to_num(window.places)).astype(int)), np.nan)
    return displacement(window.places - window.places[parents], xyz - xyz[parents], PITCH)


def assign_types(windows: list[Positive], clustering: str, rng: Generator) -> list[Positive]:
    """Cluster each part by k-means. The head has no parent, so it is placed against the shoulders."""
    axes = CLUSTERINGS[clustering]
    moved = np.array([displacements(window, PARENTS)[:, axes] for window in windows])
    moved[:, 0] = moved[:, SHOULDERS].mean(axis=1)
    across = moved[:, SHOULDERS[0]] - moved[:, SHOULDERS[1]]
    assigned = np.full(moved.shape[:2], -1)
    for part, facing in enumerate(FACING):
        points = np.hstack([moved[:, part], facing * np.nan_to_num(across)])
        if (known := np.isfinite(points).all(axis=1)).any():
            centres, _ = kmeans(points[known], min(TYPES, known.sum()), iter=5, rng=rng)
            assigned[known, part] = vq(points[known], centres)[0]
    return [replace(window, types=row) for window, row in zip(windows, assigned, strict=True)]


def first_model(
    appearance: Appearance, kind: str, parents: np.ndarray, anchors: np.ndarray, bias: np.ndarray
) -> Templates:
    """Blank filters and weak springs, on anchors (P, T, 6) and with pairwise biases (P, T, T)."""
    shape = anchors.shape[:2]
    limits = weight_limits(kind, FIRST_SPRING)
    springs = np.tile(np.where(np.isfinite(limits), limits, 0), (*shape, 1, 1))
    filters = np.zeros((*shape, SIDE, SIDE, appearance.channels), np.float32)
    pairwise = Pairwise(kind, parents, anchors, springs, bias, reach_of(kind))
    return Templates(appearance, filters, np.zeros(shape, np.float32), pairwise)


def first_pose_model(windows: list[Positive], appearance: Appearance, kind: str) -> Templates:
    """Anchor each type at its usual displacement, and favour the pairs of types that occur together."""
    moved = np.array([displacements(window, PARENTS) for window in windows])
    assigned = np.array([window.types for window in windows])
    members = assigned[..., None] == np.arange(TYPES)
    anchors = np.zeros((len(PARENTS), TYPES, 6))
    for part, index in np.argwhere(members.any(axis=0)):
        if part:  # medians, since a hidden joint's surface may be far from the joint
            anchors[part, index] = np.median(moved[members[:, part, index], part], axis=0)
    together = np.einsum("npt,nps->pts", members, members[:, PARENTS], dtype=float) + 0.1
    bias = COOCCURRENCE * np.log(together / together.sum(axis=1, keepdims=True) * TYPES)
    return first_model(appearance, kind, PARENTS, anchors, bias)
