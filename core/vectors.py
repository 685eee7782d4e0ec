"""Three-vectors as tuples, which cost a numba kernel no allocation."""

import math

import numpy as np
from numba.extending import register_jitable

from clavicle.core.frame import DepthImage

Vector = tuple[float, float, float]


@register_jitable
def get(array: np.ndarray, row: int) -> Vector:
    return np.float64(array[row, 0]), np.float64(array[row, 1]), np.float64(array[row, 2])


@register_jitable
def put(array: np.ndarray, row: int, a: Vector) -> None:
    array[row, 0], array[row, 1], array[row, 2] = a


@register_jitable
def step(a: Vector, direction: Vector, distance: float) -> Vector:
    """a + distance × direction"""
    return a[0] + distance * direction[0], a[1] + distance * direction[1], a[2] + distance * direction[2]


@register_jitable
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@register_jitable
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@register_jitable
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@register_jitable
def norm(a: Vector) -> float:
    """The length; never quite 0, so that it is safe to divide by."""
    return math.sqrt(dot(a, a) + 1e-18)


@register_jitable
def unit(a: Vector) -> Vector:
    return step((0.0, 0.0, 0.0), a, 1 / norm(a))


@register_jitable
def behind(point: Vector, distance: float) -> Vector:
    """The point moved away from the camera."""
    return step(point, point, distance / norm(point))


@register_jitable
def reading_at(image: DepthImage, x: float, y: float, z: float) -> float:
    """The depth in metres at the pixel that shows a point; 0 for no reading, and outside the picture."""
    if not z > 0:
        return 0.0
    u, v = image.cx + image.fx * x / z + 0.5, image.cy + image.fy * y / z + 0.5
    inside = 0 <= u < image.depth.shape[1] and 0 <= v < image.depth.shape[0]
    return image.depth[int(v), int(u)] * image.depth_scale if inside else 0.0
