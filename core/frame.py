"""One picture from a depth camera."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clavicle.core.camera import Camera

# A frame is blind when under this share of its pixels read a distance beyond so many metres.
BLIND_SHARE, COVERED_WITHIN = 0.001, 0.12


class DepthImage(NamedTuple):
    """A frame's depth and lens, as numba's kernels take them."""

    depth: np.ndarray
    depth_scale: float
    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True, eq=False)
class Frame:
    """An un-mirrored, upright depth image and what is known of it.

    Attributes
    ----------
    depth : (H, W) uint16
        Distance along the camera's z axis in units of `depth_scale` metres; 0 for no reading.
    index : int
        Counts the source's frames from 0.
    time : float
        Seconds since the source's first frame, by the source's clock.
    color : (H, W, 3) uint8 or None
        RGB, aligned to the depth.
    sequence : bool
        False for an unrelated still: no state passes to it from the frame before.
    utc : float or None
        For a live frame, when it arrived: seconds since 1970 by the computer's clock.
    color_fault : str or None
        Why the source's colour image for this frame could not be read.
    """

    depth: np.ndarray
    camera: Camera
    index: int = 0
    time: float = 0.0
    depth_scale: float = 0.001
    color: np.ndarray | None = None
    sequence: bool = True
    utc: float | None = None
    color_fault: str | None = None

    def __post_init__(self) -> None:
        shape = (self.camera.height, self.camera.width)
        if self.depth.dtype != np.uint16 or self.depth.shape != shape:
            raise ValueError(
                f"depth must be uint16 of the camera's shape {shape}, "
                f"not {self.depth.dtype} of shape {self.depth.shape}"
            )

    @property
    def is_blind(self) -> bool:
        """Whether the camera saw next to nothing, as when it is covered. That is not an empty room."""
        sample = self.depth[::4, ::4]
        readings = int(np.count_nonzero(sample > int(COVERED_WITHIN / self.depth_scale)))
        return readings <= BLIND_SHARE * sample.size

    def rotated(self, degrees: int) -> "Frame":
        """The depth alone, turned clockwise by a multiple of 90 degrees."""
        depth = np.ascontiguousarray(np.rot90(self.depth, -degrees // 90))
        return replace(self, depth=depth, camera=self.camera.rotated(degrees), color=None)

    def depth_image(self) -> DepthImage:
        camera, depth = self.camera, np.require(self.depth, requirements=["C", "W"])
        return DepthImage(depth, *map(float, (self.depth_scale, camera.fx, camera.fy, camera.cx, camera.cy)))

    def metres(self) -> np.ndarray:
        """Depth as (H, W) float32 metres, 0 for no reading."""
        return self.depth * np.float32(self.depth_scale)
