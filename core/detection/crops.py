"""Each proposal's own upright, metric crop of the full-resolution depth.

A crop is what a camera would see if it looked straight at the neck, rolled so that the torso is upright.
Crop coordinates are a column, a row, and metres behind the neck.
"""

from typing import NamedTuple, Self

import numba
import numpy as np

from clavicle.core.frame import DepthImage, Frame
from clavicle.core.skeleton import HEAD, HIPS, NECK

WIDTH, HEIGHT = 64, 96
STRIDE = 4  # pixels to a cell of the crop network's output
PITCH = 0.025  # metres to a pixel, at the neck
NECK_PIXEL = np.array([31.5, 29.5])
DISTANCE = 4.4  # metres; every neck is moved to this depth, at which the trunk sees the same scale
NEAREST = 0.3  # metres, after that move
OUT_OF_VIEW = -1.0  # the value of a pixel outside the picture; one with no reading is 0
UPRIGHT_PULL = 0.08  # metres; it steadies the roll of a torso that points at the camera


class CropPoses(NamedTuple):
    """Where the crops' cameras look."""

    axes: np.ndarray  # (K, 3, 3) right, down and forward as rows, in the camera's frame
    distance: np.ndarray  # (K,) metres to the neck

    @classmethod
    def around(cls, xyz: np.ndarray) -> Self:
        """From joints (K, J, 3) in the camera's frame."""
        distance = np.linalg.norm(xyz[:, NECK], axis=1)
        forward = xyz[:, NECK] / distance[:, None]
        down = xyz[:, HIPS].mean(axis=1) - (xyz[:, NECK] + xyz[:, HEAD]) / 2 + (0, UPRIGHT_PULL, 0)
        down -= forward * (down * forward).sum(axis=1, keepdims=True)
        down /= np.linalg.norm(down, axis=1, keepdims=True) + 1e-9
        return cls(np.stack([np.cross(down, forward), down, forward], axis=1), distance)

    def to_crop(self, xyz: np.ndarray) -> np.ndarray:
        """Points (K, M, 3) from the camera's frame to crop coordinates."""
        turned, distance = xyz @ self.axes.transpose(0, 2, 1), self.distance[:, None, None]
        along = np.maximum(turned[..., 2:], 0.1)
        return np.concatenate(
            [turned[..., :2] * (distance / PITCH / along) + NECK_PIXEL, along - distance], 2
        )

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `to_crop`."""
        distance = self.distance[:, None, None]
        along = np.maximum(points[..., 2:] + distance, 0.1)
        return (
            np.concatenate([(points[..., :2] - NECK_PIXEL) * (PITCH * along / distance), along], 2)
            @ self.axes
        )


def crop(frame: Frame, poses: CropPoses) -> np.ndarray:
    """(K, 1, HEIGHT, WIDTH) float32 metres, with each neck at DISTANCE."""
    return _crop(frame.depth_image(), np.ascontiguousarray(poses.axes), poses.distance)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _crop(image: DepthImage, axes: np.ndarray, distance: np.ndarray) -> np.ndarray:
    crops = np.empty((len(axes), 1, HEIGHT, WIDTH), np.float32)
    depth, depth_scale, fx, fy, cx, cy = image
    for k in range(len(axes)):
        right, down, forward, far = axes[k, 0], axes[k, 1], axes[k, 2], distance[k]
        for row in range(HEIGHT):
            below = (row - NECK_PIXEL[1]) * PITCH
            for column in range(WIDTH):
                aside = (column - NECK_PIXEL[0]) * PITCH
                per_z = 1 / (far * forward[2] + aside * right[2] + below * down[2])
                u = (far * forward[0] + aside * right[0] + below * down[0]) * per_z * fx + cx + 0.5
                v = (far * forward[1] + aside * right[1] + below * down[1]) * per_z * fy + cy + 0.5
                value = OUT_OF_VIEW
                if per_z > 0 and 0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]:
                    z = depth[int(v), int(u)] * depth_scale
                    value = max(DISTANCE + far * (z * per_z - 1), NEAREST) if z else 0.0
                crops[k, 0, row, column] = value
    return crops
