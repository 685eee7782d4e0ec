"""What the log's writer and reader agree on. docs/log.md describes the format."""

import hashlib
from datetime import UTC, datetime
from typing import Any

import orjson

from clavicle.core.frame import Frame
from clavicle.devices.source import Recording

FORMAT = "clavicle-log"
VERSION = 1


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


def fingerprint(frame: Frame) -> dict[str, int | str]:
    """Tells the recording that a log was made from apart from another of the same name."""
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
