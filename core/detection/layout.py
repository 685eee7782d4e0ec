"""What the trunk reads and writes."""

from typing import NamedTuple

import cv2
import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.core.skeleton import J

LARGEST = 1024  # pixels a side after resampling
MULTIPLE = 32  # the trunk takes sides that are multiples of this
UNIT = 0.2  # metres; the networks' offsets are multiples of this

# Where each group of the trunk's output channels starts.
HEATMAPS = 0  # J logits that someone's joint is in this cell
NECK_ANCHOR = HEATMAPS + J  # the logit that someone should be proposed from their neck, here
ACROSS = NECK_ANCHOR + 1  # at an anchor: J offsets to that person's joints, to the right
DOWN = ACROSS + J
DEEPER = DOWN + J  # from their neck's depth
VISIBLE = DEEPER + J  # J logits that those joints are visible
MASK = VISIBLE + J  # the logit of "some person" in each quarter of the cell
HEAD_ANCHOR = MASK + 4  # a trunk of model format 1 ends before these two
PELVIS_ANCHOR = HEAD_ANCHOR + 1
CHANNELS = PELVIS_ANCHOR + 1
ANCHORS = (NECK_ANCHOR, HEAD_ANCHOR, PELVIS_ANCHOR)


class TrunkOutput(NamedTuple):
    depth: np.ndarray  # (H, W) float32 metres, as the trunk read it; 0 for no reading
    features: np.ndarray  # (h, w, F) float32: its last hidden layer
    outputs: np.ndarray  # (h, w, CHANNELS) float32
    focal: float  # pixels
    stride: int  # pixels to a cell


def resample(frame: Frame, focal: float) -> tuple[np.ndarray, Camera]:
    """The frame's depth (h, w) in float32 metres at a focal length, and its camera."""
    camera = frame.camera
    width = max(1, round(camera.width * focal / camera.fx))
    height = max(1, round(camera.height * focal / camera.fy))
    if max(width, height) > LARGEST:
        widest = 2 * np.degrees(np.arctan(LARGEST / 2 / focal))
        raise ClavicleError(
            f"Focal lengths of {camera.fx:g} and {camera.fy:g} pixels on a {camera.width}×{camera.height} "
            f"image make a view wider than {widest:.0f}°. Check the intrinsics: they must be in pixels."
        )
    small = cv2.resize(frame.depth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return small * np.float32(frame.depth_scale), camera.resized(width, height)


def pad(depth: np.ndarray) -> np.ndarray:
    """Depth padded with no reading to sides that the trunk takes. Up to three pixels are cut instead."""
    height, width = (MULTIPLE * max(1, (side + MULTIPLE - 4) // MULTIPLE) for side in depth.shape)
    padded = np.zeros((height, width), np.float32)
    padded[: len(depth), : depth.shape[1]] = depth[:height, :width]
    return padded
