"""Depth-buffer kernels. Each draws into `depth` (H, W) metres and `surface` (H, W) ids, in camera space.

`lens` is (fx, fy, cx, cy).
"""

import math

import numba
import numpy as np

from clavicle.models.synthesis.shapes import BALL, BOX

NEAREST = 0.3  # metres; anything nearer is not drawn
Lens = tuple[float, float, float, float]


@numba.njit(cache=True, nogil=True)
def draw_mesh(
    depth: np.ndarray, surface: np.ndarray, lens: Lens, points: np.ndarray, faces: np.ndarray, ids: np.ndarray
) -> None:
    """Draw the outside of a closed mesh, with one surface id for each face."""
    height, width = depth.shape
    us, vs = np.empty(len(points)), np.empty(len(points))
    for i in range(len(points)):
        z = max(points[i, 2], NEAREST)
        us[i], vs[i] = points[i, 0] / z * lens[0] + lens[2], points[i, 1] / z * lens[1] + lens[3]
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        area = (us[b] - us[a]) * (vs[c] - vs[a]) - (us[c] - us[a]) * (vs[b] - vs[a])
        if area > -1e-9 or min(points[a, 2], points[b, 2], points[c, 2]) < NEAREST:
            continue
        left, right = math.ceil(min(us[a], us[b], us[c])), math.floor(max(us[a], us[b], us[c]))
        top, bottom = math.ceil(min(vs[a], vs[b], vs[c])), math.floor(max(vs[a], vs[b], vs[c]))
        for v in range(max(0, top), min(height, bottom + 1)):
            for u in range(max(0, left), min(width, right + 1)):
                p = ((us[b] - u) * (vs[c] - v) - (us[c] - u) * (vs[b] - v)) / area
                q = ((us[c] - u) * (vs[a] - v) - (us[a] - u) * (vs[c] - v)) / area
                if p >= 0 and q >= 0 and p + q <= 1:
                    z = p * points[a, 2] + q * points[b, 2] + (1 - p - q) * points[c, 2]
                    if z < depth[v, u]:
                        depth[v, u], surface[v, u] = z, ids[face]


@numba.njit(cache=True, nogil=True)
def _pixel_range(axes: np.ndarray, centre: np.ndarray, lens: Lens, axis: int, size: int) -> tuple[int, int]:
    """The columns (axis 0) or rows (axis 1) that a solid's bounding box can cover."""
    low, high, behind = math.inf, -math.inf, 0
    for corner in range(8):
        across, z = centre[axis], centre[2]
        for i in range(3):
            sign = 1 if corner >> i & 1 else -1
            across, z = across + sign * axes[axis, i], z + sign * axes[2, i]
        behind += z < 0.1
        pixel = across / max(z, 0.1) * lens[axis] + lens[axis + 2]
        low, high = min(low, pixel), max(high, pixel)
    if behind:
        return 0, size if behind < 8 else 0
    return max(0, math.ceil(low)), min(size, math.floor(high) + 1)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def draw_solids(
    depth: np.ndarray,
    surface: np.ndarray,
    lens: Lens,
    kinds: np.ndarray,
    axes: np.ndarray,
    inverses: np.ndarray,
    centres: np.ndarray,
    ids: np.ndarray,
) -> None:
    """Ray-cast unit boxes, balls and tubes, each under an affine map: `axes` (S, 3, 3) and `centres`."""
    height, width = depth.shape
    for n in range(len(kinds)):
        m, c, kind = inverses[n], centres[n], kinds[n]
        left, right = _pixel_range(axes[n], c, lens, 0, width)
        top, bottom = _pixel_range(axes[n], c, lens, 1, height)
        ox = -(m[0, 0] * c[0] + m[0, 1] * c[1] + m[0, 2] * c[2])  # the camera, in the solid's frame
        oy = -(m[1, 0] * c[0] + m[1, 1] * c[1] + m[1, 2] * c[2])
        oz = -(m[2, 0] * c[0] + m[2, 1] * c[1] + m[2, 2] * c[2])
        round_in_y = 1.0 if kind == BALL else 0.0
        per_column = 1 / lens[0]
        for v in range(top, bottom):
            y = (v - lens[3]) / lens[1]
            for u in range(left, right):
                x = (u - lens[2]) * per_column
                dx = m[0, 0] * x + m[0, 1] * y + m[0, 2] + 1e-9
                dy = m[1, 0] * x + m[1, 1] * y + m[1, 2] + 1e-9
                dz = m[2, 0] * x + m[2, 1] * y + m[2, 2] + 1e-9
                if kind == BOX:
                    per_x, per_z = 1 / dx, 1 / dz
                    enter = max(-ox * per_x - abs(per_x), -oz * per_z - abs(per_z))
                    leave = min(-ox * per_x + abs(per_x), -oz * per_z + abs(per_z))
                else:
                    a, b = dx * dx + dz * dz + round_in_y * dy * dy, ox * dx + oz * dz + round_in_y * oy * dy
                    discriminant = b * b - a * (ox * ox + oz * oz + round_in_y * oy * oy - 1)
                    if discriminant < 0:
                        continue
                    enter, leave = (-b - math.sqrt(discriminant)) / a, (-b + math.sqrt(discriminant)) / a
                if kind != BALL:
                    per_y = 1 / dy
                    enter, leave = max(enter, -oy * per_y - abs(per_y)), min(leave, -oy * per_y + abs(per_y))
                if NEAREST < enter <= leave and enter < depth[v, u]:
                    depth[v, u], surface[v, u] = enter, ids[n]
