"""ROS messages, as ROS 1 serialises them in a .bag and as CDR does in a .db3."""

import struct
from typing import Any

import numpy as np

from clavicle.devices.pictures import unpack_color

_DEPTH = ("mono16", "16uc1", "z16")
_ALIASES = {"yuv422": "uyvy", "yuv422_yuy2": "yuyv", "8uc1": "mono8", "y8": "mono8", "mjpeg": "mjpg"}


class Message:
    """Takes a message's fields in order. Running past its end raises `struct.error`."""

    def __init__(self, data: bytes | memoryview, cdr: bool = False) -> None:
        self._data, self._at, self._aligned = memoryview(data)[4 * cdr :], 0, cdr

    def numbers(self, code: str, count: int) -> tuple[Any, ...]:
        size = struct.calcsize(f"<{code}")
        if self._aligned:
            self._at += -self._at % size
        self._at += size * count
        return struct.unpack_from(f"<{count}{code}", self._data, self._at - size * count)

    def number(self, code: str = "I") -> Any:
        return self.numbers(code, 1)[0]

    def bytes(self) -> bytes:
        size = self.number()
        self._at += size
        if self._at > len(self._data):
            raise struct.error("the message ends within a field")
        return self._data[self._at - size : self._at].tobytes()

    def text(self) -> str:
        return self.bytes().rstrip(b"\0").decode(errors="replace")

    def header(self) -> float:
        """Pass a std_msgs/Header, and return its stamp in seconds."""
        *_, seconds, nanoseconds = self.numbers("I", 2 if self._aligned else 3)
        self.text()
        return seconds + nanoseconds / 1e9

    def image(self) -> np.ndarray:
        """A whole sensor_msgs/Image, as (H, W) uint16 depth or (H, W, 3) RGB."""
        self.header()
        height, width = self.numbers("I", 2)
        encoding = self.text()
        self.number("B")  # the SDK's flag for byte order is not to be trusted; its pixels are little-endian
        self.number()
        return unpack(self.bytes(), encoding, width, height)


def unpack(data: bytes, encoding: str, width: int, height: int) -> np.ndarray:
    """(H, W) uint16 depth or (H, W, 3) RGB, from pixels in a format as ROS or the SDK names it."""
    encoding = encoding.lower()
    if encoding in _DEPTH:
        return np.frombuffer(data, np.uint16).reshape(height, width).copy()
    return unpack_color(data, _ALIASES.get(encoding, encoding), width, height)
