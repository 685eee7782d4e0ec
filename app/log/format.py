"""What the log's writer and reader agree on. docs/log.md describes the format."""

import hashlib
from datetime import UTC, datetime
from typing import Any

import deflate
import numpy as np
import orjson

from clavicle.core.frame import Frame
from clavicle.devices.source import Recording

FORMAT = "clavicle-log"
VERSION = 1
_GEOMETRY = ("rotate", "mirrored", "fx", "fy", "cx", "cy", "depth_scale", "fps")
GZIP_MAGIC = b"\x1f\x8b"


class Checksum:
    """Of a recording's frames so far. It tells one recording from any other, however alike they begin."""

    def __init__(self) -> None:
        self._depth = self._times = self.frames = 0

    def add(self, frame: Frame) -> None:
        self._depth = deflate.crc32(np.ascontiguousarray(frame.depth).data.cast("B"), self._depth)
        self._times = deflate.crc32(f"{frame.index} {frame.time:.6f}".encode(), self._times)
        self.frames += 1

    def record(self) -> dict[str, int | str]:
        return {"frames": self.frames, "depth": f"{self._depth:08x}", "times": f"{self._times:08x}"}


def encode(record: dict[str, Any]) -> bytes:
    """A line of JSON. Arrays must be contiguous. NaN becomes null, and so does a point that is all NaN."""
    line = orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)
    return line.replace(b"[null,null,null]", b"null").replace(b"[null,null]", b"null")


def utc_text(moment: datetime | float) -> str:
    """A moment, or seconds since 1970, in ISO 8601."""
    moment = moment.astimezone(UTC) if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def utc_seconds(text: str | None) -> float:
    """Seconds since 1970 from ISO 8601, which is UTC unless it says otherwise; NaN for None."""
    if text is None:
        return float("nan")
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def gap_times(gap: dict[str, Any]) -> tuple[float, float]:
    """The times of a blind gap's first and last frames. Any other lies at the time of the frame before."""
    first, last = (gap.get(key) or gap.get("after") or {"time": 0} for key in ("first", "last"))
    return float(first["time"]), float(last["time"])


def source_options(header: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `open_source` that open a recording as it was opened for this log."""
    options = (header.get("options") or {}).get("source") or {}
    return {key: options[key] for key in _GEOMETRY if isinstance(options.get(key), int | float)}


def fingerprint(frame: Frame) -> dict[str, int | str]:
    """A quick way to tell the recording that a log was made from."""
    return {"frame": frame.index, "depth": hashlib.sha256(frame.depth.tobytes()).hexdigest()[:16]}


def made_from(header: dict[str, Any], recording: Recording) -> bool:
    """Whether a log agrees with a recording in all that its header tells."""
    camera, mark = recording.info.camera, header.get("fingerprint")
    if (header["camera"]["width"], header["camera"]["height"]) != (camera.width, camera.height):
        return False
    if header.get("frames") not in (None, len(recording.times)):
        return False
    if not mark:
        return True
    frame = recording.read(mark["frame"] % len(recording.times))
    return isinstance(frame, Frame) and fingerprint(frame)["depth"] == mark["depth"]
