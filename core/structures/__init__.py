"""Pictorial structures: parts on a tree, joined by springs in the image or in 3D, solved exactly."""

from clavicle.core.structures.inference import Pose, best_pose, solve, trace
from clavicle.core.structures.model import (
    KINDS,
    REACH,
    Nodes,
    Pairwise,
    displacement,
    psi,
    tree_order,
    weight_limits,
)
from clavicle.core.structures.transform import BOUNDED, pose_bounds, root_bounds

__all__ = [
    "BOUNDED",
    "KINDS",
    "REACH",
    "Nodes",
    "Pairwise",
    "Pose",
    "best_pose",
    "displacement",
    "pose_bounds",
    "psi",
    "root_bounds",
    "solve",
    "trace",
    "tree_order",
    "weight_limits",
]
