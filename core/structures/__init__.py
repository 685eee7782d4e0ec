"""Pictorial structures: parts on a tree, joined by springs in the image or in 3D, solved exactly."""

from clavicle.core.structures.inference import Pose, assemble, best_pose, solve, trace
from clavicle.core.structures.model import KINDS, REACH, Nodes, Pairwise, displacement, psi, weight_limits

__all__ = [
    "KINDS",
    "REACH",
    "Nodes",
    "Pairwise",
    "Pose",
    "assemble",
    "best_pose",
    "displacement",
    "psi",
    "solve",
    "trace",
    "weight_limits",
]
