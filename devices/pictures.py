"""PNG and JPEG pictures, and the plain image operations that several back ends need."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from clavicle.devices.lenses import MAX_SIDE
from clavicle.devices.playback import DamagedImage

SIXTEEN_BITS = ("I;16", "I;16B", "I")  # Pillow's modes for them
_FORMATS = ("PNG", "JPEG", "TIFF", "PPM", "BMP")
_TO_RGB = {  # bytes for each pixel, and OpenCV's conversion
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
}


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, IndexError, cv2.error, Image.DecompressionBombError) as error:
        raise DamagedImage("its picture cannot be decoded") from error


def open_picture(data: bytes) -> Image.Image:
    """A picture of which only the header has been read."""
    with _damage():
        return Image.open(BytesIO(data), formats=_FORMATS)


def decode_color(data: bytes) -> np.ndarray:
    """(H, W, 3) RGB from the bytes of a picture."""
    picture = open_picture(data)
    if max(picture.size) > MAX_SIDE:
        raise DamagedImage(f"it claims {picture.width}x{picture.height} pixels")
    with _damage():
        return np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))


def decode_depth(data: bytes, size: tuple[int, int]) -> np.ndarray:
    """(H, W) uint16 from the bytes of a 16-bit picture that must have this width and height."""
    from clavicle.devices import png  # numba takes a while to import

    picture = open_picture(data)
    if picture.mode not in SIXTEEN_BITS:
        raise DamagedImage("it is not a 16-bit picture")
    if picture.size != size:
        raise DamagedImage("it has {}x{} pixels instead of {}x{}".format(*picture.size, *size))
    if png.is_plain(data):
        return png.decode(data, *size)
    with _damage():
        return np.array(picture, np.uint16)


def unpack_color(data: bytes, encoding: str, width: int, height: int) -> np.ndarray:
    """(H, W, 3) RGB from a camera's own bytes, in a pixel format named as in `_TO_RGB`, or MJPG."""
    if encoding == "mjpg":
        return decode_color(data)
    if encoding not in _TO_RGB:
        raise DamagedImage(f"its pixel format, {encoding}, is unknown")
    channels, conversion = _TO_RGB[encoding]
    rows = height * 3 // 2 if encoding == "nv12" else height
    if len(data) != rows * width * channels:
        raise DamagedImage(f"it has {len(data)} bytes instead of {rows * width * channels}")
    image = np.frombuffer(data, np.uint8).reshape(rows, width, channels)
    with _damage():
        return image.copy() if conversion is None else cv2.cvtColor(image, conversion)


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
