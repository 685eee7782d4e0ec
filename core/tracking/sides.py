"""Keeping left and right apart. Depth alone often cannot tell a back from a front; time can."""

import math

import numba
import numpy as np

from clavicle.core.people import J
from clavicle.core.skeleton import LEFT_HIP, LEFT_SHOULDER, RIGHT_HIP, RIGHT_SHOULDER
from clavicle.core.tracking.track import dot

TURN_TIME = 0.5  # seconds unseen in which a person may have turned round
MOST_VOTES = 1.0  # seconds of contrary estimates that overturn the longest agreement
FOLLOW_TIME = 0.06  # seconds over which the direction of the shoulders is averaged
REVERSED = -0.2  # cosine of the turn beyond which an estimate has its sides swapped


@numba.njit(cache=True, nogil=True)
def is_swapped(track: np.record, xyz: np.ndarray) -> bool:
    """Whether an estimate (14, 3) has its left and right the wrong way round.

    No one turns round between two frames, so an estimate that does is outvoted by those before it.
    If such estimates persist, it was the track that was wrong, and it starts afresh.
    """
    across = np.zeros(3)
    for left, right in ((LEFT_SHOULDER, RIGHT_SHOULDER), (LEFT_HIP, RIGHT_HIP)):
        if not math.isnan(xyz[left, 0] + xyz[right, 0]):
            for axis in range(3):
                across[axis] += xyz[left, axis] - xyz[right, axis]
    if track.sightings == 0 or track.unseen > TURN_TIME:
        track.side_votes = 0.0
    widths = math.sqrt(dot(across, across) * dot(track.across, track.across))
    swapped = dot(across, track.across) < REVERSED * widths
    track.side_votes = min(track.side_votes + (-track.unseen if swapped else track.unseen), MOST_VOTES)
    share = 1 - math.exp(-track.unseen / FOLLOW_TIME) if track.sightings else 1.0
    if track.side_votes < 0:
        swapped, share, track.side_votes = False, 1.0, 0.0
        for joint in range(J):
            track.position[joint, 0] = math.nan
    for axis in range(3):
        track.across[axis] += share * ((-across[axis] if swapped else across[axis]) - track.across[axis])
    return swapped
