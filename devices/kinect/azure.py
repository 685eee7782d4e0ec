"""The Azure Kinect back end."""

import os
import sys
from contextlib import suppress
from typing import Any

from clavicle.core.errors import ClavicleError
from clavicle.devices.kinect.calibration import DEPTH_MODES, Calibration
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
from clavicle.devices.pictures import decode_color
from clavicle.devices.playback import DamagedImage
from clavicle.devices.source import SourceInfo

try:
    import pyk4a
except ImportError as error:
    raise Unavailable(
        "The library for the Azure Kinect is not installed. Install Microsoft's Azure Kinect Sensor SDK, "
        "then Clavicle's `azure` extra (`uv sync --extra azure`)."
    ) from error

FAMILY = usb.Family(
    "Azure Kinect",
    r"045e:097[a-e]",
    "It needs a USB 3 port and its power supply.",
    "the Azure Kinect Sensor SDK",
    "Check it with k4aviewer; its depth engine needs a graphics card with OpenGL 4.4, "
    "and on Linux the X session that DISPLAY names.",
)
_NEEDS_X = (
    "The Azure Kinect opens, but its depth engine does not start: on Linux it needs an X session on this "
    "computer's own graphics card. Log in to the desktop, and set DISPLAY=:0 and XAUTHORITY for Clavicle."
)
_MODES = [Mode(*size, fps) for size in DEPTH_MODES for fps in (30, 15, 5) if (*size, fps) != (1024, 1024, 30)]
_COLOR_SIZE = (1280, 720)


def find() -> list[FoundCamera]:
    modes = tuple(map(str, _MODES))
    return [
        FoundCamera(
            f"kinect:{serial or 'azure'}", FAMILY.title, modes, None if serial else usb.cannot_open(FAMILY)
        )
        for serial in _serials()
    ]


def connect(identifier: str, mode: Mode | None, color: bool) -> "AzureConnection":
    serials = _serials()
    index = choose_camera(serials, identifier, FAMILY.title)
    try:
        return AzureConnection(index, choose_mode(_MODES, mode), color)
    except pyk4a.K4AException as error:
        if sys.platform == "linux" and serials[index] and not _has_local_display():
            raise ClavicleError(_NEEDS_X) from error
        raise ClavicleError(f"{usb.cannot_open(FAMILY, error)} {FAMILY.driver}") from error


class AzureConnection:
    """Gives the same images as a recording of it would."""

    def __init__(self, index: int, mode: Mode, color: bool) -> None:
        self._mode, self._stamp, self._number = mode, 0.0, 0
        config = pyk4a.Config(
            color_resolution=pyk4a.ColorResolution.RES_720P if color else pyk4a.ColorResolution.OFF,
            color_format=pyk4a.ImageFormat.COLOR_MJPG,
            depth_mode=pyk4a.DepthMode[DEPTH_MODES[mode.width, mode.height][0]],
            camera_fps=pyk4a.FPS[f"FPS_{mode.fps}"],
            synchronized_images_only=False,
        )
        self._device = pyk4a.PyK4A(config, index)
        self._device.start()
        self._calibration = Calibration(
            self._device.calibration_raw,
            (mode.width, mode.height),
            _COLOR_SIZE if color else None,
            "The camera",
        )
        camera = self._calibration.depth.camera
        self.info = SourceInfo("kinect", camera, mode.fps, has_color=color, serial=self._device.serial)

    def read(self) -> Capture | None:
        try:
            capture: Any = self._device.get_capture(timeout=250)
        except pyk4a.K4ATimeoutException:
            return None
        except pyk4a.K4AException as error:
            raise ClavicleError("It stopped answering; check its cable and its power supply.") from error
        if capture.depth is None:
            return None
        stamp, depth, color = capture.depth_timestamp_usec / 1e6, None, None
        if capture.depth.shape == (self._mode.height, self._mode.width):
            depth = self._calibration.depth.undistorted(capture.depth)
            if self.info.has_color and capture.color is not None:
                with suppress(DamagedImage):
                    color = self._calibration.alignment(decode_color(capture.color.tobytes()), depth, 0.001)
        self._number += periods(stamp - self._stamp, self._mode.fps)
        self._stamp = stamp
        return Capture(depth, color, stamp, self._number)

    def close(self) -> None:
        self._device.stop()


def _has_local_display() -> bool:
    return os.environ.get("DISPLAY", "").startswith(":")  # one forwarded by ssh has no graphics card


def _serials() -> list[str | None]:
    """One for each camera; None for one that does not open."""
    serials: list[str | None] = [None] * pyk4a.connected_device_count()
    if not serials:
        raise usb.not_found(FAMILY)
    for index in range(len(serials)):
        with suppress(pyk4a.K4AException):
            device = pyk4a.PyK4A(device_id=index)
            device.open()
            serials[index] = device.serial
            device.close()
    return serials
