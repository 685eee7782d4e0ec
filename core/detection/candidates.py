"""A few candidate positions for each joint of a proposal, from the trunk's heatmaps."""

import math

import numba
import numpy as np

from clavicle.core.detection.heatmaps import JOINT_DEPTHS, cell_centre, peaks, surface_depth
from clavicle.core.detection.layout import HEATMAPS, TrunkOutput
from clavicle.core.skeleton import MIRRORED, NECK, J, per_joint

CANDIDATES = 3  # the proposal's own joint, and the two best peaks of the joint's heatmap or its twin's
PROPOSED, BEST_PEAK = 0, 1
U, V, DEPTH, PRIOR = range(4)  # a candidate's pixel, its depth in metres, and how likely it is from 0 to 1
# Metres round the proposal's joint.
SEARCH = per_joint(
    head=0.15, neck=0.15, shoulder=0.15, hip=0.15, elbow=0.22, wrist=0.35, knee=0.22, ankle=0.22
)
LEAST_PEAK = -3.0  # logit
LEAST_PRIOR = 0.01  # a peak's probability, weighted by its nearness to the proposal
TWIN_WEIGHT = 0.3  # of a peak in the heatmap of the joint on the other side
READING_PITCH = 0.015  # metres between the readings that give a candidate's depth


@numba.njit(cache=True, nogil=True)
def find_candidates(trunk: TrunkOutput, proposed: np.ndarray) -> np.ndarray:
    """(K, J, CANDIDATES, 4) for the proposals' joints (K, J, 3). One with no prior repeats the proposal's."""
    candidates = np.zeros((len(proposed), J, CANDIDATES, 4))
    for j in range(J):
        own = peaks(trunk.outputs, HEATMAPS + j, LEAST_PEAK)
        twins = peaks(trunk.outputs, HEATMAPS + MIRRORED[j], LEAST_PEAK)
        for k in range(len(proposed)):
            per_metre, (u, v, depth) = trunk.focal / proposed[k, NECK, DEPTH], proposed[k, j]
            slots, search, step = candidates[k, j], SEARCH[j] * per_metre, READING_PITCH * per_metre
            for slot in range(CANDIDATES):
                each = slots[slot]
                each[U], each[V], each[DEPTH] = u, v, depth
                if slot != PROPOSED:
                    _take_best_peak(slots, slot, trunk, j, own, search, 1.0)
                    _take_best_peak(slots, slot, trunk, MIRRORED[j], twins, search, TWIN_WEIGHT)
                surface = surface_depth(
                    trunk.depth, each[U], each[V], step, depth - JOINT_DEPTHS[j], SEARCH[j]
                )
                if surface and (each[PRIOR] or slot == PROPOSED):
                    each[DEPTH] = surface + JOINT_DEPTHS[j]
    return candidates


@numba.njit(cache=True, nogil=True)
def _take_best_peak(
    slots: np.ndarray,
    slot: int,
    trunk: TrunkOutput,
    joint: int,
    found: np.ndarray,
    search: float,
    weight: float,
) -> None:
    """Move one of a joint's candidates (CANDIDATES, 4) to any likelier peak that the slot before has not."""
    for n in range(len(found)):
        row, column, logit = found[n, 0], found[n, 1], found[n, 2]
        u, v = cell_centre(column, trunk.stride), cell_centre(row, trunk.stride)
        away = math.hypot(u - slots[PROPOSED, U], v - slots[PROPOSED, V])
        prior = weight * math.exp(-0.5 * (away / search) ** 2) / (1 + math.exp(-logit))
        if prior > max(slots[slot, PRIOR], LEAST_PRIOR):
            u, v = _centroid(trunk, joint, int(row), int(column))
            if slot == BEST_PEAK or math.hypot(u - slots[slot - 1, U], v - slots[slot - 1, V]) > trunk.stride:
                slots[slot, U], slots[slot, V], slots[slot, PRIOR] = u, v, prior


@numba.njit(cache=True, nogil=True)
def _centroid(trunk: TrunkOutput, joint: int, row: int, column: int) -> tuple[float, float]:
    """A peak's pixel, from the cubed probabilities of the cells round it."""
    mass = x = y = 0.0
    for r in range(max(row - 1, 0), min(row + 2, trunk.outputs.shape[0])):
        for c in range(max(column - 1, 0), min(column + 2, trunk.outputs.shape[1])):
            weight = (1 + math.exp(-trunk.outputs[r, c, HEATMAPS + joint])) ** -3
            mass, x, y = mass + weight, x + weight * c, y + weight * r
    return cell_centre(x / mass, trunk.stride), cell_centre(y / mass, trunk.stride)
