"""What is remembered of one person, as a record that the kernels can change in place."""

import math

import numpy as np
from numba.extending import register_jitable

from clavicle.core.skeleton import J

TRACK = np.dtype(
    [
        ("id", np.int64),  # 0 until the person is first reported
        ("sightings", np.int64),
        ("unseen", np.float64),  # seconds since the last sighting
        ("chest", np.float64, (3,)),  # where the person was then
        ("depth_variance", np.float64),  # the variance of that along the line of sight
        ("chest_velocity", np.float64, (3,)),  # metres a second
        ("across", np.float64, (3,)),  # from their right side to their left
        ("side_odds", np.float64),  # log odds that their sides have the right names
        ("length", np.float64, (J,)),  # of the bone that ends in each joint
        ("length_weight", np.float64, (J,)),  # the evidence for that length; 0 for none
        ("position", np.float64, (J, 3)),  # smoothed; NaN for a joint with no estimate
        ("velocity", np.float64, (J, 3)),
        ("drift", np.float64, (J, 3)),  # the recent mean of measurement minus prediction
        ("covariance", np.float64, (J, 3)),  # on any one axis: of position, between the two, of velocity
    ]
)
POINTS, DIRECTIONS = ("chest", "position"), ("chest_velocity", "across", "velocity", "drift")  # its vectors


@register_jitable
def dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@register_jitable
def distance(a: np.ndarray, b: np.ndarray) -> float:
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)
