"""The back end for the first Kinect."""

import ctypes
import os
import re
import sys
import time
from typing import Any

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.devices.kinect import registration
from clavicle.devices.lenses import INTRINSICS
from clavicle.devices.live import usb
from clavicle.devices.live.driver import (
    Capture,
    FoundCamera,
    Mode,
    Unavailable,
    choose_camera,
    choose_mode,
    periods,
)
from clavicle.devices.source import SourceInfo

if sys.platform != "win32":
    sys.setdlopenflags(os.RTLD_LAZY)  # fakenect lacks some of the library's functions
try:
    import freenect
except ImportError as error:
    raise Unavailable(
        "The library for the Kinect v1 is not installed. Install libfreenect (`sudo apt install "
        "libfreenect-dev`), then Clavicle's `kinect` extra (`uv sync --extra kinect`)."
    ) from error

FAMILY = usb.Family(
    "Kinect v1",
    r"045e:02(ae|b0|bf|c2)",
    "It needs its power supply as well as USB.",
    "libfreenect",
    "Linux may need `sudo modprobe -r gspca_kinect`, and Windows the libusbK driver.",
)
_MODE = Mode(registration.WIDTH, registration.HEIGHT, 30)
_TICKS = 60e6  # a second, of the camera's 32-bit clock
_CAMERA_ONLY = 2  # FREENECT_DEVICE_CAMERA
_LIBRARY = ctypes.CDLL(freenect.__file__)  # its symbols include those of the libfreenect that it loaded


def find() -> list[FoundCamera]:
    _, serials = _cameras()
    return [
        FoundCamera(f"kinect:{serial or i}", FAMILY.title, (str(_MODE),)) for i, serial in enumerate(serials)
    ]


def connect(identifier: str, mode: Mode | None, color: bool) -> "KinectConnection":
    context, serials = _cameras()
    index = choose_camera(serials, identifier, FAMILY.title)
    choose_mode([_MODE], mode)
    if (device := freenect.open_device(context, index)) is None:
        raise ClavicleError(usb.cannot_open(FAMILY))
    return KinectConnection(context, device, serials[index], color)


class KinectConnection:
    """Takes raw disparities, and turns them into millimetres by the camera's own table."""

    def __init__(self, context: Any, device: Any, serial: str | None, color: bool) -> None:
        self._context, self._device = context, device
        self._color: np.ndarray | None = None
        self._capture: Capture | None = None
        self._count = self._ticks = 0
        freenect.set_depth_mode(device, freenect.RESOLUTION_MEDIUM, freenect.DEPTH_11BIT)
        freenect.set_video_mode(device, freenect.RESOLUTION_MEDIUM, freenect.VIDEO_RGB)
        own = registration.of_device(_LIBRARY, _address(device))
        self._registration = own or registration.typical()
        color = color and self._registration.alignment is not None
        self.info = SourceInfo(
            "kinect",
            self._registration.camera,
            _MODE.fps,
            has_color=color,
            serial=serial,
            assumed=() if own else INTRINSICS,
            notes=() if own else ("The Kinect gave no calibration, so distances follow a typical one's.",),
            color_aligned=own is not None,
        )
        freenect.set_depth_callback(device, self._on_depth)
        if freenect.start_depth(device) < 0:
            raise ClavicleError(usb.cannot_open(FAMILY))
        if color:
            freenect.set_video_callback(device, self._on_color)
            freenect.start_video(device)

    def _on_color(self, _: Any, image: np.ndarray, __: int) -> None:
        self._color = image.copy()

    def _on_depth(self, _: Any, raw: np.ndarray, ticks: int) -> None:
        # The camera's clock wraps every 71 seconds, so it only tells how many frames have passed.
        self._count += periods((ticks - self._ticks) % 2**32 / _TICKS, _MODE.fps)
        self._ticks = ticks
        self._capture = Capture(self._registration.millimetres[raw], None, time.monotonic(), self._count)

    def read(self) -> Capture | None:
        if freenect.process_events(self._context) < 0:
            raise ClavicleError("It stopped answering; check its cable and its power supply.")
        capture, self._capture, align = self._capture, None, self._registration.alignment
        if capture is None or capture.depth is None or self._color is None or align is None:
            return capture
        return capture._replace(color=align(self._color, capture.depth, self.info.depth_scale))

    def close(self) -> None:
        freenect.close_device(self._device)  # which stops its streams
        freenect.shutdown(self._context)


def _cameras() -> tuple[Any, list[str | None]]:
    context = freenect.init()
    if context is None or (count := freenect.num_devices(context)) < 1:
        raise usb.not_found(FAMILY)
    # The package claims the motor too. On model 1473 and Kinect for Windows, that needs the audio firmware.
    if hasattr(_LIBRARY, "freenect_select_subdevices"):
        _LIBRARY.freenect_select_subdevices(ctypes.c_void_p(_address(context)), _CAMERA_ONLY)
    return context, registration.serials(_LIBRARY, _address(context), count)


def _address(handle: Any) -> int:
    """The C pointer within one of the package's handles, which shows it only in its `repr`."""
    return int(re.findall(r"0x[0-9a-fA-F]+", repr(handle))[0], 16)
