"""The OpenNI2 back end."""

import ctypes
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from openni import _openni2 as c_api
from openni import openni2
from openni.utils import OpenNIError

from clavicle.core.errors import ClavicleError
from clavicle.devices.kinect import registration
from clavicle.devices.lenses import INTRINSICS, KINECT_V2_SIZE, typical_camera
from clavicle.devices.live import usb
from clavicle.devices.live.driver import (
    Capture,
    FoundCamera,
    Mode,
    choose_camera,
    choose_mode,
    periods,
    ranked,
)
from clavicle.devices.oni.images import DEPTH_SCALES, RGB, camera_from_view
from clavicle.devices.openni2.library import load
from clavicle.devices.optics import Alignment
from clavicle.devices.pictures import fitted, unmirrored
from clavicle.devices.source import SourceInfo

Value = TypeVar("Value")
FAMILY = usb.Family(
    "camera for OpenNI2",
    r"1d27:.*|045e:02(ae|bf|c4|d8)",
    "Try another cable and port, without a hub; an old Xtion needs a USB 2 port.",
    "the OpenNI2 package",
    "A Kinect needs the OpenNI2 driver of libfreenect (v1) or libfreenect2 (v2) in OpenNI2's Drivers folder.",
    (
        (
            r"2bc5:.*",
            "An Orbbec camera is plugged in. An older Astra needs Orbbec's own build of OpenNI2, with its "
            "udev rules: set OPENNI2_REDIST to its folder. A Femto needs Orbbec's K4A Wrapper in place of "
            "libk4a, and then opens as kinect:azure. Other models are unsupported.",
        ),
    ),
)
_RECOMMENDED = Mode(640, 480, 30)
_KINECT_V1, _KINECT_V2 = b"freenect://", b"freenect2://"  # how their drivers' URIs begin
_STAND_IN = "Dummy"  # a driver that comes with OpenNI2; it is never listed


def find() -> list[FoundCamera]:
    cameras = []
    for index, uri in enumerate(_uris()):
        try:
            device = openni2.Device(uri)
        except OpenNIError as error:
            cameras.append(FoundCamera(f"openni2:{index}", uri.decode(), problem=_cannot_open(error)))
            continue
        name = b" ".join([device.device_info.vendor, device.device_info.name]).decode(errors="replace")
        modes = tuple(map(str, _depth_modes(device, uri)))
        cameras.append(FoundCamera(f"openni2:{_serial(device, uri) or index}", name, modes))
        device.close()
    return cameras


def connect(identifier: str, mode: Mode | None, color: bool) -> "OpenNi2Connection":
    try:
        uri = _uri(identifier)
        kind = KinectV2Connection if uri.startswith(_KINECT_V2) else OpenNi2Connection
        return kind(openni2.Device(uri), uri, mode, color)
    except OpenNIError as error:
        raise ClavicleError(_cannot_open(error)) from error


class OpenNi2Connection:
    """Depth stays in its own camera's view, whose field the driver states; colour is brought to it."""

    def __init__(self, device: Any, uri: bytes, wanted: Mode | None, color: bool) -> None:
        self._device, self._uri = device, uri
        modes = _depth_modes(device, uri)
        mode = choose_mode(list(modes), wanted)
        self._depth = _started(device.create_depth_stream(), mode, modes[mode])
        self._color: Any = None
        self._latest_color: np.ndarray | None = None
        self._alignment: Alignment | None = None
        notes, aligned = [], True
        if color and (color_modes := _modes(device, openni2.SENSOR_COLOR, [RGB])):
            try:
                self._color = _started(device.create_color_stream(), ranked(list(color_modes), mode)[0], RGB)
                aligned = self._align(mode)
            except OpenNIError:
                notes.append("The camera's colour stream does not start, so only depth is read.")
        self._streams = [stream for stream in (self._color, self._depth) if stream is not None]
        self._mirrored = [bool(_optional(stream.get_mirroring_enabled)) for stream in self._streams]

        view = _optional(self._depth.get_horizontal_fov) or 0, _optional(self._depth.get_vertical_fov) or 0
        camera = camera_from_view(mode.width, mode.height, *view)
        if camera and self._mirrored[-1]:
            camera = camera.mirrored()
        self.info = SourceInfo(
            "openni2",
            camera or typical_camera(mode.width, mode.height),
            fps=mode.fps or None,
            depth_scale=DEPTH_SCALES[modes[mode]],
            has_color=self._color is not None,
            serial=_serial(device, uri),
            assumed=() if camera else INTRINSICS,
            notes=tuple(notes),
            color_aligned=aligned,
        )

    def _align(self, mode: Mode) -> bool:
        """A driver's own registration is not used: it silently gives the depth the colour camera's lens."""
        _optional(lambda: self._device.set_depth_color_sync_enabled(True))
        self._alignment = Alignment.fitted_to(mode.width, mode.height, self._to_color)
        if self._alignment is None and self._uri.startswith(_KINECT_V1):
            self._alignment = registration.typical().alignment
            return False
        return self._alignment is not None

    def _to_color(self, u: int, v: int, millimetres: int) -> tuple[float, float] | None:
        return _optional(lambda: openni2.convert_depth_to_color(self._depth, self._color, u, v, millimetres))

    def read(self) -> Capture | None:
        stream = openni2.wait_for_any_stream(self._streams, 0.25)
        if stream is None:
            return None
        frame = stream.read_frame()
        image, stamp, number = _copy(frame, stream is self._depth), frame.timestamp / 1e6, frame.frameIndex
        frame.close()
        if stream is not self._depth:
            self._latest_color = image
            return None
        if image is None:
            return Capture(None, None, stamp, number)
        color, camera = self._latest_color, self.info.camera
        if image.shape != (camera.height, camera.width):
            color = None
        elif color is not None and self._alignment:  # the driver's conversion is between the images as sent
            color = unmirrored(self._alignment(color, image, self.info.depth_scale), self._mirrored[-1])
        elif color is not None:
            color = unmirrored(fitted(color, camera.width, camera.height), self._mirrored[0])
        return Capture(unmirrored(image, self._mirrored[-1]), color, stamp, number)

    def close(self) -> None:
        for stream in self._streams:
            stream.stop()
        time.sleep(0.1)  # a driver's thread may still be sending, and would crash
        openni2.unload()


class KinectV2Connection(OpenNi2Connection):
    """libfreenect2's driver states a Kinect v1's lens, mirrors while denying it, and invents its times."""

    def __init__(self, device: Any, uri: bytes, wanted: Mode | None, color: bool) -> None:
        super().__init__(device, uri, wanted, color)
        self._mirrored = [not stated for stated in self._mirrored]
        self._stamp, self._number = time.monotonic(), 0
        self.info = replace(self.info, camera=typical_camera(*KINECT_V2_SIZE), assumed=INTRINSICS)

    def _align(self, mode: Mode) -> bool:
        """This driver's registration moves the colour, and leaves the depth alone."""
        self._device.set_image_registration_mode(openni2.IMAGE_REGISTRATION_DEPTH_TO_COLOR)
        return True

    def read(self) -> Capture | None:
        if (capture := super().read()) is None:
            return None
        stamp = time.monotonic()
        self._number += periods(stamp - self._stamp, self.info.fps or 0)
        self._stamp = stamp
        return capture._replace(stamp=stamp, number=self._number)


def _uris() -> list[bytes]:
    load()
    # libfreenect2 lists each camera again for each depth size.
    if uris := [uri for uri in openni2.Device.enumerate_uris() if b"&depth-size=" not in uri]:
        return uris
    raise usb.not_found(FAMILY)


def _uri(identifier: str) -> bytes:
    if identifier.lower() == _STAND_IN.lower():
        load()
        return _STAND_IN.encode()
    uris = _uris()
    if (uri := identifier.partition("&")[0].encode()) in uris:
        return uri
    serials: list[str | None] = [None] * len(uris)
    if len(identifier) > 2:  # only an open device tells its serial number
        for index, uri in enumerate(uris):
            with suppress(OpenNIError), openni2.Device(uri) as device:
                serials[index] = _serial(device, uri)
    return uris[choose_camera(serials, identifier, FAMILY.title)]


def _serial(device: Any, uri: bytes) -> str | None:
    if uri.startswith(_KINECT_V2):
        return uri.partition(b"serial=")[2].decode(errors="replace") or None
    text = _optional(
        lambda: device.get_property(c_api.ONI_DEVICE_PROPERTY_SERIAL_NUMBER, ctypes.c_char * 256)
    )
    serial = text.value.decode(errors="replace") if text is not None else ""
    return serial if serial.strip("0") else None  # early Xtions give zeros


def _modes(device: Any, sensor: Any, formats: list[int]) -> dict[Mode, int]:
    """Each mode of a sensor, with the first of the pixel formats that it has."""
    info = device.get_sensor_info(sensor)
    return {
        Mode(mode.resolutionX, mode.resolutionY, mode.fps): pixel_format
        for pixel_format in reversed(formats)
        for mode in (info.videoModes if info else [])
        if int(mode.pixelFormat) == pixel_format
    }


def _depth_modes(device: Any, uri: bytes) -> dict[Mode, int]:
    modes = _modes(device, openni2.SENSOR_DEPTH, list(DEPTH_SCALES))
    if uri.startswith(_KINECT_V2):  # its 640x480 is the same picture, pasted into a corner
        modes = {mode: modes[mode] for mode in modes if mode[:2] == KINECT_V2_SIZE}
    return {mode: modes[mode] for mode in ranked(list(modes), _RECOMMENDED)}


def _started(stream: Any, mode: Mode, pixel_format: int) -> Any:
    now = stream.get_video_mode()
    if (now.resolutionX, now.resolutionY, now.fps, int(now.pixelFormat)) != (*mode, pixel_format):
        stream.configure_mode(*mode, pixel_format)
    _optional(lambda: stream.set_mirroring_enabled(False))
    stream.start()
    return stream


def _copy(frame: Any, is_depth: bool) -> np.ndarray | None:
    """The pixels of a frame, whose buffer the library will reuse; None if there are too few."""
    row = frame.width * (2 if is_depth else 3)
    stride = max(frame.stride, row)
    if row * frame.height <= 0 or frame.dataSize < stride * frame.height:
        return None
    data = np.frombuffer(frame.get_buffer_as_uint8(), np.uint8, stride * frame.height)
    rows = data.reshape(frame.height, stride)[:, :row].copy()
    return rows.view(np.uint16) if is_depth else rows.reshape(frame.height, frame.width, 3)


def _optional(call: Callable[[], Value]) -> Value | None:
    """The result of something that a driver need not support."""
    with suppress(OpenNIError):
        return call()
    return None


def _cannot_open(error: OpenNIError) -> str:
    return usb.cannot_open(FAMILY, error.message.decode(errors="replace") if error.message else "")
