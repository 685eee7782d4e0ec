"""Blankets, drapes, heaps and curtains, each a height field on a regular grid."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from clavicle.models.synthesis.geometry import X, Y, turn
from clavicle.models.synthesis.shapes import BALL, Cloth, Shape

CELL = 0.035  # metres
OVERHANG = 3  # cells beyond a bed's edge, over which a cover falls
NEIGHBOURS = np.ones((3, 3), np.uint8)


@cache
def _faces(rows: int, columns: int) -> np.ndarray:
    """Triangles that face +y, where rows run along z and columns along x."""
    corner = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (corner + np.array([0, columns, 1, 1, columns, columns + 1], np.int32)).reshape(-1, 3)


def _grid(half_width: float, half_length: float) -> tuple[np.ndarray, np.ndarray]:
    """Each node's x and z, both (rows, columns)."""
    x, z = (np.arange(-half, half + CELL, CELL, dtype=np.float32) for half in (half_width, half_length))
    return np.broadcast_to(x, (len(z), len(x))), np.broadcast_to(z[:, None], (len(z), len(x)))


def _noise(rng: Generator, shape: tuple[int, ...], along: float, across: float) -> np.ndarray:
    """Smooth noise of about unit size, with features of these lengths in metres."""
    coarse = int(shape[0] * CELL / along) + 2, int(shape[1] * CELL / across) + 2
    return cv2.resize(rng.standard_normal(coarse, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def _wrinkles(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Ridges from 0 to 1."""
    return np.exp(-3 * np.abs(_noise(rng, shape, *rng.uniform(0.12, 0.6, 2))))


def _sheet(x: np.ndarray, y: np.ndarray, z: np.ndarray, kept: np.ndarray, covers: bool = False) -> Cloth:
    faces = _faces(*y.shape)
    return Cloth(np.dstack([x, y, z]).reshape(-1, 3).astype(float), faces[kept.ravel()[faces[:, 1]]], covers)


def cover(
    rng: Generator, half_size: tuple[float, float], height: float, body: np.ndarray | None, top: float
) -> Cloth:
    """A sheet or quilt on a bed that is long in z, from `top` to the foot.

    It is draped over the points of a `body` (V, 3) or, with none, left rumpled.
    """
    x, z = _grid(*(half + OVERHANG * CELL for half in half_size))
    lift: np.ndarray = np.zeros(x.shape, np.float32)
    if body is None:
        lumps = _noise(rng, x.shape, *rng.uniform(0.2, 0.7, 2)).clip(min=0)
        lift += rng.uniform(0, 0.11) * lumps + rng.uniform(0, 0.07) * _wrinkles(rng, x.shape)
    else:
        under = body[body[:, 2] > top - CELL]
        nodes = np.rint((under[:, ::-2] - (z[0, 0], x[0, 0])) / CELL).astype(int)
        np.maximum.at(lift, tuple(nodes.clip(0, np.array(x.shape) - 1).T), under[:, 1] - height)
        span = 3 + 2 * int(rng.integers(5))  # a stiff cover bridges the gap between the legs
        lift = cv2.morphologyEx(lift, cv2.MORPH_CLOSE, np.ones((span, span), np.uint8))
    steepest = rng.uniform(0.5, 2.2)
    for _ in range(8):
        lift = np.maximum(lift, cv2.dilate(lift, NEIGHBOURS) - steepest * CELL)
    thickness = rng.uniform(0.01, 0.025) if rng.random() < 0.5 else rng.uniform(0.025, 0.07)
    lift = np.maximum(cv2.GaussianBlur(lift, (0, 0), 0.5 + 20 * thickness), lift - 0.6 * thickness)
    lift += thickness + rng.uniform(0, 0.03) * _wrinkles(rng, x.shape)
    beyond = np.maximum(np.abs(x) - half_size[0], np.abs(z) - half_size[1]).clip(min=0) / (OVERHANG * CELL)
    y = (height + lift - beyond**2 * (lift + rng.uniform(0.05, 0.5))).clip(min=0.005)
    kept = z > top + rng.normal(0, 0.15) * x + 0.03 * _noise(rng, x.shape, 0.5, 0.3)
    if rng.random() < (0.6 if body is None else 0.15):  # thrown back on one side
        kept &= rng.choice([-1, 1]) * x < half_size[0] * (0.5 + 0.5 * _noise(rng, x.shape, 0.8, 0.8))
    hem = kept & ~cv2.erode(kept.view(np.uint8), NEIGHBOURS).view(bool)
    return _sheet(x, y - hem * thickness, z, kept, body is not None)


def heap(rng: Generator, height: float = 0.0) -> Cloth:
    """Laundry, a bag or a rolled-up rug, on a surface at this height."""
    wide, long = rng.uniform(0.15, 0.5), rng.uniform(0.2, 0.9)
    x, z = _grid(wide, long)
    dome = 1 - (x / wide) ** 2 - (z / long) ** 2
    lumps = 1 + 0.5 * _noise(rng, x.shape, *rng.uniform(0.15, 0.5, 2))
    y = rng.uniform(0.06, 0.35) * np.sqrt((dome * lumps).clip(min=0)) + 0.03 * _wrinkles(rng, x.shape)
    return _sheet(x, height + y - 0.03, z, dome > -0.2)


def pile(rng: Generator, height: float = 0.0) -> list[Shape | Cloth]:
    """Cushions, bags and clothes, thrown on a surface at this height."""
    pieces: list[Shape | Cloth] = []
    for _ in range(rng.integers(2, 7)):
        place, tilt = (
            np.array([rng.normal(0, 0.25), height, rng.normal(0, 0.3)]),
            turn(Y, rng.uniform(0, np.pi)),
        )
        if rng.random() < 0.5:
            size, lean = rng.uniform((0.06, 0.05, 0.1), (0.25, 0.15, 0.4)), turn(X, rng.normal(0, 0.5))
            pieces.append(
                Shape(BALL, np.add(place, (0, size[1] * rng.uniform(0.3, 2), 0)), size, tilt @ lean)
            )
        else:
            lump = heap(rng)
            pieces.append(lump._replace(vertices=rng.uniform(0.4, 1) * lump.vertices @ tilt + place))
    return pieces


def hanging(rng: Generator, half_width: float, bottom: float, top: float) -> list[Cloth]:
    """Both sides of a curtain or a garment, in folds across x."""
    x, down = _grid(half_width, (top - bottom) / 2)
    folds = rng.uniform(0.01, 0.06) * _noise(rng, x.shape, 1.5, rng.uniform(0.07, 0.2))
    bulge = rng.uniform(0, 0.12) * (1 - (x / half_width) ** 2)
    y, kept = (top + bottom) / 2 - down, np.ones(x.shape, bool)
    return [_sheet(x, y, folds + bulge, kept), _sheet(-x, y, -folds - bulge, kept)]
