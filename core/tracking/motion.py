"""Where a track's person is going: a constant-velocity model of their chest."""

import math

import numpy as np
from numba.extending import register_jitable

from clavicle.core.tracking.track import dot

CHEST_ERROR = 0.07  # metres on each axis
# A chest whose expected error is over SURE_CHEST metres may have been put on what hides it. Its depth then
# has a standard deviation of DEPTH_GAIN times the excess, up to MOST_EXCESS.
SURE_CHEST, DEPTH_GAIN, MOST_EXCESS = 0.09, 8.0, 0.15
TAIL = 20.0  # degrees of freedom of Student's t, since estimates sometimes jump
LOG_NORMALISER = -2.65  # of that distribution in three dimensions
WANDER = 0.4  # metres a second by which a person strays from a straight walk, on each axis
UNKNOWN_SPEED = 1.0  # the same, for someone seen only once
VELOCITY_TIME, SHORTEST_BASE = 0.25, 0.1  # seconds over which velocity is averaged; and for a first estimate
LONGEST_WANDER = 3.0  # seconds; only someone at rest is remembered for longer
ABSENCE = 0.5  # seconds
KEEPS_GOING = 1.5  # seconds after which a hidden walker is as likely to have stopped as to have walked on


@register_jitable
def _depth_variance(measured: np.record) -> float:
    return (DEPTH_GAIN * min(max(0.0, measured.chest_error - SURE_CHEST), MOST_EXCESS)) ** 2


@register_jitable
def _process_variance(track: np.record) -> float:
    """On each axis, of where a track's person has gone since they were seen."""
    seconds = min(track.unseen, LONGEST_WANDER)
    return ((WANDER if track.sightings > 1 else UNKNOWN_SPEED) * seconds) ** 2 / (1 + seconds)


@register_jitable
def log_likelihood(track: np.record, measured: np.record) -> float:
    """The log density, per cubic metre, of finding a track's person where they were measured.

    The covariance is a ball, stretched along their way and along the line of sight.
    """
    stopped = 0.5 * min(1.0, track.unseen / KEEPS_GOING)
    depth_deviation = math.sqrt(_depth_variance(measured) + track.depth_variance)
    miss, way, ray = np.empty(3), np.empty(3), np.empty(3)
    for axis in range(3):
        walked = min(track.unseen, LONGEST_WANDER) * track.chest_velocity[axis]
        miss[axis] = measured.chest[axis] - track.chest[axis] - (1 - stopped) * walked
        way[axis], ray[axis] = stopped * walked, depth_deviation * measured.ray[axis]
    # ball + way way' + ray ray', inverted by Woodbury's identity
    ball = CHEST_ERROR**2 + measured.chest_error**2 / 2 + _process_variance(track)
    ww, wr, rr = ball + dot(way, way), dot(way, ray), ball + dot(ray, ray)
    mw, mr, determinant = dot(miss, way), dot(miss, ray), ww * rr - wr * wr
    mahalanobis = (dot(miss, miss) - (mw * mw * rr - 2 * mw * mr * wr + mr * mr * ww) / determinant) / ball
    return LOG_NORMALISER - (TAIL + 3) / 2 * math.log1p(mahalanobis / TAIL) - math.log(ball * determinant) / 2


@register_jitable
def update_motion(track: np.record, measured: np.record) -> None:
    """Record that a track's person has been seen here, heeding an uncertain depth only in part."""
    seconds, variance, ray = track.unseen, _depth_variance(measured), measured.ray
    # The innovation in depth is shared between this estimate's error, the last one's, and real motion.
    total = variance + track.depth_variance + _process_variance(track) + CHEST_ERROR**2
    total = total if track.sightings else math.inf
    expected = dot(track.chest, ray) + min(seconds, VELOCITY_TIME) * dot(track.chest_velocity, ray)
    innovation = (dot(measured.chest, ray) - expected) / total
    for axis in range(3):
        position = measured.chest[axis] - ray[axis] * innovation * variance
        if track.sightings:
            gain = max(
                1 - math.exp(-seconds / VELOCITY_TIME), min(seconds / SHORTEST_BASE, 1) / track.sightings
            )
            moved = position - track.chest[axis] - ray[axis] * innovation * track.depth_variance
            track.chest_velocity[axis] += gain * (moved / seconds - track.chest_velocity[axis])
        track.chest[axis], track.centre[axis] = position, measured.centre[axis]
    track.depth_variance = variance * (1 - variance / total)
    track.is_lying, track.back_for = measured.is_lying, track.back_for + seconds if seconds < ABSENCE else 0.0
    track.sightings += 1
    track.unseen = 0.0
