"""Reads the .bag files of the RealSense SDK."""

import numpy as np

from clavicle.core.camera import Camera
from clavicle.devices.binary_file import BinaryFile
from clavicle.devices.optics import Lens, rigid
from clavicle.devices.realsense.archive import RealSenseArchive
from clavicle.devices.realsense.messages import Message
from clavicle.devices.realsense.rosbag import RosBag


class BagArchive(RealSenseArchive):
    def __init__(self, file: BinaryFile) -> None:
        self._file, self._bag = file, RosBag(file)
        self.topics = self._bag.topics
        super().__init__(file.path, self._bag.finished)

    def close(self) -> None:
        self._file.close()

    def _message(self, topic: str, index: int = 0) -> Message:
        return Message(self._bag.message(topic, index))

    def _decode(self, topic: str, index: int, lens: Lens) -> np.ndarray:
        return self._message(topic, index).image()

    def _stamp(self, topic: str, index: int) -> float:
        return self._message(topic, index).header()

    def _values(self, topic: str) -> dict[str, str]:
        messages = [self._message(topic, index) for index in range(len(self.topics[topic].places))]
        return {message.text(): message.text() for message in reversed(messages)}

    def _lens(self, stream: str) -> Lens:
        message = self._message(f"{stream}/info/camera_info")
        message.header()
        height, width = message.numbers("I", 2)
        message.text()
        distortion = message.numbers("d", message.number())
        fx, _, cx, _, fy, cy = message.numbers("d", 6)
        return Lens(Camera(width, height, fx, fy, cx, cy), (*distortion, 0, 0, 0, 0, 0)[:5])

    def _pose(self, stream: str) -> np.ndarray:
        topic = next((name for name in self.topics if name.startswith(f"{stream}/tf/")), "")
        *translation, x, y, z, w = self._message(topic).numbers("d", 7)
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        return rigid(np.eye(3) + 2 * w * cross + 2 * cross @ cross, np.array(translation))

    def _fps(self, stream: str) -> int:
        return self._message(f"{stream}/info").number()

    def _depth_unit(self, sensor: str) -> float:
        for name in ("Depth Units", "Depth_Units"):
            if (topic := f"{sensor}/option/{name}/value") in self.topics:
                return self._message(topic).number("f")
        return float(self._values(f"{sensor}/property")["Depth Units"])  # before version 3
