"""Who is who: how well each pose fits each track, and when a track ends."""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.people import J
from clavicle.core.skeleton import PARENTS, RIGHT_SHOULDER, UPPER_BODY
from clavicle.core.tracking.track import distance, dot

MEMORY = 3.0  # seconds for which a hidden person is remembered
SETTLED = 3  # sightings after which a track is no longer suspected of being a phantom
PHANTOM_MEMORY = 1.5  # seconds
PHANTOM_ODDS = -2.0  # log odds against a track that has been seen once

CHEST_ERROR = 0.07  # metres on each axis
SURE_CHEST = 0.09  # metres of spread, beyond which a chest's depth may be wrong
DEPTH_DOUBT = 8.0  # by this many times the excess
TAIL = 20.0  # degrees of freedom
WANDER = 0.4  # metres a second by which a person strays from a straight walk, on each axis
UNKNOWN_SPEED = 1.0  # the same, for someone seen only once
TRAVEL_TIME = 0.25  # seconds over which velocity is averaged
KEEPS_GOING = 1.5  # seconds after which a hidden walker is as likely to have stopped as to have walked on
SIZE_ERROR = 0.07  # of one frame's estimate of a person's size, as a share

# Log densities, per cubic metre, of a newcomer. Most come in at the edge of the view.
NEWCOMER = -8.0
NEWCOMER_AT_EDGE = -4.5
EDGE = 0.3  # metres
EXIT_TIME = 0.4  # seconds; someone who was this close to walking out of view and is not seen again has left
EXIT_GRACE = 0.25  # seconds


@numba.njit(cache=True, nogil=True)
def chests(xyz: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The mean place and spread (N, 4) of head, neck and shoulders, which ignores left and right."""
    result = np.zeros((len(xyz), 4))
    for person in range(len(xyz)):
        count = 0
        for joint in range(RIGHT_SHOULDER + 1):
            if not math.isnan(xyz[person, joint, 0]):
                count += 1
                for i in range(4):
                    value = xyz[person, joint, i] if i < 3 else spread[person, joint]
                    result[person, i] += (value - result[person, i]) / count
    return result


@register_jitable
def _depth_doubt(chest: np.ndarray) -> float:
    """The extra variance of a chest (4,) along the line of sight. It may have been put on what hides it."""
    return (DEPTH_DOUBT * min(max(0.0, chest[3] - SURE_CHEST), 0.15)) ** 2


@register_jitable
def _stray(track: np.record) -> float:
    """The variance, on each axis, of where a track's person has gone since they were seen."""
    return ((WANDER if track.sightings > 1 else UNKNOWN_SPEED) * track.unseen) ** 2 / (1 + track.unseen)


@register_jitable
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


@register_jitable
def _log_density(track: np.record, chest: np.ndarray) -> float:
    """Of finding a track's person here: a ball, stretched along their way and along the line of sight."""
    doubt = 0.5 * min(1.0, track.unseen / KEEPS_GOING)
    sight_scale = math.sqrt((_depth_doubt(chest) + track.depth_doubt) / dot(chest, chest))
    miss, way, ray = np.empty(3), np.empty(3), np.empty(3)
    for axis in range(3):
        miss[axis] = chest[axis] - track.chest[axis] - (1 - doubt) * track.unseen * track.travel[axis]
        way[axis], ray[axis] = doubt * track.unseen * track.travel[axis], sight_scale * chest[axis]
    # The covariance is ball + way way' + ray ray', inverted by Woodbury's identity.
    ball = CHEST_ERROR**2 + chest[3] ** 2 / 2 + _stray(track)
    ww, wr, rr = ball + dot(way, way), dot(way, ray), ball + dot(ray, ray)
    mw, mr, determinant = dot(miss, way), dot(miss, ray), ww * rr - wr * wr
    surprise = (dot(miss, miss) - (mw * mw * rr - 2 * mw * mr * wr + mr * mr * ww) / determinant) / ball
    # Student's t, since estimates sometimes jump.
    return -(TAIL + 3) / 2 * math.log1p(surprise / TAIL) - math.log(ball * determinant) / 2 - 2.65


@register_jitable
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


@register_jitable
def sight(track: np.record, chest: np.ndarray) -> None:
    """Record that a track's person has been seen here, heeding a doubtful depth only in part."""
    seconds, doubt = track.unseen, _depth_doubt(chest)
    # A surprise in depth is shared between this estimate's error, the last one's, and real motion.
    total = doubt + track.depth_doubt + _stray(track) + CHEST_ERROR**2 if track.sightings else math.inf
    expected = dot(track.chest, chest) + min(seconds, TRAVEL_TIME) * dot(track.travel, chest)
    surprise = (1 - expected / dot(chest, chest)) / total
    for axis in range(3):
        place = chest[axis] * (1 - surprise * doubt)
        if track.sightings:
            share = max(1 - math.exp(-seconds / TRAVEL_TIME), min(seconds / 0.1, 1) / track.sightings)
            step = place - track.chest[axis] - chest[axis] * surprise * track.depth_doubt
            track.travel[axis] += share * (step / seconds - track.travel[axis])
        track.chest[axis] = place
    track.depth_doubt = doubt * (1 - doubt / total)
    track.sightings += 1
    track.unseen = 0.0
