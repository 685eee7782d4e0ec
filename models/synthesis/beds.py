"""Beds, couches and operating tables, long in z with the head toward −z."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from clavicle.models.synthesis import cloth
from clavicle.models.synthesis.geometry import X, Y, turn
from clavicle.models.synthesis.shapes import BALL, BOX, Cloth, Shape

MATTRESS = 0.08  # half its thickness, in metres


@dataclass(frozen=True)
class Bed:
    """Sizes in metres. The half toward the head is raised by `backrest` radians."""

    half_width: float
    half_length: float
    height: float
    backrest: float = 0.0

    @classmethod
    def random(cls, rng: Generator) -> Self:
        half_width = rng.uniform(0.38, 0.55) if rng.random() < 0.75 else rng.uniform(0.6, 0.9)
        backrest = rng.uniform(0.15, 1) * (half_width < 0.6 and rng.random() < 0.25)
        return cls(half_width, rng.uniform(0.92, 1.08), rng.uniform(0.15, 0.85), backrest)

    @classmethod
    def operating_table(cls, rng: Generator) -> Self:
        return cls(rng.uniform(0.28, 0.38), 1.03, rng.uniform(0.65, 1))

    def frame(self, rng: Generator) -> list[Shape]:
        """The mattress, on a base or a column, and perhaps boards, rails or a sofa's back."""
        wide, long, height = self.half_width, self.half_length, self.height
        raised = turn(X, self.backrest)
        half = wide, MATTRESS, long / 2
        base = (wide, height / 2 - 0.02, long) if rng.random() < 0.6 else (0.2, height / 2 - 0.02, 0.4)
        shapes = [
            Shape(BOX, (0, height - MATTRESS, long / 2), half),
            Shape(BOX, raised @ (0, -MATTRESS, -long / 2) + (0, height, 0), half, raised),
            Shape(BOX, (0, base[1], 0), base),
        ]
        if rng.random() < 0.35:
            for z in (-long, long)[: rng.integers(1, 3)]:
                shapes.append(Shape(BOX, (0, height, 1.03 * z), (wide, rng.uniform(0.15, 0.45), 0.025)))
        if rng.random() < 0.15:
            rail = 0.015, rng.uniform(0.015, 0.1), rng.uniform(0.3, 0.8)
            shapes += [Shape(BOX, (x, height + 0.2, -0.1), rail) for x in (-wide, wide)]
        elif rng.random() < 0.15:
            shapes.append(Shape(BOX, (wide + 0.1, height, 0), (0.12, rng.uniform(0.3, 0.5), long)))
        return shapes

    def pillow(self, rng: Generator, x: float, z: float) -> Shape:
        size = rng.uniform((0.25, 0.04, 0.16), (0.38, 0.09, 0.26))
        centre = x, self.height + 0.01 - min(z, 0) * math.tan(self.backrest), z
        return Shape(BALL, centre, size, turn(X, self.backrest) @ turn(Y, rng.normal(0, 0.15)))

    def cover(self, rng: Generator, body: np.ndarray | None, top: float) -> Cloth:
        return cloth.cover(rng, (self.half_width, self.half_length), self.height, body, top)


def empty_bed(rng: Generator) -> list[Shape | Cloth]:
    """Made or unmade, and perhaps with things left on it."""
    bed = Bed.random(rng)
    pieces: list[Shape | Cloth] = [*bed.frame(rng)]
    head_end = (0.25 - bed.half_length) * math.cos(bed.backrest)
    for _ in range(rng.integers(3)):
        pieces.append(bed.pillow(rng, rng.normal(0, bed.half_width / 4), head_end + abs(rng.normal(0, 0.15))))
    if rng.random() < 0.8:
        pieces.append(bed.cover(rng, None, rng.uniform(head_end, 0.4)))
    if rng.random() < 0.4:
        pieces += cloth.pile(rng, bed.height)
    return pieces
