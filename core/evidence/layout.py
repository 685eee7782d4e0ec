"""The geometry that the network is trained for, and its view of a frame."""

import cv2
import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.core.people import J

FOCAL = 176.0  # pixels: every frame is resampled to this focal length
STRIDE = 4  # pixels to a cell of the trunk's maps
MIDDLE = (STRIDE - 1) / 2  # the pixel at the centre of the first cell
LARGEST = 1024  # pixels a side after resampling, which is a field of view of 142°

FEATURES = 48  # channels of the trunk's last hidden layer, which the judge reads too
# The channels of its maps. The first J are logits that someone's joint is here, and the next that a neck is.
# Read at a neck are each joint's offsets from it, in units of UNIT metres, and the logits that it is visible.
# The last four are the logit of "some person" in each quarter of the cell.
PERSON, ACROSS, DOWN, DEEPER, VISIBLE, MASK = J, J + 1, 2 * J + 1, 3 * J + 1, 4 * J + 1, 5 * J + 1
CHANNELS = MASK + 4
UNIT = 0.2


def shrink(frame: Frame) -> tuple[np.ndarray, Camera]:
    """The frame's depth (h, w) in float32 metres at the network's focal length, and its camera."""
    camera = frame.camera
    width = max(1, round(camera.width * FOCAL / camera.fx))
    height = max(1, round(camera.height * FOCAL / camera.fy))
    if max(width, height) > LARGEST:
        raise ClavicleError(
            f"Focal lengths of {camera.fx:g} and {camera.fy:g} pixels on a {camera.width}×{camera.height} "
            "image make a view wider than 142°. Check the intrinsics: they must be in pixels."
        )
    small = cv2.resize(frame.depth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return small * np.float32(frame.depth_scale), camera.resized(width, height)


def pad(z: np.ndarray) -> np.ndarray:
    """Depth padded with no reading to sides that are multiples of 32. Up to three pixels are cut instead."""
    height, width = (32 * max(1, (side + 28) // 32) for side in z.shape)
    padded = np.zeros((height, width), np.float32)
    padded[: len(z), : z.shape[1]] = z[:height, :width]
    return padded
