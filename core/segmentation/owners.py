"""The image of who owns each pixel."""

import math

import numba
import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.observations import NO_ONE
from clavicle.core.segmentation.samples import Samples

FOCAL = 150  # pixels; at 3 m, that is the samples' own pitch


def owner_image(samples: Samples, camera: Camera) -> np.ndarray:
    """(h, w) int16, for `Observations.owner`."""
    shrink = min(FOCAL / camera.fx, 1)
    owner = np.full((math.ceil(camera.height * shrink), math.ceil(camera.width * shrink)), NO_ONE, np.int16)
    _paint(samples, owner, owner.shape[1] / camera.width, owner.shape[0] / camera.height)
    return owner


@numba.njit(cache=True, nogil=True)
def _paint(samples: Samples, owner: np.ndarray, across: float, down: float) -> None:
    """Each sample fills the pixels whose centres lie in its square."""
    for i in range(len(samples.pixel)):
        u, v, half = samples.pixel[i, 0] + 0.5, samples.pixel[i, 1] + 0.5, samples.pixel[i, 2] / 2
        left, right = int((u - half) * across + 0.5), min(int((u + half) * across + 0.5), owner.shape[1])
        for row in range(max(int((v - half) * down + 0.5), 0), min(int((v + half) * down + 0.5), len(owner))):
            for column in range(max(left, 0), right):
                owner[row, column] = samples.place[i, 0]
