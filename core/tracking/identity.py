"""Who is who: how well each pose fits each track, and when a track ends."""

import math

import numba
import numpy as np

from clavicle.core.people import J
from clavicle.core.skeleton import PARENTS, RIGHT_SHOULDER, UPPER_BODY
from clavicle.core.tracking.track import distance, dot

MEMORY = 3.0  # seconds for which a hidden person is remembered
SETTLED = 3  # sightings after which a track is no longer suspected of being a phantom
PHANTOM_MEMORY = 0.5  # seconds
PHANTOM_ODDS = -2.0  # log odds against a track that has been seen once

CHEST_ERROR = 0.11  # metres on each axis
WANDER = 0.4  # metres a second by which a person strays from a straight walk, on each axis
UNKNOWN_SPEED = 1.0  # the same, for someone seen only once
TRAVEL_TIME = 0.25  # seconds over which velocity is averaged
KEEPS_GOING = 1.5  # seconds after which a hidden walker is as likely to have stopped as to have walked on
SIZE_ERROR = 0.07  # of one frame's estimate of a person's size, as a share

# Log densities, per cubic metre, of a newcomer. Most come in at the edge of the view.
NEWCOMER, NEWCOMER_AT_EDGE = -8.0, -4.5
EDGE = 0.3  # metres
EXIT_TIME = 0.4  # seconds; someone who was this close to walking out of view and is not seen again has left
EXIT_GRACE = 0.25  # seconds


@numba.njit(cache=True, nogil=True)
def chests(xyz: np.ndarray) -> np.ndarray:
    """The mean (N, 3) of head, neck and shoulders, of joints (N, 14, 3). It ignores left and right."""
    result = np.zeros((len(xyz), 3))
    for person in range(len(xyz)):
        for axis in range(3):
            total, count = 0.0, 0
            for joint in range(RIGHT_SHOULDER + 1):
                if not math.isnan(xyz[person, joint, axis]):
                    total += xyz[person, joint, axis]
                    count += 1
            result[person, axis] = total / max(count, 1)
    return result


@numba.njit(cache=True, nogil=True)
def _clearance(x: float, y: float, z: float, view: np.ndarray) -> float:
    """How far inside the view a point is, in metres. `view` is x / z and y / z at the image's edges."""
    return min(x - view[0] * z, view[1] * z - x, y - view[2] * z, view[3] * z - y)


@numba.njit(cache=True, nogil=True)
def age(tracks: np.ndarray, seconds: float, view: np.ndarray) -> np.ndarray:
    """Let time pass, and say (T,) which tracks may still be seen again."""
    alive = np.empty(len(tracks), np.bool_)
    for t in range(len(tracks)):
        track = tracks[t]
        missed = track.unseen > 0
        track.unseen += seconds
        p, v = track.chest, track.travel
        x, y, z = p[0] + EXIT_TIME * v[0], p[1] + EXIT_TIME * v[1], p[2] + EXIT_TIME * v[2]
        ahead = _clearance(x, y, z, view)
        memory = MEMORY
        if missed and ahead < min(0.0, _clearance(p[0], p[1], p[2], view) - 0.1):
            memory = EXIT_GRACE
        elif missed and track.sightings < SETTLED:
            memory = PHANTOM_MEMORY
        alive[t] = track.unseen <= memory
    return alive


@numba.njit(cache=True, nogil=True)
def _log_density(track: np.record, chest: np.ndarray) -> float:
    """Of finding a track's person here: a Gaussian that stretches along their way as they stay unseen."""
    seconds, speed = track.unseen, math.sqrt(dot(track.travel, track.travel)) + 1e-9
    doubt = 0.5 * min(1.0, seconds / KEEPS_GOING)
    along = squared = 0.0
    for axis in range(3):
        miss = chest[axis] - track.chest[axis] - (1 - doubt) * seconds * track.travel[axis]
        along += miss * track.travel[axis] / speed
        squared += miss * miss
    stray = (WANDER if track.sightings > 1 else UNKNOWN_SPEED) * seconds / math.sqrt(1 + seconds)
    sideways = CHEST_ERROR**2 + stray**2
    lengthways = sideways + (doubt * seconds * speed) ** 2
    surprise = (squared - along**2) / sideways + along**2 / lengthways
    # Student's t with six degrees of freedom, since estimates sometimes jump.
    return -4.5 * math.log1p(surprise / 6) - math.log(sideways * math.sqrt(lengthways)) - 2.65


@numba.njit(cache=True, nogil=True)
def _size_odds(track: np.record, xyz: np.ndarray, visible: np.ndarray) -> float:
    """Log odds, never positive, from how the visible bones compare with the track's learned ones."""
    seen = learned = 0.0
    for joint in range(J):
        parent = PARENTS[joint]
        if parent >= 0 and visible[joint] and visible[parent] and track.length_weight[joint] > 0:
            length = distance(xyz[joint], xyz[parent])
            if length > 0:
                seen += length
                learned += track.length[joint]
    if learned == 0:
        return 0.0
    variance = SIZE_ERROR**2 * (1 + 1 / track.sightings) * max(1.0, 0.3 * UPPER_BODY / learned)
    return -min(0.5 * math.log(seen / learned) ** 2 / variance, 6.0)


@numba.njit(cache=True, nogil=True)
def match_odds(
    tracks: np.ndarray, chest: np.ndarray, xyz: np.ndarray, visible: np.ndarray, view: np.ndarray
) -> np.ndarray:
    """Log odds (N, T) that each pose is each track's person and not a newcomer; 0 where they are against."""
    odds = np.zeros((len(xyz), len(tracks)))
    for person in range(len(xyz)):
        x, y, z = chest[person, 0], chest[person, 1], chest[person, 2]
        newcomer = NEWCOMER_AT_EDGE if _clearance(x, y, z, view) < EDGE else NEWCOMER
        for t in range(len(tracks)):
            track = tracks[t]
            fit = _log_density(track, chest[person]) + _size_odds(track, xyz[person], visible[person])
            fit += PHANTOM_ODDS * max(0, SETTLED - track.sightings) / (SETTLED - 1)
            if fit > newcomer:
                odds[person, t] = fit - newcomer
    return odds


@numba.njit(cache=True, nogil=True)
def sight(track: np.record, chest: np.ndarray) -> None:
    """Record that a track's person has been seen here."""
    if track.sightings:
        share = max(1 - math.exp(-track.unseen / TRAVEL_TIME), min(track.unseen / 0.1, 1) / track.sightings)
        for axis in range(3):
            step = (chest[axis] - track.chest[axis]) / track.unseen
            track.travel[axis] += share * (step - track.travel[axis])
    for axis in range(3):
        track.chest[axis] = chest[axis]
    track.sightings += 1
    track.unseen = 0.0
