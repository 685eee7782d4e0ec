"""What users get: the people in a frame, with lasting ids."""

from dataclasses import dataclass

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.rows import Rows, column
from clavicle.core.skeleton import NECK, UPPER_JOINTS, J

BOX_MARGIN = 0.1  # metres round the upper-body joints


@dataclass(frozen=True, eq=False)
class People(Rows):
    """A row for each person. A joint with no estimate is NaN in `xy`, `xyz`, `xyz_raw` and `confidence`.

    Attributes
    ----------
    ids : (N,) int64
        From 1; the same for as long as the person is in view.
    score : (N,)
        How sure it is that this is a person, 0 to 1.
    box : (N, 4)
        Left, top, width and height in pixels: the upper-body joints plus 0.1 m.
    xy : (N, J, 2)
        Pixels as (u, v), smoothed.
    xyz : (N, J, 3)
        Metres in the camera's frame (x right, y down, z forward), smoothed.
    xyz_raw : (N, J, 3)
        This frame's own estimate.
    confidence : (N, J)
        The probability that the joint is right.
    visible : (N, J) bool
    """

    ids: np.ndarray = column(dtype=np.int64)
    score: np.ndarray = column()
    box: np.ndarray = column(4)
    xy: np.ndarray = column(J, 2)
    xyz: np.ndarray = column(J, 3)
    xyz_raw: np.ndarray = column(J, 3)
    confidence: np.ndarray = column(J)
    visible: np.ndarray = column(J, dtype=bool)


def upper_body_boxes(xyz: np.ndarray, camera: Camera) -> np.ndarray:
    """Boxes (N, 4) as left, top, width and height in pixels, round joints (N, J, 3) in metres."""
    xy = camera.project(xyz.take(UPPER_JOINTS, axis=1))
    margin = BOX_MARGIN * np.array([camera.fx, camera.fy]) / xyz[:, NECK, 2:]
    low, high = np.fmin.reduce(xy, axis=1) - margin, np.fmax.reduce(xy, axis=1) + margin
    return np.concatenate([low, high - low], axis=1)
