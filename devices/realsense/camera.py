"""The RealSense back end."""

import sys
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.devices.live import usb
from clavicle.devices.live.driver import (
    Capture,
    FoundCamera,
    Mode,
    Unavailable,
    choose_camera,
    choose_mode,
    ranked,
)
from clavicle.devices.optics import Alignment, Lens, rigid
from clavicle.devices.source import SourceInfo

try:
    import pyrealsense2 as rs
except ImportError as error:
    remedy = "Install it (`pip install pyrealsense2`); on Linux it needs the package libusb-1.0-0."
    if sys.platform == "darwin":
        remedy = "It has no ready build for macOS: build librealsense with its Python bindings."
    raise Unavailable(f"The library pyrealsense2 does not load ({error}). {remedy}") from error

FAMILY = usb.Family(
    "RealSense",
    r"8086:(0[ab]|115).*|38e5:.*",
    "Use a USB 3 cable and port, without a hub.",
    "librealsense",
    "Update its firmware with the RealSense Viewer.",
    (
        (
            r"8086:(0b0d|0b3d|0b64|0b68|0aa5|0b48)",
            "A RealSense L515 or SR300 is plugged in. Clavicle cannot use it live, since librealsense "
            "dropped both in version 2.55. Record a .bag file with the Viewer 2.54 or older, and open that.",
        ),
    ),
)
_USB_2 = "The RealSense is on a USB 2 link, which has only its slower modes. Use a USB 3 cable and port."
_RECOMMENDED = Mode(848, 480, 30)  # for a camera that marks no default
_COLOR_MODE = Mode(848, 480, 30)  # wide modes have the colour sensor's full view


def find() -> list[FoundCamera]:
    return [
        FoundCamera(
            f"realsense:{_serial(device) or index}",
            device.get_info(rs.camera_info.name),
            tuple(map(str, _depth_profiles(device))),
        )
        for index, device in enumerate(_devices(rs.context()))
    ]


def connect(identifier: str, mode: Mode | None, color: bool) -> "RealSenseConnection":
    context = rs.context()
    try:
        if identifier.lower().endswith((".bag", ".db3")):  # a stand-in for a camera
            if not Path(identifier).is_file():
                raise ClavicleError(f"{identifier} does not exist.")
            device = context.load_device(identifier)
        else:
            devices = _devices(context)
            device = devices[choose_camera([_serial(each) for each in devices], identifier, FAMILY.title)]
        return RealSenseConnection(context, device, mode, color)
    except RuntimeError as error:
        raise ClavicleError(usb.cannot_open(FAMILY, error)) from error


class RealSenseConnection:
    """Takes frames from the sensors, since the SDK's pipeline drops and repeats them unseen."""

    def __init__(self, context: Any, device: Any, wanted: Mode | None, color: bool) -> None:
        self._owners = context, device  # the sensors stop when these go
        depths = _depth_profiles(device)
        try:
            mode = choose_mode(list(depths), wanted)
        except ClavicleError as error:
            raise ClavicleError(f"{error} {_USB_2 * _on_usb_2(device)}".strip()) from error
        depth_sensor, depth = depths[mode]
        camera, chosen = _lens(depth).camera, {depth_sensor: [depth]}
        colors = _profiles(device, rs.stream.color, rs.format.rgb8) if color else {}
        if colors:
            if mode in colors and colors[mode][0] == depth_sensor:  # a D405: one sensor, so one mode
                color_sensor, profile = colors[mode]
            else:
                as_fast = [each for each in colors if each.fps == mode.fps] or list(colors)
                color_sensor, profile = colors[ranked(as_fast, _COLOR_MODE)[0]]
            chosen.setdefault(color_sensor, []).append(profile)
            extrinsics = depth.get_extrinsics_to(profile)
            depth_to_color = rigid(
                np.reshape(extrinsics.rotation, (3, 3)).T, np.array(extrinsics.translation)
            )
            self._alignment = Alignment.between(camera, _lens(profile), depth_to_color)

        sensors = device.query_sensors()
        self._sensors = [sensors[index] for index in chosen]
        for index, profiles in chosen.items():
            sensors[index].open(profiles)
        unit = float(f"{sensors[depth_sensor].get_option(rs.option.depth_units):.6g}")  # it has 32 bits
        self.info = SourceInfo(
            "realsense",
            camera,
            mode.fps,
            depth_scale=unit,
            has_color=bool(colors),
            serial=_serial(device),
            notes=(f"It runs at {mode}. {_USB_2}",) if _on_usb_2(device) else (),
        )
        self._queue = rs.frame_queue(4, keep_frames=True)
        self._colors: deque[tuple[float, np.ndarray]] = deque(maxlen=3)
        for sensor in reversed(self._sensors):  # colour first, so that the first depth may find some
            sensor.start(self._queue)

    def read(self) -> Capture | None:
        arrived, frame = self._queue.try_wait_for_frame(250)
        if not arrived:
            return None
        image, stamp = np.array(frame.get_data()), frame.timestamp / 1000
        if frame.profile.stream_type() == rs.stream.color:
            self._colors.append((stamp, image))
            return None
        color = None
        if self._colors and image.shape == self._alignment.far.shape[:2]:
            distance, index = min((abs(when - stamp), index) for index, (when, _) in enumerate(self._colors))
            nearest = self._colors[index if distance < 1 else -1][1]  # the sensors' clocks may be unrelated
            color = self._alignment(nearest, image, self.info.depth_scale)
        return Capture(image, color, stamp, frame.frame_number)

    def close(self) -> None:
        for sensor in self._sensors:
            sensor.stop()
            sensor.close()


def _devices(context: Any) -> list[Any]:
    try:
        devices = [device for device in context.query_devices() if _depth_profiles(device)]
    except RuntimeError as error:
        raise Unavailable(usb.cannot_open(FAMILY, error)) from error
    if not devices:
        raise usb.not_found(FAMILY)
    return devices


def _serial(device: Any) -> str | None:
    key = rs.camera_info.serial_number
    return device.get_info(key) if device.supports(key) else None


def _on_usb_2(device: Any) -> bool:
    key = rs.camera_info.usb_type_descriptor
    return bool(device.supports(key) and device.get_info(key).startswith("2"))


def _profiles(device: Any, stream: Any, pixel_format: Any) -> dict[Mode, tuple[int, Any]]:
    """The sensor's index and the profile for each mode of a stream."""
    profiles = {}
    for index, sensor in enumerate(device.query_sensors()):
        for profile in sensor.get_stream_profiles():
            if (profile.stream_type(), profile.format()) == (stream, pixel_format):
                video = profile.as_video_stream_profile()
                profiles[Mode(video.width(), video.height(), video.fps())] = index, profile
    return profiles


def _depth_profiles(device: Any) -> dict[Mode, tuple[int, Any]]:
    """The first is the one that the maker marks as the default for this model and USB speed."""
    profiles = _profiles(device, rs.stream.depth, rs.format.z16)
    default = next((mode for mode, (_, profile) in profiles.items() if profile.is_default()), _RECOMMENDED)
    return {mode: profiles[mode] for mode in ranked(list(profiles), default)}


def _lens(profile: Any) -> Lens:
    lens = profile.as_video_stream_profile().get_intrinsics()
    return Lens(Camera(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy), tuple(lens.coeffs))
