"""The pinhole camera."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, with (0, 0) at the centre of the first pixel.

    The camera's frame is in metres: x right, y down, z forward.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def project(self, xyz: np.ndarray) -> np.ndarray:
        """Points (..., 3) to pixels (..., 2) as (u, v)."""
        return xyz[..., :2] / xyz[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def back_project(self, uv: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) at depths (...) to points (..., 3)."""
        z = np.asarray(z)[..., None]
        return np.concatenate([(uv - np.array([self.cx, self.cy])) / (self.fx, self.fy) * z, z], axis=-1)

    def mirrored(self) -> "Camera":
        """The camera of this image flipped left to right."""
        return replace(self, cx=self.width - 1 - self.cx)

    def resized(self, width: int, height: int) -> "Camera":
        """The camera of this image resampled to another size."""
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return Camera(width, height, self.fx * across, self.fy * down, cx, cy)

    def rotated(self, degrees: int) -> "Camera":
        """The camera of this image turned clockwise by a multiple of 90 degrees."""
        if degrees % 360 == 0:
            return self
        quarter = Camera(self.height, self.width, self.fy, self.fx, self.height - 1 - self.cy, self.cx)
        return quarter.rotated(degrees - 90)
