"""Joint angles."""

import numpy as np

from clavicle.core.skeleton import JOINTS

# The three joints that make each angle. It is named after the middle one.
_CORNERS = (
    ("shoulder", "elbow", "wrist"),
    ("hip", "shoulder", "elbow"),
    ("shoulder", "hip", "knee"),
    ("hip", "knee", "ankle"),
)
CORNERS = np.array(
    [
        [JOINTS.index(f"{side}_{joint}") for joint in corner]
        for corner in _CORNERS
        for side in ("left", "right")
    ]
)
ANGLES = tuple(JOINTS[joint] for joint in CORNERS[:, 1])


def joint_angles(xyz: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """The angle between the two segments that meet at each elbow, shoulder, hip and knee.

    A straight elbow, hip or knee is at 180 degrees, and the shoulder of a hanging arm near 0.

    Parameters
    ----------
    xyz : (..., 14, 3) float
    visible : (..., 14) bool

    Returns
    -------
    (..., 8) float
        Degrees, in the order of `ANGLES`; NaN for an angle that rests on a hidden or missing joint.
    """
    first, middle, last = (xyz[..., joints, :] for joints in CORNERS.T)
    one, other = first - middle, last - middle
    sine, cosine = np.linalg.norm(np.cross(one, other), axis=-1), (one * other).sum(axis=-1)
    known = visible[..., CORNERS].all(axis=-1) & (np.hypot(sine, cosine) > 0)
    return np.where(known, np.degrees(np.arctan2(sine, cosine)), np.nan)
