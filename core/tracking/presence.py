"""Whether a track is a person: strong or repeated evidence starts one, and little keeps it going.

Each track sums the log odds of its measurements' scores, above a level that depends on what it has shown.
"""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.observations import LIKELY
from clavicle.core.skeleton import TORSO_CORNERS
from clavicle.core.tracking.track import distance, dot

START, END, MOST, LEAST = 2.2, -2.0, 6.0, -3.0  # log odds: to be reported, to be dropped, and their range
SAME_MISTAKE = 0.2  # seconds for which scores are so alike that they count as one
MISSED = 0.1  # the score that a frame without a measurement counts as
# The scores above which evidence grows: to start, to start while coming into view, and to go on.
TO_START, TO_START_ARRIVING, TO_GO_ON = 0.6, 0.2, 0.4
WALKING, STIRRED = 0.3, 0.15  # metres a second, and metres from where a track began
NEW = 0.3  # seconds
HALF = 0.5  # of a body's surface
# Furniture neither walks WALKED metres with a score over SURE, nor scores CERTAIN as someone lying.
WALKED, SURE, CERTAIN = 0.5, 0.9, 0.995
SAME_BODY = 0.25  # metres


@register_jitable
def _logit(probability: float) -> float:
    return math.log((probability + 1e-4) / (1 - probability + 1e-4))


@numba.njit(cache=True, nogil=True)
def weigh_evidence(tracks: np.ndarray, rows: np.ndarray, measurements: np.ndarray, seconds: float) -> None:
    """Update each track's `evidence`, `is_reported` and `is_trusted`, after filtering."""
    for t in range(len(tracks)):
        track, score, background, foreground = tracks[t], MISSED, 0.0, 0.0
        for person in range(len(rows)):
            if rows[person] == t:
                measured = measurements[person]
                score, background, foreground = measured.score, measured.background, measured.foreground
        if not track.age:
            track.origin[0], track.origin[1], track.origin[2] = track.chest
        weight = min(seconds / SAME_MISTAKE, 1.0) if track.age else 1.0
        walked, is_missed = distance(track.chest, track.origin), track.unseen > 0
        track.age, track.is_resting = track.age + seconds, track.is_resting and is_missed
        track.is_trusted |= (score > SURE and walked > WALKED) or (score > CERTAIN and track.is_lying > 0)

        # Being hidden, or being hard to recognise, tells nothing against someone known.
        is_hidden = is_missed and (track.is_trusted > 0 or walked > STIRRED)
        if track.is_reported and (is_hidden or (track.is_trusted and score < TO_GO_ON and background < HALF)):
            continue
        is_walking = walked > STIRRED and dot(track.chest_velocity, track.chest_velocity) > WALKING**2
        is_arriving = foreground > HALF and (is_walking or track.age < NEW)
        level = TO_START_ARRIVING if is_arriving else TO_GO_ON if track.is_reported else TO_START
        track.evidence = min(max(track.evidence + weight * (_logit(score) - _logit(level)), LEAST), MOST)
        track.is_reported = score > SURE or track.evidence > (END if track.is_reported else START)


def is_explained(earlier: np.void, measurements: np.ndarray) -> bool:
    """Whether someone likely is now where an earlier measurement's torso was."""
    others = measurements["xyz"][measurements["score"] > LIKELY]
    gaps = np.linalg.norm(earlier["xyz"][TORSO_CORNERS, None, None] - others, axis=3)
    return bool((np.fmin.reduce(gaps, axis=2).mean(axis=0) < SAME_BODY).any())
