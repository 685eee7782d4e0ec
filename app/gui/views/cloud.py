"""Draws a depth image as a cloud of points, on the CPU: no view needs OpenGL."""

import numba
import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.frame import Frame

MOST_POINTS = 80_000  # larger images are thinned to about this many
LARGEST_POINT = 8  # pixels


@numba.njit(cache=True, nogil=True)
def _splat(
    depth: np.ndarray,
    colors: np.ndarray,
    stride: int,
    matrix: np.ndarray,
    footprint: float,
    lowest: float,
    highest: float,
    canvas: np.ndarray,
) -> None:
    """`matrix` (5, 4) takes (u d, v d, d, 1) to the canvas's (x w, y w, distance, w) and the height."""
    rows, columns = canvas.shape
    nearest = np.full((rows, columns), np.inf, np.float32)
    out = np.empty(5)
    for v in range(0, depth.shape[0], stride):
        for u in range(0, depth.shape[1], stride):
            d = float(depth[v, u])
            if d == 0:
                continue
            for k in range(5):
                out[k] = (matrix[k, 0] * u + matrix[k, 1] * v + matrix[k, 2]) * d + matrix[k, 3]
            if out[3] <= 1e-3 or not lowest <= out[4] <= highest:
                continue
            shrink = 1 / out[3]
            x, y = out[0] * shrink, out[1] * shrink
            if not (0 <= x < columns and 0 <= y < rows):
                continue
            side = min(1 + int(footprint * d * shrink), LARGEST_POINT)
            left, top = max(int(x) - side // 2, 0), max(int(y) - side // 2, 0)
            for row in range(top, min(top + side, rows)):
                for column in range(left, min(left + side, columns)):
                    if out[2] < nearest[row, column]:
                        nearest[row, column] = out[2]
                        canvas[row, column] = colors[v, u]


def draw_cloud(
    frame: Frame,
    colors: np.ndarray,
    room: np.ndarray,
    view: np.ndarray,
    size: tuple[int, int],
    heights: tuple[float, float] = (-np.inf, np.inf),
) -> np.ndarray:
    """The frame's points as a (height, width) uint32 ARGB image, transparent where there are none.

    Parameters
    ----------
    colors : (H, W) uint32
        Each pixel's ARGB.
    room : (4, 4)
        From the camera's frame to the room's.
    view : (4, 4)
        From the room's frame to (x w, y w, distance, w), with x and y in the image's pixels.
    size
        The image's width and height.
    heights
        Only points between these heights in the room, in metres, are drawn.
    """
    camera = frame.camera
    stride = int(np.ceil(np.sqrt(frame.depth.size / MOST_POINTS)))
    to_camera = np.eye(4)
    to_camera[:2, :3] = [
        [1 / camera.fx, 0, -camera.cx / camera.fx],
        [0, 1 / camera.fy, -camera.cy / camera.fy],
    ]
    to_camera[:3] *= frame.depth_scale
    to_room = room @ to_camera
    magnification = np.linalg.norm(view[0, :3] - view[3, :3] * (view[0, :3] @ view[3, :3]))
    footprint = magnification * stride * frame.depth_scale / camera.fx
    canvas = np.zeros(size[::-1], np.uint32)
    depth = np.require(frame.depth, requirements=["C", "W"])
    matrix = np.vstack([view @ to_room, to_room[2]])
    _splat(depth, colors, stride, matrix, footprint, float(heights[0]), float(heights[1]), canvas)
    return canvas


def warm_up() -> None:
    """Compile or load the kernel, so that the GUI thread never has to."""
    frame = Frame(np.zeros((1, 1), np.uint16), Camera(1, 1, 1, 1, 0, 0))
    draw_cloud(frame, np.zeros((1, 1), np.uint32), np.eye(4), np.eye(4), (1, 1))
