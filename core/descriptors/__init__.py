"""Histograms over cells of 6 × 6 pixels: I-HOG on brightness, and D-HOG, HONV and HDD on depth."""

from collections.abc import Sequence

import numpy as np

from clavicle.core.descriptors.cells import CELL
from clavicle.core.descriptors.gradients import HOG_SIZE, HONV_SIZE, depth_hog, honv, intensity_hog
from clavicle.core.descriptors.hdd import HDD_SIZE, hdd

__all__ = ["CELL", "SIZES", "describe"]

SIZES = {"ihog": HOG_SIZE, "dhog": HOG_SIZE, "honv": HONV_SIZE, "hdd": HDD_SIZE}
ON_DEPTH = {"dhog": depth_hog, "honv": honv, "hdd": hdd}


def describe(
    names: Sequence[str], depth: np.ndarray, gray: np.ndarray, focal: float, counted: np.ndarray
) -> list[np.ndarray]:
    """Each named descriptor, as (H / 6, W / 6, size) float32 from 0 to 1.

    Parameters
    ----------
    depth : (H, W) float32
        Metres, with no holes. H and W are multiples of 6.
    gray : (H, W) uint8
        Read only by I-HOG.
    focal : float
        The focal length of these images, in pixels.
    counted : (H, W) bool
        The pixels that vote.
    """
    return [
        intensity_hog(gray, counted) if name == "ihog" else ON_DEPTH[name](depth, focal, counted)
        for name in names
    ]
