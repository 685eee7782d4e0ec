"""Lenses: taking the distortion out of depth, and bringing colour into the depth camera's view."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from clavicle.core.camera import Camera

_MID_ROOM = 2.5  # metres; where depth has no reading, colour is taken as if from here


@dataclass(frozen=True)
class Lens:
    """A camera with distortion, in OpenCV's order: k1, k2, p1, p2, k3, and perhaps k4, k5, k6."""

    camera: Camera
    distortion: tuple[float, ...] = (0, 0, 0, 0, 0)

    def pixels(self, camera: Camera, rotation: np.ndarray | None = None) -> np.ndarray:
        """(H, W, 2) float32: where this lens sees each ray of a pinhole camera, once it is rotated."""
        inverse = np.eye(3) if rotation is None else rotation.T
        size = camera.width, camera.height
        return cv2.initUndistortRectifyMap(
            _matrix(self.camera),
            np.array(self.distortion, float),
            inverse,
            _matrix(camera),
            size,
            cv2.CV_32FC2,
        )[0]

    def undistorted(self, depth: np.ndarray) -> np.ndarray:
        """The depth image of `camera` as a pinhole. Values are never blended, which would invent surfaces."""
        return cv2.remap(depth, self._nearest, None, cv2.INTER_NEAREST)

    @cached_property
    def _nearest(self) -> np.ndarray:
        return np.nan_to_num(self.pixels(self.camera), nan=-1).clip(-1, 32767).round().astype(np.int16)


@dataclass(frozen=True, eq=False)
class Alignment:
    """Where the colour camera sees each depth pixel: at `far + parallax / z`, with z in metres.

    The cameras are centimetres apart, so from half a metre on this is true to about a pixel.
    """

    far: np.ndarray  # (H, W, 2) float32
    parallax: np.ndarray  # (H, W, 2) float32

    @classmethod
    def between(cls, depth: Camera, color: Lens, depth_to_color: np.ndarray) -> "Alignment":
        """From a calibration: the transform (4, 4) takes points to the colour camera's frame, in metres."""
        rotation, shift = depth_to_color[:3, :3], depth_to_color[:3, 3]
        far = color.pixels(depth, rotation)
        # Seen from the colour camera, the points at 1 m are the rays of a pinhole with its centre moved.
        x, y, z = rotation.T @ shift
        fx, fy = depth.fx * (1 + z), depth.fy * (1 + z)
        moved = Camera(depth.width, depth.height, fx, fy, depth.cx - depth.fx * x, depth.cy - depth.fy * y)
        return cls(far, color.pixels(moved, rotation) - far)

    @classmethod
    def fitted_to(
        cls, width: int, height: int, convert: Callable[[int, int, int], tuple[float, float] | None]
    ) -> "Alignment | None":
        """From a driver that converts one (u, v, millimetres) at a time; None if it converts too few."""
        grid = [
            (u, v, millimetres)
            for u in range(width // 20, width, max(width // 10, 1))
            for v in range(height // 20, height, max(height // 10, 1))
            for millimetres in (700, 1500, 5000)
        ]
        samples = np.array([(*point, *seen) for point in grid if (seen := convert(*point))], float)
        if len(samples) < len(grid) // 2:
            return None

        def terms(u: np.ndarray, v: np.ndarray) -> np.ndarray:
            return np.stack(
                [(u / width) ** i * (v / height) ** j for i in range(4) for j in range(4 - i)], -1
            )

        design = np.column_stack([terms(samples[:, 0], samples[:, 1]), 1000 / samples[:, 2]])
        weights = np.linalg.lstsq(design, samples[:, 3:])[0]
        far = (terms(*np.meshgrid(np.arange(width), np.arange(height))) @ weights[:-1]).astype(np.float32)
        return cls(far, np.full_like(far, weights[-1]))

    def __call__(self, color: np.ndarray, depth: np.ndarray, depth_scale: float) -> np.ndarray:
        """The colour (H, W, 3) of each depth pixel; black where the colour camera does not see."""
        nearness = np.where(depth, depth, np.float32(_MID_ROOM / depth_scale))
        np.divide(np.float32(1 / depth_scale), nearness, out=nearness)
        pixels = cv2.merge([nearness, nearness])
        pixels *= self.parallax
        pixels += self.far
        return cv2.remap(color, pixels, None, cv2.INTER_LINEAR)


def rigid(rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    """The transform (4, 4) that rotates, then translates."""
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = rotation, translation
    return transform


def _matrix(camera: Camera) -> np.ndarray:
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
