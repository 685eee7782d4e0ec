"""Random furniture and clutter, standing on y = 0 round the origin and facing +z."""

import numpy as np
from numpy.random import Generator

from clavicle.models.synthesis.geometry import X, Y, Z, turn
from clavicle.models.synthesis.shapes import BALL, BOX, TUBE, Shape

CORNERS = [(x, z) for x in (-1, 1) for z in (-1, 1)]


def _any_kind(rng: Generator) -> int:
    return int(rng.integers(3))


def _mostly_box(rng: Generator, otherwise: int) -> int:
    return BOX if rng.random() < 0.65 else otherwise


def seat(rng: Generator, height: float) -> list[Shape]:
    return sofa(rng, height) if rng.random() < 0.25 else chair(rng, height)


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


def bed(rng: Generator, height: float, occupied: bool) -> list[Shape]:
    """Long in z, with its head toward −z, and perhaps a blanket."""
    shapes = [Shape(BOX, (0, height / 2, 0), (0.36, height / 2, 1.05))]
    if rng.random() < 0.4:
        size = 0.38, 0.25 if occupied else rng.uniform(0.05, 0.2), 0.8
        shapes.append(Shape(BALL, (0, height + 0.05, rng.uniform(0.1, 0.5)), size))
    if rng.random() < 0.25:
        shapes.append(Shape(BALL, (0, height + 0.02, -0.78), (0.3, 0.07, 0.2)))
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


def heap(rng: Generator) -> list[Shape]:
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


def _empty_seat(rng: Generator) -> list[Shape]:
    return seat(rng, rng.uniform(0.4, 0.55))


def _empty_bed(rng: Generator) -> list[Shape]:
    return bed(rng, rng.uniform(0.4, 0.95), occupied=False)


PIECES = 4 * [table, heap] + 3 * [_empty_seat] + 2 * [cabinet, shelves, stand] + [curtain, _empty_bed]


def any_piece(rng: Generator) -> list[Shape]:
    return PIECES[rng.integers(len(PIECES))](rng)
