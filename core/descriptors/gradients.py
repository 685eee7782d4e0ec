"""The descriptors that rest on gradients: HOG, of brightness or of depth, and HONV."""

import numpy as np

from clavicle.core.descriptors.cells import histograms, l2_hys

ORIENTATIONS = 9  # in half a turn
HOG_SIZE = 3 * ORIENTATIONS
AZIMUTHS, ZENITHS = 8, 6
HONV_SIZE = AZIMUTHS * ZENITHS
STEEPEST = 5.0  # an outline votes as this slope, however far behind it the background lies


def intensity_hog(gray: np.ndarray, counted: np.ndarray) -> np.ndarray:
    magnitude, angle = gradient(gray.astype(np.float32))
    return hog(magnitude * counted, angle, floor=2.0)


def depth_hog(depth: np.ndarray, focal: float, counted: np.ndarray) -> np.ndarray:
    slope, angle = slopes(depth, focal)
    return hog(np.minimum(slope, STEEPEST) * counted, angle, floor=0.3)


def honv(depth: np.ndarray, focal: float, counted: np.ndarray) -> np.ndarray:
    """Histograms of the surface normal's azimuth and zenith."""
    slope, angle = slopes(depth, focal)
    zenith = np.minimum(np.arctan(slope) * (ZENITHS / (np.pi / 2)), ZENITHS - 1).astype(np.int64)
    return l2_hys(histograms(sector(angle, AZIMUTHS) * ZENITHS + zenith, counted, HONV_SIZE), 0.1)


def hog(magnitude: np.ndarray, angle: np.ndarray, floor: float) -> np.ndarray:
    """Nine orientations without the gradient's sign, then eighteen with it."""
    signed = histograms(sector(angle, 2 * ORIENTATIONS), magnitude, 2 * ORIENTATIONS)
    unsigned = signed[..., :ORIENTATIONS] + signed[..., ORIENTATIONS:]
    return np.dstack([normalise_in_blocks(unsigned, floor), normalise_in_blocks(signed, floor)])


def normalise_in_blocks(cells: np.ndarray, floor: float) -> np.ndarray:
    """Each cell's mean over the four blocks of 2 × 2 cells that hold it, after each block's L2-Hys."""
    padded = np.pad(cells, ((1, 1), (1, 1), (0, 0)))
    blocks = np.dstack([padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]])
    a, b, c, d = np.dsplit(l2_hys(blocks, floor), 4)
    return (a[1:, 1:] + b[1:, :-1] + c[:-1, 1:] + d[:-1, :-1]) / 4


def gradient(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The magnitude and angle of the central differences."""
    down, across = np.gradient(image)
    return np.sqrt(across * across + down * down), np.arctan2(down, across)


def slopes(depth: np.ndarray, focal: float) -> tuple[np.ndarray, np.ndarray]:
    """Metres of depth for each metre across the view, and the angle in which depth grows."""
    magnitude, angle = gradient(depth)
    return magnitude * np.float32(focal) / np.maximum(depth, 1e-3), angle


def sector(angle: np.ndarray, count: int) -> np.ndarray:
    return np.floor(angle * np.float32(count / (2 * np.pi)) + np.float32(1e-5)).astype(np.int64) % count
