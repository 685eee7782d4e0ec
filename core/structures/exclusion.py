"""No surface belongs to two people. The weaker claim to one is charged, and its person is solved again."""

import numba
import numpy as np

from clavicle.core.skeleton import J, per_joint
from clavicle.core.vectors import dot, get, minus

# Metres. Two people's joints clash within the sum of their radii.
RADII = per_joint(
    head=0.08, neck=0.07, shoulder=0.05, hip=0.06, elbow=0.035, wrist=0.035, knee=0.05, ankle=0.04
)


@numba.njit(cache=True, nogil=True)
def taken(nodes: np.ndarray, slots: np.ndarray, seen: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Which candidates (N, J, C) lie on a joint that someone else shows, with a stronger claim.

    Parameters
    ----------
    nodes : (N, J, C, 3)
    slots, seen : (N, J)
        Each joint's chosen candidate, and whether it is seen there. A hidden joint claims nothing.
    strength : (N, J, C)
        The score of being seen at each.
    """
    result = np.zeros(strength.shape, np.bool_)
    for other, theirs in np.ndindex(slots.shape):
        claim, point = (
            strength[other, theirs, slots[other, theirs]],
            get(nodes[other, theirs], slots[other, theirs]),
        )
        for one in range(len(nodes)):
            for joint in range(J if one != other and seen[other, theirs] else 0):
                for slot in range(nodes.shape[2]):
                    if (claim, one) > (strength[one, joint, slot], other):
                        offset = minus(get(nodes[one, joint], slot), point)
                        result[one, joint, slot] |= dot(offset, offset) < (RADII[joint] + RADII[theirs]) ** 2
    return result
