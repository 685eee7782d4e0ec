"""A Kalman filter for each joint that is calm at rest and quick in motion."""

import math

import numpy as np
from numba.extending import register_jitable

from clavicle.core.skeleton import J
from clavicle.core.tracking.track import dot

STALE = 0.5  # seconds unseen after which a joint starts afresh
NOISE_FLOOR = 0.007  # metres on each axis
NOISE_SHARE = 0.55  # of a joint's expected error
MOMENTUM = 0.25  # seconds for which a velocity lasts
DRIFT_TIME = 0.04  # seconds over which the prediction's error is averaged
CALM = 0.01  # power of the acceleration of a joint at rest, in m²/s³
SPEED_GAIN = 2.0  # its growth with the squared speed
DRIFT_GAIN = 500.0  # and with the squared drift
FIRST_SPEED = 0.5  # metres a second on each axis, as a standard deviation
OUTLIER = 10.0  # standard deviations beyond which a measurement counts for less


@register_jitable
def smooth(track: np.record, xyz: np.ndarray, error: np.ndarray, strength: float) -> None:
    """Move `track.position` on to an estimate (J, 3), whose noise's variance is scaled by `strength`."""
    dt = track.unseen
    keep, fade = math.exp(-dt / MOMENTUM), math.exp(-dt / DRIFT_TIME)
    reach = MOMENTUM * (1 - keep)
    miss = np.empty(3)
    for joint in range(J):
        position, velocity = track.position[joint], track.velocity[joint]
        drift, covariance = track.drift[joint], track.covariance[joint]
        noise = strength * (NOISE_FLOOR**2 + (NOISE_SHARE * error[joint]) ** 2)
        if track.sightings == 0 or dt > STALE or math.isnan(position[0] + xyz[joint, 0]):
            for axis in range(3):
                position[axis], velocity[axis], drift[axis] = xyz[joint, axis], 0.0, 0.0
            covariance[0], covariance[1], covariance[2] = noise, 0.0, FIRST_SPEED**2
            continue
        for axis in range(3):
            position[axis] += reach * velocity[axis]
            velocity[axis] *= keep
            miss[axis] = xyz[joint, axis] - position[axis]
        # Errors that keep their direction are motion, and errors that don't are noise.
        acceleration = CALM + SPEED_GAIN * dot(velocity, velocity) + DRIFT_GAIN * max(0.0, dot(drift, miss))
        pp, pv, vv = covariance[0], covariance[1], covariance[2]
        pp += reach * (2 * pv + reach * vv) + acceleration * dt**3 / 3
        pv = keep * (pv + reach * vv) + acceleration * dt**2 / 2
        vv = keep**2 * vv + acceleration * dt
        total = (pp + noise) * math.sqrt(1 + dot(miss, miss) / (OUTLIER**2 * (pp + noise)))
        for axis in range(3):
            position[axis] += pp / total * miss[axis]
            velocity[axis] += pv / total * miss[axis]
            drift[axis] = fade * drift[axis] + (1 - fade) * miss[axis]
        covariance[0], covariance[1] = pp * (1 - pp / total), pv * (1 - pp / total)
        covariance[2] = vv - pv**2 / total
