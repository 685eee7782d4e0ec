"""What a stream's properties say about its images, and decoding them."""

import math
import struct
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.devices.lenses import KINECT_V2_SIZE, check_size, is_plausible, typical_camera
from clavicle.devices.oni.records import DEPTH_NODE, DESCRIPTION
from clavicle.devices.pictures import decode_color, unmirrored, unpack_color
from clavicle.devices.playback import DamagedImage

# OpenNI2's pixel formats.
MILLIMETRES, TENTHS, SHIFT_2, SHIFT_3 = 100, 101, 102, 103
RGB, UYVY, GREY, GREY_16, JPEG, YUYV = 200, 201, 202, 203, 204, 205
DEPTH_SCALES = {MILLIMETRES: 0.001, TENTHS: 0.0001}
_OPENNI1_FORMATS = {1: RGB, 2: UYVY, 3: GREY, 4: GREY_16, 5: JPEG}
_ENCODINGS = {RGB: ("rgb8", 3), UYVY: ("uyvy", 2), YUYV: ("yuyv", 2), GREY: ("mono8", 1)}
_FALSE_V2_FOCAL = 457.1  # pixels: a view of 58.5° across 512
_CODECS = (b"NONE", b"JPEG", b"16zP", b"16zT", b"Im8z")


@dataclass(frozen=True, eq=False)
class Layout:
    """How to turn a stream's payloads into un-mirrored images."""

    codec: bytes
    pixel_format: int
    mirrored: bool
    camera: Camera  # of the cropped, un-mirrored image
    uncropped: Camera
    lens_known: bool
    fps: int
    shift_to_depth: np.ndarray | None  # millimetres for each of the 65536 disparities

    @property
    def depth_scale(self) -> float:
        return DEPTH_SCALES.get(self.pixel_format, 0.001)

    def depth(self, payload: bytes) -> np.ndarray:
        depth = unmirrored(self._bytes(payload, 2).view(np.uint16)[..., 0], self.mirrored)
        return depth if self.shift_to_depth is None else self.shift_to_depth[depth]

    def color(self, payload: bytes) -> np.ndarray:
        if self.codec == b"JPEG" or self.pixel_format == JPEG:
            color = decode_color(payload)
        elif self.pixel_format == GREY_16:
            grey = self._bytes(payload, 2).view(np.uint16)
            color = np.repeat((grey * (255 / max(grey.max(), 1))).astype(np.uint8), 3, axis=2)
        elif self.pixel_format in _ENCODINGS:
            encoding, per_pixel = _ENCODINGS[self.pixel_format]
            data = self._bytes(payload, per_pixel).tobytes()
            color = unpack_color(data, encoding, self.camera.width, self.camera.height)
        else:
            raise DamagedImage(f"its pixel format, {self.pixel_format}, is unknown")
        return unmirrored(color, self.mirrored)

    def _bytes(self, payload: bytes, per_pixel: int) -> np.ndarray:
        shape = (self.camera.height, self.camera.width, per_pixel)
        if self.codec != b"NONE":
            from clavicle.devices.oni.codecs import decode  # numba takes a while to import

            return decode(self.codec, payload, math.prod(shape)).reshape(shape)
        if len(payload) != math.prod(shape):
            raise DamagedImage(f"it has {len(payload)} bytes instead of {math.prod(shape)}")
        return np.frombuffer(payload, np.uint8).reshape(shape).copy()


def layout_of(node_type: int, codec: bytes, properties: dict[str, bytes], path: Path) -> Layout:
    """The layout that a stream's properties describe. Raises `ClavicleError` if they describe none."""

    def integer(name: str) -> int:
        return int.from_bytes(properties.get(name, b"")[:8], "little")

    is_depth = node_type == DEPTH_NODE
    if codec not in _CODECS or (is_depth and codec == b"JPEG"):
        raise ClavicleError(f"{path} stores images in an unknown way ({codec!r}). It is probably damaged.")
    if not (mode := _unpacked("<3I", properties, "xnMapOutputMode")):
        raise ClavicleError(f"{path} does not state the size of its images. It is probably damaged.")
    width, height, fps = mode
    check_size(width, height, path)

    lens = _lens(width, height, properties, integer("ZPD"))
    # Recorded through libfreenect2's driver, which states a Kinect v1's lens and hides its mirroring.
    kinect_v2 = (width, height) == KINECT_V2_SIZE and bool(lens and abs(lens.fx - _FALSE_V2_FOCAL) < 1)
    kinect_v2 &= DESCRIPTION not in properties
    lens = None if kinect_v2 else lens
    camera = uncropped = lens or typical_camera(width, height)
    cropped, x, y, across, down = _unpacked("<I4H", properties, "xnCropping") or (0,) * 5
    if cropped:
        check_size(across, down, path)
        camera = replace(camera, width=across, height=down, cx=camera.cx - x, cy=camera.cy - y)
    if mirrored := bool(integer("xnMirror")) != kinect_v2:
        camera, uncropped = camera.mirrored(), uncropped.mirrored()

    usual = MILLIMETRES if is_depth else _OPENNI1_FORMATS.get(integer("xnPixelFormat"), RGB)
    pixel_format, table = integer("oniPixelFormat") or usual, None
    if is_depth and pixel_format not in DEPTH_SCALES:
        stored = properties.get("S2D", b"")[: 2 * 65536]
        if pixel_format not in (SHIFT_2, SHIFT_3) or len(stored) < 2:
            raise ClavicleError(
                f"{path} holds pixel format {pixel_format}, which is not a distance. "
                "Record it again with depth in millimetres."
            )
        table = np.frombuffer(stored.ljust(2 * 65536, b"\0"), np.uint16)
    return Layout(codec, pixel_format, mirrored, camera, uncropped, lens is not None, fps, table)


def camera_from_view(width: int, height: int, horizontal: float, vertical: float) -> Camera | None:
    """Intrinsics from a field of view in radians, with OpenNI's principal point; None if it is no view."""
    if not (0.01 < horizontal < 3 and 0.01 < vertical < 3):
        return None
    fx, fy = width / 2 / math.tan(horizontal / 2), height / 2 / math.tan(vertical / 2)
    return Camera(width, height, fx, fy, width / 2, height / 2)


def _lens(width: int, height: int, properties: dict[str, bytes], plane_distance: int) -> Camera | None:
    cameras = []
    if view := _unpacked("<2d", properties, "xnFOV"):
        cameras.append(camera_from_view(width, height, *view))
    if (pixel := _unpacked("<d", properties, "ZPPS")) and pixel[0]:
        focal = plane_distance / pixel[0]
        cameras.append(
            Camera(width, height, focal * width / 1280, focal * height / 960, width / 2, height / 2)
        )
    if (old := _unpacked("<3d", properties, "xnRealWorldTranslationData")) and old[1] * old[2]:
        focal = old[0] / (old[1] * old[2])
        cameras.append(Camera(width, height, focal, focal, width / 2, height / 2))
    return next((camera for camera in cameras if camera and is_plausible(camera)), None)


def _unpacked(form: str, properties: dict[str, bytes], name: str) -> tuple | None:
    value = properties.get(name, b"")
    return struct.unpack(form, value) if len(value) == struct.calcsize(form) else None
