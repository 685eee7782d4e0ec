"""A frame with its right answers, whether labelled or generated."""

from dataclasses import dataclass

import numpy as np

from clavicle.core.frame import Frame
from clavicle.core.rows import Rows, column
from clavicle.core.skeleton import J


@dataclass(frozen=True, eq=False)
class Labels(Rows):
    """The people who are really in a frame.

    Attributes
    ----------
    ids : (N,) int
        The same for a person throughout a sequence.
    box : (N, 4) float
        The upper body's left, top, width and height in pixels.
    xy : (N, 14, 2) float
        Pixels; NaN where unlabelled or outside the image.
    xyz : (N, 14, 3) float
        Metres in the camera's frame; NaN where unknown.
    visible : (N, 14) bool
        The camera sees this person at the joint, and not a body's thickness in front of it.
    difficult : (N,) bool
        The head, or more than half of the upper body, is hidden.
    """

    ids: np.ndarray = column(dtype=np.int64)
    box: np.ndarray = column(4)
    xy: np.ndarray = column(J, 2)
    xyz: np.ndarray = column(J, 3)
    visible: np.ndarray = column(J, dtype=bool)
    difficult: np.ndarray = column(dtype=bool)


@dataclass(frozen=True, eq=False)
class Example:
    frame: Frame
    labels: Labels


@dataclass(frozen=True, eq=False)
class GeneratedExample(Example):
    """An example that also knows what each pixel shows.

    Attributes
    ----------
    owner : (H, W) uint8
        The `labels.ids` entry of the person at each pixel, or 0.
    parts : (H, W) uint8
        An index into `skeleton.PARTS`, or `LOWER_BODY`, or `NO_PART`.
    room : (4, 4) float
        From the camera's frame to a level one with z up and its origin on the floor under the camera.
    """

    owner: np.ndarray
    parts: np.ndarray
    room: np.ndarray
