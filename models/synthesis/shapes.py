"""The solids that rooms, furniture and clothes are made of."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clavicle.core.skeleton import NO_PART
from clavicle.models.synthesis.geometry import LEVEL

BOX, BALL, TUBE = 0, 1, 2


class Shape(NamedTuple):
    """A box, an ellipsoid or a cylinder along y. `size` holds its three half-widths, in metres."""

    kind: int
    centre: ArrayLike
    size: ArrayLike
    tilt: np.ndarray = LEVEL
    part: int = NO_PART  # the body part that a piece of clothing counts as


@dataclass(frozen=True, eq=False)
class Prop:
    """Shapes that move as one, placed in the world by a rotation and an origin."""

    shapes: list[Shape]
    rotation: np.ndarray = field(default_factory=lambda: LEVEL)
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))
