"""Who is who: how well each measurement fits each track, and when a track ends."""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.observations import LIKELY
from clavicle.core.skeleton import PARENTS, J
from clavicle.core.tracking.motion import ABSENCE, SURE_CHEST, log_likelihood
from clavicle.core.tracking.track import distance, dot

MEMORY, RESTING_MEMORY = 3.0, 600.0  # seconds for which a hidden person is remembered; and one who lay still
SETTLED = 3  # sightings after which a track is no longer suspected of being a false positive
UNSETTLED_MEMORY = 1.5  # seconds
UNSETTLED_ODDS = -2.0  # log odds against a track that has been seen once
UNSEEN_ODDS = -0.5  # and for each second out of sight, in which its person may have gone
# A measurement that is not LIKELY only continues a track that was seen within so many seconds, at these odds.
WEAK_GAP, WEAK_ODDS = 0.5, -4.0
SECOND_CHOICE = 0.1  # scales the odds of a track that is not reported, so that it takes only what is left

# The error of one frame's estimate of a person's size, as a share: at the least, and for each metre of the
# joints' errors. With less than ENOUGH_BONE metres in sight, it is worse.
SIZE_ERROR, SIZE_ERROR_GAIN, ENOUGH_BONE = 0.02, 0.35, 2.0
# The most that size counts: as a rule, and in plain sight for PROBATION seconds after an absence.
MOST_SIZE_ODDS, MOST_SIZE_ODDS_ON_RETURN, PROBATION = 4.0, 20.0, 0.3
# A lying body's head may be taken for its feet, so its centre counts too. Metres; log odds if it has got up.
CENTRE_ERROR, RISEN_ODDS = 0.25, -3.0

# Log densities, per cubic metre, of a newcomer. Most come in at the edge of the view.
NEWCOMER = -8.0
NEWCOMER_AT_EDGE = -4.5
EDGE = 0.3  # metres
# Someone who was within EXIT_TIME of walking out of view, by over EXIT_STEP, has left once unseen for
# EXIT_GRACE.
EXIT_TIME, EXIT_STEP, EXIT_GRACE = 0.4, 0.1, 0.25  # seconds, metres, seconds


@register_jitable
def _clearance(point: np.ndarray, velocity: np.ndarray, seconds: float, frustums: np.ndarray) -> float:
    """How many metres a moving point will be inside the view that holds it best, of frustums (V, 4, 4)."""
    best = -np.inf
    for frustum in frustums:
        inside = np.inf
        for plane in frustum:
            inside = min(inside, dot(plane, point) + seconds * dot(plane, velocity) + plane[3])
        best = max(best, inside)
    return best


@numba.njit(cache=True, nogil=True)
def age(tracks: np.ndarray, seconds: float, frustums: np.ndarray) -> np.ndarray:
    """Let time pass, and say (T,) which tracks may still be seen again."""
    alive = np.empty(len(tracks), np.bool_)
    for t in range(len(tracks)):
        track = tracks[t]
        missed = track.unseen > 0
        track.unseen += seconds
        now = _clearance(track.chest, track.chest_velocity, 0.0, frustums)
        memory = MEMORY
        if missed and _clearance(track.chest, track.chest_velocity, EXIT_TIME, frustums) < min(
            0.0, now - EXIT_STEP
        ):
            memory = EXIT_GRACE
        elif missed and track.sightings < SETTLED:
            memory = UNSETTLED_MEMORY
        alive[t] = track.unseen <= (RESTING_MEMORY if track.is_resting else memory)
    return alive


@register_jitable
def _size_odds(track: np.record, measured: np.record) -> float:
    """Log odds, never positive, from how the visible bones compare with the track's learned ones."""
    seen = learned = 0.0
    for joint in range(J):
        parent = PARENTS[joint]
        if (
            parent >= 0
            and measured.visible[joint]
            and measured.visible[parent]
            and track.length_weight[joint] > 0
        ):
            length = distance(measured.xyz[joint], measured.xyz[parent])
            if length > 0:
                seen += length
                learned += track.length[joint]
    if learned == 0:
        return 0.0
    variance = SIZE_ERROR**2 + (SIZE_ERROR_GAIN * measured.chest_error) ** 2
    variance *= (1 + 3 / track.sightings) * max(1.0, ENOUGH_BONE / learned)
    is_back = track.unseen > ABSENCE or (track.back_for < PROBATION and track.sightings > 10)
    is_plain = measured.chest_error < SURE_CHEST and not (track.is_lying or measured.is_lying)
    most = MOST_SIZE_ODDS_ON_RETURN if is_back and is_plain else MOST_SIZE_ODDS
    return -min(0.5 * math.log(seen / learned) ** 2 / variance, most)


@register_jitable
def _lying_likelihood(track: np.record, measured: np.record) -> float:
    if not track.is_lying:
        return -np.inf
    density = -0.5 * (distance(track.centre, measured.centre) / CENTRE_ERROR) ** 2 - 1.5 * math.log(
        2 * math.pi * CENTRE_ERROR**2
    )
    return density + RISEN_ODDS * (not measured.is_lying)


@numba.njit(cache=True, nogil=True)
def match_odds(tracks: np.ndarray, measurements: np.ndarray, frustums: np.ndarray) -> np.ndarray:
    """Log odds (N, T) that each measurement is of each track's person, and not of a newcomer."""
    odds = np.empty((len(measurements), len(tracks)))
    for person in range(len(measurements)):
        measured = measurements[person]
        at_edge = _clearance(measured.chest, measured.ray, 0.0, frustums) < EDGE
        for t in range(len(tracks)):
            track = tracks[t]
            fit = max(log_likelihood(track, measured), _lying_likelihood(track, measured)) + _size_odds(
                track, measured
            )
            fit += UNSETTLED_ODDS * max(0, SETTLED - track.sightings) / (SETTLED - 1)
            fit += 0.0 if track.is_resting else UNSEEN_ODDS * track.unseen
            if measured.score <= LIKELY:
                fit += WEAK_ODDS if track.unseen < WEAK_GAP or track.is_resting else -np.inf
            odds[person, t] = fit - (NEWCOMER_AT_EDGE if at_edge else NEWCOMER)
            odds[person, t] *= 1.0 if track.is_reported else SECOND_CHOICE
    return odds
