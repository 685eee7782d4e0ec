"""Random furniture and clutter, standing on y = 0 round the origin and facing +z."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from clavicle.models.synthesis import cloth
from clavicle.models.synthesis.beds import empty_bed
from clavicle.models.synthesis.geometry import X, Y, Z, turn
from clavicle.models.synthesis.shapes import BALL, BOX, TUBE, Cloth, Shape

CORNERS = [(x, z) for x in (-1, 1) for z in (-1, 1)]


def _any_kind(rng: Generator) -> int:
    return int(rng.integers(3))


def _mostly_box(rng: Generator, otherwise: int) -> int:
    return BOX if rng.random() < 0.65 else otherwise


def seat(rng: Generator, height: float) -> list[Shape]:
    kinds = 5 * [chair] + 2 * [sofa, office_chair] + [wheelchair]
    return kinds[rng.integers(len(kinds))](rng, height)


def sofa(rng: Generator, height: float) -> list[Shape]:
    """Deep enough to sink into, and often against a wall."""
    wide, behind = rng.uniform(0.35, 1.1), rng.uniform(-0.3, -0.16)
    shapes = [
        Shape(BOX, (0, height / 2, 0.05), (wide, height / 2 + 0.05, 0.35)),
        Shape(BOX, (0, height, behind), (wide, rng.uniform(0.35, 0.6), 0.12)),
    ]
    shapes += [Shape(_mostly_box(rng, BALL), (x, height + 0.1, 0), (0.12, 0.18, 0.35)) for x in (-wide, wide)]
    for _ in range(rng.integers(3)):  # cushions
        centre = rng.uniform(-wide, wide), height + 0.2, behind + 0.12
        shapes.append(Shape(BALL, centre, (0.22, 0.22, 0.09), turn(X, rng.normal(-0.3, 0.2))))
    if rng.random() < 0.3:
        shapes.append(Shape(BOX, (0, 1.2, behind - 0.1), (wide + 0.2, 1.2, 0.02)))
    return shapes


def chair(rng: Generator, height: float) -> list[Shape]:
    back = rng.uniform(0.12, 0.42)
    wide = rng.uniform(0.2, 0.3) if rng.random() < 0.8 else rng.uniform(0.4, 1)
    shapes = [
        Shape(BOX, (0, height, 0.1), (wide, rng.uniform(0.02, 0.08), 0.23)),
        Shape(_mostly_box(rng, BALL), (0, height + 0.1 + back, -0.2), (wide, back, rng.uniform(0.02, 0.09))),
    ]
    if rng.random() < 0.2:  # a back of slats
        shapes[1:] = [Shape(BOX, (x, height + back, -0.2), (0.02, back, 0.015)) for x in (-wide, wide)]
        levels = np.linspace(height + back / 2, height + 2 * back, rng.integers(2, 6))
        shapes += [Shape(BOX, (0, y, -0.2), (wide, 0.025, 0.012)) for y in levels]
    if rng.random() < 0.4:  # armrests
        size = rng.uniform(0.02, 0.08), 0.03, 0.18
        shapes += [Shape(BOX, (side * (wide + 0.02), height + 0.2, 0.05), size) for side in (-1, 1)]
    if rng.random() < 0.12:  # a headrest
        shapes.append(Shape(_any_kind(rng), (0, height + 0.18 + 2 * back, -0.22), (0.14, 0.08, 0.04)))
    if rng.random() < 0.1:  # a coat over the back
        shapes.append(Shape(BALL, (0, height + 2 * back - 0.2, -0.22), (wide + 0.04, 0.36, 0.09)))
    leg = 0.018, height / 2, 0.018
    return shapes + [Shape(TUBE, (x * wide * 0.9, height / 2, 0.1 + z * 0.2), leg) for x, z in CORNERS]


def table(rng: Generator) -> list[Shape]:
    wide, deep, height = rng.uniform(0.3, 1.1), rng.uniform(0.25, 0.5), rng.uniform(0.65, 1.05)
    thick = height / 2 if rng.random() < 0.3 else 0.025
    shapes = [Shape(BOX, (0, height - thick, 0), (wide, thick, deep))]
    leg = 0.025, height / 2, 0.025
    shapes += [Shape(BOX, (x * wide * 0.9, height / 2, z * deep * 0.9), leg) for x, z in CORNERS]
    for _ in range(rng.integers(6)):
        screen = np.array([rng.uniform(0.15, 0.3), rng.uniform(0.12, 0.22), 0.03])
        size = rng.uniform(0.03, 0.16, 3) if rng.random() < 0.7 else screen
        centre = rng.uniform(-wide, wide), height + size[1] + rng.uniform(0, 0.1), rng.uniform(-deep, deep)
        shapes.append(Shape(_any_kind(rng), centre, size))
    return shapes


def office_chair(rng: Generator, height: float) -> list[Shape]:
    back = rng.uniform(0.15, 0.38)
    shapes = [
        Shape(TUBE, (0, height, 0.1), (0.24, 0.05, 0.24)),
        Shape(BALL, (0, height + 0.12 + back, -0.2), (rng.uniform(0.2, 0.27), back, 0.06), turn(X, -0.12)),
        Shape(TUBE, (0, height / 2, 0.1), (0.03, height / 2, 0.03)),
    ]
    if rng.random() < 0.6:
        shapes += [Shape(BOX, (x, height + 0.22, 0.05), (0.03, 0.02, 0.14)) for x in (-0.28, 0.28)]
    if rng.random() < 0.3:
        shapes.append(Shape(BALL, (0, height + 0.2 + 2 * back, -0.25), (0.14, 0.09, 0.05)))
    spokes = (turn(Y, spoke * math.tau / 5) for spoke in range(5))
    return shapes + [Shape(BOX, spoke @ (0, 0.07, 0.16), (0.02, 0.02, 0.16), spoke) for spoke in spokes]


def wheelchair(rng: Generator, height: float) -> list[Shape]:
    back, on_edge = rng.uniform(0.2, 0.35), turn(Z, math.pi / 2)
    shapes = [
        Shape(BOX, (0, height, 0.1), (0.23, 0.04, 0.22)),
        Shape(BOX, (0, height + back, -0.18), (0.22, back, 0.025)),
        Shape(BOX, (0, 0.09, 0.5), (0.18, 0.015, 0.08)),
    ]
    for side in (-1, 1):
        shapes += [
            Shape(TUBE, (side * 0.3, 0.3, -0.08), (0.3, 0.02, 0.3), on_edge),
            Shape(TUBE, (side * 0.23, 0.08, 0.35), (0.08, 0.015, 0.08), on_edge),
            Shape(BOX, (side * 0.26, height + 0.23, 0.05), (0.025, 0.02, 0.2)),
            Shape(BOX, (side * 0.23, height / 2, 0.3), (0.015, height / 2, 0.015)),
            Shape(BOX, (side * 0.21, height + 2 * back, -0.26), (0.015, 0.015, 0.08)),
        ]
    return shapes


def cabinet(rng: Generator) -> list[Shape]:
    """Or a bin or a pillar, with something on top."""
    wide, deep, height = rng.uniform(0.15, 0.6), rng.uniform(0.12, 0.4), rng.uniform(0.3, 2.2)
    return [
        Shape(_mostly_box(rng, TUBE), (0, height / 2, 0), (wide, height / 2, deep)),
        Shape(_any_kind(rng), (rng.uniform(-wide, wide), height + 0.08, 0), rng.uniform(0.05, 0.2, 3)),
    ]


def shelves(rng: Generator) -> list[Shape]:
    wide, deep, height = rng.uniform(0.15, 0.6), rng.uniform(0.12, 0.4), rng.uniform(0.3, 2.2)
    shapes = [Shape(BOX, (0, float(y), 0), (wide, 0.015, deep)) for y in np.arange(0.1, height, 0.35)]
    shapes += [Shape(BOX, (x, height / 2, 0), (0.015, height / 2, deep)) for x in (-wide, wide)]
    spots = rng.uniform((-wide, 0, 0), (wide, height, 0), (6, 3))
    return shapes + [Shape(_any_kind(rng), spot, rng.uniform(0.04, 0.16, 3)) for spot in spots]


def stand(rng: Generator) -> list[Shape]:
    """A lamp, a monitor or a drip, on the floor or hung from the ceiling."""
    height = rng.uniform(0.3, 2.2)
    return [
        Shape(TUBE, (0, height * (0.5 if rng.random() < 0.6 else 1.5), 0), (0.03, height / 2, 0.03)),
        Shape(_any_kind(rng), (0, height, 0), rng.uniform(0.04, 0.35, 3), turn(X, rng.normal(0, 0.6))),
    ]


def jumble(rng: Generator) -> list[Shape]:
    """Plants, coats, drapes and machines."""
    scatter, height = rng.uniform(0.08, 0.3), rng.uniform(0.3, 2.2)
    return [
        Shape(
            _any_kind(rng),
            (rng.normal(0, scatter), rng.uniform(0, height), rng.normal(0, scatter)),
            rng.uniform(0.02, 0.25, 3) * (1, 1.8, 1),
            turn(X, rng.normal(0, 0.5)) @ turn(Z, rng.normal(0, 0.5)),
        )
        for _ in range(rng.integers(3, 12))
    ]


def curtain(rng: Generator) -> list[Shape]:
    top, bottom = rng.uniform(1.5, 2.5), rng.uniform(0, 0.9)
    return [
        Shape(
            TUBE,
            (fold * 0.13, (top + bottom) / 2, rng.normal(0, 0.03)),
            (rng.uniform(0.06, 0.14), (top - bottom) / 2, rng.uniform(0.03, 0.08)),
            turn(Y, rng.normal(0, 0.5)) @ turn(Z, rng.normal(0, 0.03)),
        )
        for fold in range(-2, rng.integers(6))
    ]


def blinds(rng: Generator) -> list[Shape]:
    """Upright or level slats, some of them missing."""
    wide, bottom, top = rng.uniform(0.4, 1.5), rng.uniform(0, 1), rng.uniform(1.8, 2.6)
    pitch, angle = rng.uniform(0.08, 0.16), rng.normal(0, 0.6)
    if rng.random() < 0.5:
        size, places = (pitch / 2, (top - bottom) / 2, 0.003), np.arange(-wide, wide, pitch)
        slats = [Shape(BOX, (x, (top + bottom) / 2, 0), size, turn(Y, angle)) for x in places]
    else:
        size, places = (wide, pitch / 2, 0.003), np.arange(bottom, top, pitch)
        slats = [Shape(BOX, (0, y, 0), size, turn(X, angle)) for y in places]
    return [slat for slat in slats if rng.random() < 0.9]


def plant(rng: Generator) -> list[Shape]:
    height, scatter = rng.uniform(0.6, 1.9), rng.uniform(0.08, 0.25)
    leaves = rng.normal((0, 0.7 * height, 0), (scatter, 0.18 * height, scatter), (rng.integers(12, 35), 3))
    size = rng.uniform(0.05, 0.14) * np.array([1, 1.6, 0.3])
    pot = Shape(TUBE, (0, 0.18, 0), (0.16, 0.18, 0.16))
    stem = Shape(TUBE, (0, height / 3, 0), (0.02, height / 3, 0.02))
    tilts = (turn(Y, rng.uniform(0, math.tau)) @ turn(X, rng.normal()) for _ in leaves)
    return [pot, stem, *(Shape(BALL, leaf, size, tilt) for leaf, tilt in zip(leaves, tilts, strict=True))]


def boom(rng: Generator) -> list[Shape]:
    """A jointed arm on a machine or from the ceiling, with a lamp, a screen or a tool at its end."""
    hung, radius = rng.random() < 0.4, rng.uniform(0.025, 0.08)
    joint, tilt = np.array([0, 2.6 if hung else rng.uniform(0.5, 1.3), 0]), turn(X, math.pi * hung)
    base = (rng.uniform(0.12, 0.35), joint[1] / 2, rng.uniform(0.12, 0.3))
    shapes = [] if hung else [Shape(_mostly_box(rng, TUBE), (0, joint[1] / 2, 0), base)]
    for _ in range(rng.integers(2, 5)):
        half = rng.uniform(0.1, 0.3)
        shapes.append(Shape(TUBE, joint + half * tilt[:, 1], (radius, half, radius), tilt))
        joint = joint + 2 * half * tilt[:, 1]
        shapes.append(Shape(BALL, joint, np.full(3, 1.3 * radius)))
        tilt = tilt @ turn(Y, rng.uniform(0, math.tau)) @ turn(X, rng.uniform(0.3, 1.5))
    return [*shapes, Shape(_any_kind(rng), joint, rng.uniform(0.05, 0.3) * np.array([1, 0.4, 1]), tilt)]


def coat_stand(rng: Generator) -> list[Shape | Cloth]:
    top = rng.uniform(1.3, 1.8)
    pole = Shape(TUBE, (0, top / 2 + 0.05, 0), (0.02, top / 2 + 0.05, 0.02))
    return [pole, *cloth.hanging(rng, rng.uniform(0.15, 0.3), top - rng.uniform(0.6, 1.2), top)]


def _screen(rng: Generator) -> list[Cloth]:
    return cloth.hanging(rng, rng.uniform(0.3, 0.9), rng.uniform(0, 0.5), rng.uniform(1.5, 2.4))


def _laundry(rng: Generator) -> list[Cloth]:
    return [cloth.heap(rng)]


def _piled_table(rng: Generator) -> list[Shape | Cloth]:
    top, *rest = table(rng)
    return [top, *rest, *cloth.pile(rng, np.add(top.centre, top.size)[1])]


def _empty_seat(rng: Generator) -> list[Shape | Cloth]:
    height = rng.uniform(0.4, 0.55)
    return [*seat(rng, height), *([cloth.heap(rng, height)] if rng.random() < 0.1 else [])]


# How often each is chosen.
PIECES: dict[Callable[[Generator], Sequence[Shape | Cloth]], int] = {
    table: 5,
    _empty_seat: 5,
    jumble: 4,
    cabinet: 2,
    shelves: 2,
    stand: 2,
    boom: 2,
    curtain: 1,
    _screen: 1,
    blinds: 1,
    plant: 1,
    coat_stand: 1,
    _laundry: 1,
    cloth.pile: 1,
    _piled_table: 1,
    empty_bed: 1,
}
_DRAWS = [piece for piece, count in PIECES.items() for _ in range(count)]


def any_piece(rng: Generator) -> Sequence[Shape | Cloth]:
    return _DRAWS[rng.integers(len(_DRAWS))](rng)
