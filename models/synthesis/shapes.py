"""The solids and sheets that rooms, furniture and clothes are made of."""

from collections.abc import Sequence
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


class Cloth(NamedTuple):
    """A sheet of triangles, seen only from the side on which they run anticlockwise."""

    vertices: np.ndarray  # (V, 3)
    faces: np.ndarray  # (F, 3) int32
    covers: bool = False  # it lies over someone


@dataclass(frozen=True, eq=False)
class Prop:
    """Shapes that move as one, placed in the world by a rotation and an origin."""

    shapes: Sequence[Shape | Cloth]
    rotation: np.ndarray = field(default_factory=lambda: LEVEL)
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))
