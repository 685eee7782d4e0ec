"""The faults of a structured-light camera, at its own resolution."""

import cv2
import numpy as np
from numpy.random import Generator

from clavicle.core.camera import Camera

BASELINE = 0.075  # metres from the projector to the camera
DISPARITY_STEP = 0.00285  # per metre: an Xtion's depth comes in steps of this much of its inverse
RANGE = 8.0  # metres
REFERENCE_FOCAL = 538  # the focal length, in pixels, that the sizes of the faults are given for


def sense(depth: np.ndarray, camera: Camera, rng: Generator, noise: float = 1.0) -> np.ndarray:
    """Clean metres (H, W) to uint16 millimetres, with ragged outlines, shadows, holes and steps.

    `noise` scales the faults, and 0 leaves only the limit of range.
    """
    if noise == 0:
        return np.where(depth > RANGE, 0, np.rint(depth * 1e3)).astype(np.uint16)
    height, width = depth.shape
    zoom = camera.fx / REFERENCE_FOCAL

    def blotches(size: float) -> np.ndarray:
        cell = max(1.0, size * zoom)
        coarse = rng.standard_normal((int(height / cell) + 1, int(width / cell) + 1), np.float32)
        return cv2.resize(coarse, (width, height))

    columns, rows = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    across, down = columns + blotches(4) * (noise * zoom), rows + blotches(4) * (noise * zoom)
    depth = cv2.remap(depth, across, down, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    lit = columns - BASELINE * camera.fx / depth  # each point's column as the projector sees it
    shadow = lit > np.minimum.accumulate(lit[:, ::-1], axis=1)[:, ::-1] + 1
    hole = shadow | (depth > RANGE) | (blotches(24) + 0.3 * blotches(6) > 2 / noise**0.5)
    step = DISPARITY_STEP * noise
    disparity = np.rint(1 / (depth * step) + 0.35 * blotches(8)).clip(min=1)
    return np.where(hole, 0, np.rint(1e3 / step / disparity).clip(max=65535)).astype(np.uint16)
