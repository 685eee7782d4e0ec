"""Writes a log as the results come, so that a crash loses at most the line in hand."""

import sys
import uuid
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from clavicle.app.files import cannot_write, check_output
from clavicle.app.log.format import FORMAT, VERSION, encode, fingerprint, utc_text
from clavicle.app.loop import Result
from clavicle.app.version import VERSION as SOFTWARE_VERSION
from clavicle.core.people import People
from clavicle.core.skeleton import JOINTS
from clavicle.devices.source import Gap, SourceInfo

STANDARD_OUTPUT = "-"
DECIMALS = {"score": 4, "box": 2, "xy": 2, "xyz": 4, "xyz_raw": 4, "confidence": 3}


def frame_line(result: Result) -> bytes:
    frame = result.frame
    record: dict[str, Any] = {"frame": frame.index, "time": round(frame.time, 6)}
    if frame.utc is not None:
        record["utc"] = utc_text(frame.utc)
    record |= {"ms": round(sum(result.ms.values()), 2), "people": _people(result.people)}
    return encode(record)


def _people(people: People) -> list[dict[str, Any]]:
    columns = {"id": people.ids}
    for key, decimals in DECIMALS.items():
        columns[key] = np.ascontiguousarray(getattr(people, key), np.float64).round(decimals)
    for key in ("xy", "xyz", "xyz_raw"):
        columns[key][~np.isfinite(columns[key]).all(axis=2)] = np.nan
    columns["visible"] = np.ascontiguousarray(people.visible)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


class LogWriter:
    """A sink that writes a log to a file, or to standard output for "-".

    With `roll_over` seconds, it writes parts named NAME-START-0001.jsonl and so on, where START is the time
    of this call, so that a service that restarts never meets its own files. Each part stands alone.

    Set `finished` before closing if the source came to its end; otherwise the log says that it was stopped.
    """

    def __init__(
        self,
        path: str | Path,
        info: SourceInfo,
        *,
        model_hash: str,
        options: dict[str, Any],
        overwrite: bool = False,
        roll_over: float | None = None,
    ) -> None:
        self._name, self._overwrite, self._roll_over = str(path), overwrite, roll_over
        self._start = datetime.now(UTC)
        self._header: dict[str, Any] = {
            "format": FORMAT,
            "version": VERSION,
            "source": info.name.encode(errors="replace").decode(),  # a file's name need not be valid Unicode
            "captured": info.captured and utc_text(info.captured),
            "camera": asdict(info.camera),
            "joints": JOINTS,
            "fps": info.fps,
            "frames": info.frames,
            "fingerprint": None,
            "sequence": info.sequence,
            "serial": info.serial,
            "assumed": info.assumed,
            "software": f"clavicle {SOFTWARE_VERSION}",
            "models": model_hash,
            "options": options,
            "run": uuid.uuid4().hex,
            "part": 0,
        }
        self._last_frame: dict[str, Any] | None = None
        self.finished = False
        self._open_part()

    def write(self, event: Result | Gap) -> None:
        if isinstance(event, Gap):
            gap = {"event": "gap", "reason": event.reason, "frames": event.frames, "after": self._last_frame}
            self._put(encode(gap))
            return
        frame = event.frame
        if self._last_frame is None:
            if frame.utc is None:
                self._header["fingerprint"] = fingerprint(frame)
            elif self._header["captured"] is None:
                self._header["captured"] = utc_text(frame.utc - frame.time)
        if self._roll_over:
            period = (frame.time + 1e-6) // self._roll_over
            if self._frames and period > self._period:
                self._close_part("rolled over")
                self._open_part()
            self._period: float = period
        if event.room is not None and event.room is not self._room:
            self._room: np.ndarray | None = event.room
            self._put(encode({"event": "room", "frame": frame.index, "transform": event.room.tolist()}))
        self._put(frame_line(event))
        self._frames += 1
        self._last_frame = {"frame": frame.index, "time": round(frame.time, 6)}

    def close(self) -> None:
        if not self._file.closed:
            self._close_part("finished" if self.finished else "stopped")

    def _open_part(self) -> None:
        self._header["part"] += 1
        self._frames, self._size, self._room = 0, 0, None
        self.path = path = Path(self._name)
        self._file: BinaryIO
        if self._name == STANDARD_OUTPUT:
            self._file = open(sys.stdout.fileno(), "wb", buffering=0, closefd=False)  # noqa: SIM115
            return
        if self._roll_over:
            self.path = path.with_stem(f"{path.stem}-{self._start:%Y%m%dT%H%M%SZ}-{self._header['part']:04}")
        check_output(self.path, self._overwrite)
        try:
            self._file = self.path.open("wb", buffering=0)
        except OSError as error:
            raise cannot_write(self.path, error) from error

    def _close_part(self, reason: str) -> None:
        self._put(encode({"event": "end", "reason": reason, "frames": self._frames}))
        self._file.close()

    def _put(self, line: bytes) -> None:
        if self._size == 0:  # the header waits for the first frame, which completes it
            line = encode(self._header) + line
        try:
            rest = memoryview(line)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            if self._name != STANDARD_OUTPUT:
                with suppress(OSError):
                    self._file.truncate(self._size)  # back to the last whole line
            self._file.close()
            if isinstance(error, BrokenPipeError):
                raise
            kept = f"The {self._frames} frames so far are kept. " if self._frames else ""
            raise cannot_write(self.path, error, kept) from error
        self._size += len(line)
