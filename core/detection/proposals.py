"""Possible people, each read from the trunk's outputs at one anchor: a neck, a head or a pelvis."""

import math
from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.detection.heatmaps import JOINT_DEPTHS, cell_centre, median, peaks, surface_depth
from clavicle.core.detection.layout import ACROSS, ANCHORS, DEEPER, DOWN, UNIT, VISIBLE, TrunkOutput
from clavicle.core.skeleton import HEAD, LEFT_HIP, NECK, RIGHT_HIP, UPPER_JOINTS, J

MOST_PROPOSALS = 48  # a frame; more than this keeps the strongest
LEAST_LOGIT = -1.5  # of a neck
HANDICAP = (0.0, 0.7, 0.7)  # taken from each anchor's logit, since a neck gives the best first pose
ANCHOR_JOINTS = ((NECK, NECK), (HEAD, HEAD), (LEFT_HIP, RIGHT_HIP))  # each anchor lies between these
# Metres within which a proposal repeats a stronger one: across the view, and in depth.
SAME_ACROSS, SAME_DEPTH = 0.17, 0.45
NEAREST = 0.3  # metres


class Proposals(NamedTuple):
    anchor: np.ndarray  # (K,) an index into ANCHORS
    cell: np.ndarray  # (K, 2) its row and column
    logit: np.ndarray  # (K,) of its peak
    joints: np.ndarray  # (K, J, 3) pixels, and depth in metres


def propose(trunk: TrunkOutput, least_logit: float = LEAST_LOGIT) -> Proposals:
    """Strongest first."""
    anchors = [anchor for anchor, channel in enumerate(ANCHORS) if channel < trunk.outputs.shape[2]]
    found = [peaks(trunk.outputs, ANCHORS[anchor], least_logit + HANDICAP[anchor]) for anchor in anchors]
    anchor, table = np.repeat(anchors, [len(each) for each in found]), np.concatenate(found)
    order = np.argsort(np.take(HANDICAP, anchor) - table[:, 2], kind="stable")[
        : len(anchors) * MOST_PROPOSALS
    ]
    anchor, cell, logit = anchor[order], table[order, :2].astype(np.int64), table[order, 2]
    joints, kept = _first_poses(trunk, anchor, cell)
    rows = np.flatnonzero(kept)[:MOST_PROPOSALS]
    return Proposals(anchor[rows], cell[rows], logit[rows], joints[rows])


@numba.njit(cache=True, nogil=True)
def _first_poses(trunk: TrunkOutput, anchor: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Joints (K, J, 3), and which to keep (K,): those with depth near, that repeat none before them."""
    joints, kept = np.empty((len(cell), J, 3)), np.empty(len(cell), np.bool_)
    for k in range(len(cell)):
        _read_pose(trunk, cell[k, 0], cell[k, 1], joints[k])
        kept[k] = joints[k, NECK, 2] > 0
        for earlier in range(k):
            if kept[earlier] and (anchor[k] or anchor[earlier]):  # two necks are already two peaks
                for shared in (anchor[k], anchor[earlier]):
                    kept[k] &= not _coincide(joints[k], joints[earlier], shared, trunk.focal)
    return joints, kept


@register_jitable
def _read_pose(trunk: TrunkOutput, row: int, column: int, joints: np.ndarray) -> None:
    """Fill in one proposal's joints (J, 3); NaN with no depth near."""
    outputs, votes = trunk.outputs[row, column], np.empty(J)
    u, v = cell_centre(column, trunk.stride), cell_centre(row, trunk.stride)
    neck_depth = surface_depth(trunk.depth, u, v, 1.0, 0.0, math.inf)
    neck_depth = neck_depth or surface_depth(trunk.depth, u, v, 4.0, 0.0, math.inf) or math.nan
    for voting in (True, True, False):  # something may hide the neck, so every visible joint votes
        for j in range(J):
            joints[j, 0] = u + outputs[ACROSS + j] * UNIT * trunk.focal / neck_depth
            joints[j, 1] = v + outputs[DOWN + j] * UNIT * trunk.focal / neck_depth
            joints[j, 2] = neck_depth + (j != NECK) * outputs[DEEPER + j] * UNIT
        count = 0
        for j in UPPER_JOINTS:
            if voting and neck_depth > 0 and outputs[VISIBLE + j] > 0:
                reading = surface_depth(trunk.depth, joints[j, 0], joints[j, 1], 1.0, 0.0, math.inf)
                if reading:
                    votes[count] = reading + JOINT_DEPTHS[j] - (joints[j, 2] - neck_depth)
                    count += 1
        if count:
            neck_depth = max(median(votes, count), NEAREST)


@register_jitable
def _coincide(one: np.ndarray, other: np.ndarray, anchor: int, focal: float) -> bool:
    """Whether two proposals (J, 3) put an anchor in the same place."""
    a, b = ANCHOR_JOINTS[anchor]
    across = (one[a, 0] + one[b, 0] - other[a, 0] - other[b, 0]) / 2
    down = (one[a, 1] + one[b, 1] - other[a, 1] - other[b, 1]) / 2
    near = math.hypot(across, down) * one[NECK, 2] / focal < SAME_ACROSS
    return near and abs(one[NECK, 2] - other[NECK, 2]) < SAME_DEPTH
