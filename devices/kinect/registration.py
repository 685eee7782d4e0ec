"""The first Kinect's factory calibration. libfreenect has it, but its Python package does not pass it on."""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np

from clavicle.core.camera import Camera
from clavicle.devices.lenses import is_plausible, typical_camera
from clavicle.devices.optics import Alignment, Lens, rigid

WIDTH, HEIGHT = 640, 480
_RAW_VALUES, _MAX_MILLIMETRES = 2048, 10000  # the last raw value means no reading


class _Registration(ctypes.Structure):
    """`freenect_registration`, from libfreenect_registration.h."""

    _fields_ = (
        ("reg_info", ctypes.c_int32 * 29),
        ("start_lines", ctypes.c_uint16),
        ("other_lines", ctypes.c_uint16 * 2),
        ("baselines", ctypes.c_float * 2),
        ("reference_distance", ctypes.c_float),
        ("reference_pixel_size", ctypes.c_float),
        ("const_shift", ctypes.c_double),
        ("raw_to_mm", ctypes.POINTER(ctypes.c_uint16)),
        ("depth_to_rgb_shift", ctypes.POINTER(ctypes.c_int32)),  # in 256ths of a pixel
        ("table", ctypes.POINTER(ctypes.c_int32)),  # for each pixel, x in 256ths and y
    )


class _Attributes(ctypes.Structure):
    """`freenect_device_attributes`, a linked list."""

    _fields_ = (("next", ctypes.c_void_p), ("serial", ctypes.c_char_p))


@dataclass(frozen=True, eq=False)
class Registration:
    camera: Camera
    millimetres: np.ndarray  # (65536,) uint16 for each raw value; 0 for no reading
    alignment: Alignment | None


def of_device(library: Any, device: int) -> Registration | None:
    """Read from the open device at this address; None where the library cannot tell, as fakenect cannot."""
    if not hasattr(library, "freenect_copy_registration"):
        return None
    library.freenect_copy_registration.restype = _Registration
    stored = library.freenect_copy_registration(ctypes.c_void_p(device))
    focal = stored.reference_distance / (2 * stored.reference_pixel_size or np.inf)
    camera = Camera(WIDTH, HEIGHT, focal, focal, WIDTH / 2, HEIGHT / 2)
    if not is_plausible(camera):
        return None

    def to_color(u: int, v: int, millimetres: int) -> tuple[float, float] | None:
        at = 2 * (v * WIDTH + u)
        x = (stored.table[at] + stored.depth_to_rgb_shift[millimetres]) / 256
        return (x, stored.table[at + 1] - stored.start_lines) if 0 <= x < WIDTH else None

    millimetres = _in_range(np.array(stored.raw_to_mm[:_RAW_VALUES]))
    return Registration(camera, millimetres, Alignment.fitted_to(WIDTH, HEIGHT, to_color))


def typical() -> Registration:
    """That of an average Kinect: 75 mm from projector to camera, and a reference plane at 1.2 m."""
    camera = typical_camera(WIDTH, HEIGHT)
    shift = ((np.arange(_RAW_VALUES) - 800) / 4 - 0.375) * 0.1042  # centimetres on that plane
    color = Lens(Camera(WIDTH, HEIGHT, 525, 525, camera.cx, camera.cy))
    alignment = Alignment.between(camera, color, rigid(np.eye(3), np.array([-0.023, 0, 0])))
    return Registration(camera, _in_range(1200 * 7.5 / (7.5 - shift)), alignment)


def serials(library: Any, context: int, count: int) -> list[str | None]:
    """The serial number of each camera; None where it cannot be told."""
    found: list[str | None] = []
    address = ctypes.c_void_p()
    if hasattr(library, "freenect_list_device_attributes"):
        library.freenect_list_device_attributes(ctypes.c_void_p(context), ctypes.byref(address))
    following = address.value
    while following:
        attributes = _Attributes.from_address(following)
        serial = (attributes.serial or b"").decode(errors="replace")
        found.append(serial if serial.strip("0") else None)  # later models give zeros
        following = attributes.next
    return found if len(found) == count else [None] * count


def _in_range(millimetres: np.ndarray) -> np.ndarray:
    """A table for any 16-bit value. Past the first distance out of range, the formula has wrapped round."""
    beyond = np.cumsum((millimetres >= _MAX_MILLIMETRES) | (millimetres < 0)) > 0
    table = np.zeros(65536, np.uint16)
    table[: _RAW_VALUES - 1] = np.where(beyond, 0, millimetres)[:-1]
    return table
