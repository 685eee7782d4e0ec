"""Keeping left and right apart. Depth alone often cannot tell a back from a front; time can."""

import math

import numpy as np
from numba.extending import register_jitable

from clavicle.core.skeleton import LEFT_HIP, LEFT_SHOULDER, RIGHT_HIP, RIGHT_SHOULDER, J
from clavicle.core.tracking.track import dot

TURN_RATE = 2.0  # radians a second by which a heading may change
HEADING_ERROR = 0.3  # radians
MOST_ODDS = 8.0  # the log odds to which the longest agreement rises
UNINFORMATIVE = 0.1  # metres of expected error at which shoulders say nothing about their sides
SHARPNESS = 4.0  # log odds that the sides are right, for each e-fold less error
LEAST_ERROR, LEAST_ODDS = 0.005, 0.3  # metres; and the log odds that even the worst estimate gives
SAME_MISTAKE = 0.15  # seconds for which estimates tend to repeat a mistake, and so count as one


@register_jitable
def is_swapped(track: np.record, xyz: np.ndarray, error: np.ndarray) -> bool:
    """Whether an estimate (J, 3) has its left and right the wrong way round.

    No one turns round between two frames, so the earlier estimates vouch for the naming that continues
    theirs. The new one vouches for its own, the more the surer it is. If it wins against the track,
    smoothing starts afresh.
    """
    across = np.zeros(3)
    for left, right in ((LEFT_SHOULDER, RIGHT_SHOULDER), (LEFT_HIP, RIGHT_HIP)):
        if not math.isnan(xyz[left, 0] + xyz[right, 0]):
            for axis in range(3):
                across[axis] += xyz[left, axis] - xyz[right, axis]
    cosine = dot(across, track.across) / math.sqrt(
        dot(across, across) * dot(track.across, track.across) + 1e-12
    )
    continuity = 2 * abs(cosine) / (HEADING_ERROR**2 + (TURN_RATE * track.unseen) ** 2)
    odds = math.copysign(min(track.side_odds, continuity, MOST_ODDS), cosine)
    shoulders = (error[LEFT_SHOULDER] + error[RIGHT_SHOULDER]) / 2
    own = (
        SHARPNESS * math.log(UNINFORMATIVE / (shoulders + LEAST_ERROR)) if shoulders < UNINFORMATIVE else 0.0
    )
    odds += max(own, LEAST_ODDS) * (min(track.unseen / SAME_MISTAKE, 1.0) if track.sightings else 0.5)
    swapped = odds < 0
    if cosine < 0 and not swapped:
        for joint in range(J):
            track.position[joint, 0] = math.nan
    track.side_odds = abs(odds)
    for axis in range(3):
        track.across[axis] = -across[axis] if swapped else across[axis]
    return swapped
