"""What is measured and remembered of one person, in the room's frame, as records that kernels can change."""

import math

import numpy as np
from numba.extending import register_jitable

from clavicle.core.skeleton import J
from clavicle.core.tracking.background import PROBES

MEASUREMENT = np.dtype(
    [
        ("score", np.float64),
        ("xyz", np.float64, (J, 3)),  # NaN for a joint with no estimate
        ("error", np.float64, (J,)),  # as in `Observations`
        ("error_along", np.float64, (J,)),
        ("visible", np.uint8, (J,)),  # numba has no arrays of bool in records
        ("chest", np.float64, (3,)),  # the mean of head, neck and shoulders, which ignores left and right
        ("chest_error", np.float64),
        ("centre", np.float64, (3,)),  # the mean of all joints, which ignores head and feet too
        ("is_lying", np.int64),
        ("ray", np.float64, (3,)),  # the unit vector from the camera to the chest
        ("surface", np.float64, (len(PROBES), 3)),  # where the camera saw the body; NaN where it did not
        ("background", np.float64),  # shares of that, as in `Support`
        ("foreground", np.float64),
    ],
    align=True,
)
TRACK = np.dtype(
    [
        ("id", np.int64),  # 0 until the person is first reported
        ("sightings", np.int64),
        ("evidence", np.float64),  # log odds that this is a person
        ("is_reported", np.int64),
        ("is_trusted", np.int64),  # it has shown that it is no furniture
        ("is_resting", np.int64),  # it lay still when last seen, and nothing shows that it has gone
        ("origin", np.float64, (3,)),  # where it was first seen
        ("age", np.float64),  # seconds
        ("back_for", np.float64),  # seconds since the last absence
        ("unseen", np.float64),  # seconds since the last sighting
        ("chest", np.float64, (3,)),  # where the person was then
        ("depth_variance", np.float64),  # the variance of that along the line of sight
        ("centre", np.float64, (3,)),  # as in the last measurement
        ("is_lying", np.int64),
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
POINTS, DIRECTIONS = (
    ("origin", "chest", "centre", "position"),
    ("chest_velocity", "across", "velocity", "drift"),
)  # its vectors


@register_jitable
def dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@register_jitable
def distance(a: np.ndarray, b: np.ndarray) -> float:
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)
