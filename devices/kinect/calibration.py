"""The Azure Kinect's factory calibration, which the camera and its recordings give as the same JSON."""

import json
from functools import cached_property
from typing import Any

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.devices.lenses import is_plausible
from clavicle.devices.optics import Alignment, Lens, rigid

# For the size of each depth mode: its name, the side of the binned sensor, and the corner of the crop.
DEPTH_MODES = {
    (640, 576): ("NFOV_UNBINNED", 1024, (192, 180)),
    (320, 288): ("NFOV_2X2BINNED", 512, (96, 90)),
    (512, 512): ("WFOV_2X2BINNED", 512, (0, 0)),
    (1024, 1024): ("WFOV_UNBINNED", 1024, (0, 0)),
}


class Calibration:
    """The depth lens in one mode, and the alignment of colour to its undistorted image."""

    def __init__(
        self, text: str | bytes, depth_size: tuple[int, int], color_size: tuple[int, int] | None, name: object
    ) -> None:
        try:
            cameras = json.loads(text)["CalibrationInformation"]["Cameras"]
            by_purpose = {camera["Purpose"].rpartition("Purpose")[2]: camera for camera in cameras}
            _, side, corner = DEPTH_MODES[depth_size]
            self.depth = _lens(by_purpose["Depth"], depth_size, (side, side), corner)
            if color_size:  # every mode takes the sensor's full width, and a band from its middle
                color, (width, height) = by_purpose["PhotoVideo"], color_size
                full_height = width * color["SensorHeight"] / color["SensorWidth"]
                self._color = _lens(color, color_size, (width, full_height), (0, (full_height - height) / 2))
                self._depth_to_color = _pose(color) @ np.linalg.inv(_pose(by_purpose["Depth"]))
        except (LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
            raise ClavicleError(
                f"{name} has no usable calibration for {depth_size[0]}x{depth_size[1]} depth. "
                "Use a recording as k4arecorder wrote it."
            ) from error

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment.between(self.depth.camera, self._color, self._depth_to_color)


def _lens(
    camera: dict[str, Any], size: tuple[int, int], sensor: tuple[float, float], corner: tuple[float, float]
) -> Lens:
    cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, _, _, p2, p1 = map(
        float, camera["Intrinsics"]["ModelParameters"][:14]
    )
    (width, height), (left, top) = sensor, corner
    pinhole = Camera(*size, fx * width, fy * height, cx * width - left - 0.5, cy * height - top - 0.5)
    if not is_plausible(pinhole):
        raise ValueError(pinhole)
    return Lens(pinhole, (k1, k2, p1, p2, k3, k4, k5, k6))


def _pose(camera: dict[str, Any]) -> np.ndarray:
    return rigid(np.reshape(camera["Rt"]["Rotation"], (3, 3)), np.array(camera["Rt"]["Translation"]))
