"""PNG and JPEG pictures, and the plain image operations that several back ends need."""

from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from clavicle.devices.playback import DamagedImage
from clavicle.devices.view import MAX_SIDE

_FORMATS = ("PNG", "JPEG", "TIFF", "PPM", "BMP")
_FAULTS = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def open_picture(data: bytes) -> Image.Image:
    """A picture of which only the header has been read."""
    try:
        return Image.open(BytesIO(data), formats=_FORMATS)
    except _FAULTS as error:
        raise DamagedImage("it is not a readable picture") from error


def pixels(picture: Image.Image, mode: str) -> np.ndarray:
    """Decode a picture, in one of Pillow's modes."""
    if max(picture.size) > MAX_SIDE:
        raise DamagedImage(f"it claims {picture.width}x{picture.height} pixels")
    try:
        return np.array(picture if picture.mode == mode else picture.convert(mode))
    except _FAULTS as error:
        raise DamagedImage(f"its picture is damaged ({error})") from error


def decode_color(data: bytes) -> np.ndarray:
    """(H, W, 3) RGB from the bytes of a picture."""
    return pixels(open_picture(data), "RGB")


def encode_jpeg(color: np.ndarray) -> bytes:
    """The bytes of a JPEG picture from (H, W, 3) RGB."""
    blue_first = cv2.cvtColor(color, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", blue_first, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()


def fitted(color: np.ndarray, width: int, height: int) -> np.ndarray:
    """Colour that shows the same view as the depth, at the depth's size."""
    if color.shape[:2] == (height, width):
        return color
    if color.shape[:2] == (1024, 1280):  # a Kinect or Xtion adds 64 rows below its 4:3 view
        color = color[:960]
    return cv2.resize(color, (width, height), interpolation=cv2.INTER_AREA)


def unmirrored(image: np.ndarray, mirrored: bool) -> np.ndarray:
    """The image as the camera saw it."""
    return cv2.flip(image, 1) if mirrored else image
