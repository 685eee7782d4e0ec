"""Reads the .db3 files of the RealSense SDK: ROS 2 bags, in SQLite."""

import sqlite3
import threading
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import zstandard

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.devices.binary_file import BinaryFile
from clavicle.devices.optics import Lens, rigid
from clavicle.devices.pictures import decode_color, decode_depth
from clavicle.devices.playback import DamagedImage, no_frames
from clavicle.devices.realsense.archive import IMAGES, MAX_MESSAGE, RealSenseArchive, Topic
from clavicle.devices.realsense.messages import Message, unpack

_MAGIC = b"SQLite format 3\0"
_DEPTH_HEADER = 12  # bytes before the PNG of a compressed depth image
_MAX_FAILURES = 2000  # unreadable rows in a run, after which the file is taken to end


class Db3Archive(RealSenseArchive):
    def __init__(self, file: BinaryFile) -> None:
        header, path = file.read(0, 32), file.path
        file.close()
        if not _MAGIC.startswith(header[:16]):
            raise ClavicleError(f"{path} is not a RealSense recording, despite its name. Check what made it.")
        # A recorder that was killed leaves its last frames in a log. Without one, write nothing beside it.
        access = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        self._database = sqlite3.connect(
            f"{path.resolve().as_uri()}?{access}", uri=True, check_same_thread=False
        )
        self._lock = threading.Lock()
        try:
            self._index(path)
            stated_size = int.from_bytes(header[16:18], "big") * int.from_bytes(header[28:32], "big")
            super().__init__(path, finished=file.size >= stated_size and access == "immutable=1")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _query(self, sql: str, *parameters: int) -> list[tuple]:
        try:
            with self._lock:
                return self._database.execute(sql, parameters).fetchall()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise DamagedImage(f"its record is damaged ({error})") from error

    def _index(self, path: Path) -> None:
        try:
            self._query("PRAGMA writable_schema = ON")  # which lets SQLite read a truncated file
            names = {key: str(name) for key, name in self._query("SELECT id, name FROM topics")}
        except DamagedImage as error:
            raise no_frames(path) from error
        self.topics = {name: Topic() for name in names.values()}
        images = [topic for name, topic in self.topics.items() if IMAGES.fullmatch(name)]
        for rows in self._rows():
            for row, topic_id, nanoseconds in rows:
                if topic_id in names:
                    self.topics[names[topic_id]].arrivals.append(nanoseconds / 1e9)
                    self.topics[names[topic_id]].places.append(row)
            if not rows:
                for topic in images:
                    topic.breaks.append(len(topic.arrivals))

    def _rows(self) -> Iterator[list[tuple]]:
        """The messages without their data, in batches. An empty one stands for a damaged row."""
        sql = "SELECT id, topic_id, IFNULL(timestamp + 0, 0) FROM messages WHERE id > ? ORDER BY id LIMIT ?"
        last, batch, failures = 0, 1, 0
        while failures < _MAX_FAILURES:
            try:
                rows = self._query(sql, last, batch)
            except DamagedImage:
                if batch == 1:
                    last, failures = last + 1, failures + 1
                    yield []
                batch = 1
                continue
            if not rows or not isinstance(rows[-1][0], int) or not last < rows[-1][0] < 2**62:
                return
            yield rows
            last, batch, failures = rows[-1][0], min(2 * batch, 4096), 0

    def _message(self, topic: str, index: int = 0) -> Message:
        ((data,),) = self._query("SELECT data FROM messages WHERE id = ?", self.topics[topic].places[index])
        if not isinstance(data, bytes):
            raise DamagedImage("its record is damaged")
        return Message(_decompressed(data) if data.startswith(zstandard.FRAME_HEADER) else data, cdr=True)

    def _decode(self, topic: str, index: int, lens: Lens) -> np.ndarray:
        message, size = self._message(topic, index), (lens.camera.width, lens.camera.height)
        if topic.endswith("/data"):
            return message.image()
        message.header()
        encoding, _, method = message.text().partition("; ")
        if method.startswith("zstd"):
            return unpack(_decompressed(message.bytes()), encoding, *size)
        if method.startswith("compressedDepth"):
            return decode_depth(message.bytes()[_DEPTH_HEADER:], size)
        return decode_color(message.bytes())

    def _stamp(self, topic: str, index: int) -> float:
        metadata = topic.partition("/image/")[0] + "/image/metadata"
        following = bisect_right(self.topics[metadata].places, self.topics[topic].places[index])
        if self.topics[metadata].arrivals[following] != self.topics[topic].arrivals[index]:
            raise KeyError(index)
        return float(self._values(metadata, following)["timestamp"]) / 1000

    def _values(self, topic: str, index: int = 0) -> dict[str, str]:
        return dict(pair.partition("=")[::2] for pair in self._message(topic, index).text().split(";"))

    def _lens(self, stream: str) -> Lens:
        values = self._values(f"{stream}/camera_info")
        intrinsics = (float(values[key]) for key in ("fx", "fy", "ppx", "ppy"))
        camera = Camera(int(values["width"]), int(values["height"]), *intrinsics)
        return Lens(camera, tuple(_numbers(values["coeffs"]).reshape(5)))

    def _pose(self, stream: str) -> np.ndarray:
        values = self._values(next((name for name in self.topics if name.startswith(f"{stream}/tf/")), ""))
        return rigid(_numbers(values["rotation"]).reshape(3, 3).T, _numbers(values["translation"]))

    def _fps(self, stream: str) -> int:
        return int(self._values(f"{stream}/info")["fps"])

    def _depth_unit(self, sensor: str) -> float:
        for name in ("Depth_Units", "Depth Units"):
            with suppress(KeyError):
                return float(self._message(f"{sensor}/option/{name}/value").text())
        return float(self._values(f"{sensor}/Depth_0/image/metadata")["depth_units"])


def _numbers(text: str) -> np.ndarray:
    return np.array(text.split(","), float)


def _decompressed(data: bytes) -> bytes:
    try:
        if zstandard.frame_content_size(data) > MAX_MESSAGE:
            raise DamagedImage("its record claims an absurd size")
        return zstandard.decompress(data, MAX_MESSAGE)
    except zstandard.ZstdError as error:
        raise DamagedImage("its data cannot be decompressed") from error
