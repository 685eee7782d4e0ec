"""Writes a log as the results come, so that a crash loses at most the line in hand."""

import sys
import uuid
import zlib
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from clavicle.app.files import check_output
from clavicle.app.log.format import FORMAT, VERSION, Checksum, encode, fingerprint, utc_text
from clavicle.app.loop import Blind, Result
from clavicle.app.version import VERSION as SOFTWARE_VERSION
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.core.people import People
from clavicle.core.skeleton import JOINTS
from clavicle.devices.output_file import OutputFile, cannot_write
from clavicle.devices.source import Gap, SourceInfo

STANDARD_OUTPUT = "-"
BLIND_SECONDS = 1.0  # of blind frames that one gap may stand for
GZIP_LEVEL, GZIP_WINDOW = 4, 16 + zlib.MAX_WBITS
DECIMALS = {"score": 4, "box": 2, "xy": 2, "xyz": 4, "xyz_raw": 4, "confidence": 3}


def frame_line(result: Result) -> bytes:
    frame = result.frame
    record = _moment(frame)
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


class _StandardOutput:
    def __init__(self) -> None:
        self._file = open(sys.stdout.fileno(), "wb", closefd=False)  # noqa: SIM115

    def append(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()

    def close(self) -> None:
        with suppress(OSError):  # what could not be written has been reported
            self._file.close()


class LogWriter:
    """A sink that writes a log to a file, gzipped if its name ends in .gz, or to standard output for "-".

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
            "depth_scale": info.depth_scale,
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
        self._blind: list[Frame] = []  # the first and the latest of those not yet written
        self._blind_count = 0
        self._checksum = Checksum() if info.frames is not None else None
        self._period: float | None = None
        self.finished = False
        self._open_part()

    def write(self, event: Result | Gap) -> None:
        if isinstance(event, Result | Blind):
            self._take(event.frame)
        if isinstance(event, Blind):
            self._blind, self._blind_count = [*self._blind[:1], event.frame], self._blind_count + 1
            if event.frame.time - self._blind[0].time >= BLIND_SECONDS:
                self._put_blind()
            return
        self._put_blind()
        if isinstance(event, Gap):
            self._put_gap(event.reason, event.frames)
            return
        if event.room is not self._room:
            self._room: np.ndarray | None = event.room
            change = {"event": "room_lost"} if event.room is None else {"event": "room"}
            transform = {} if event.room is None else {"transform": event.room.tolist()}
            self._put(encode(change | {"frame": event.frame.index} | transform))
        self._put(frame_line(event))
        self._frames += 1
        self._last_frame = _moment(event.frame)

    def close(self) -> None:
        if self._is_open:
            self._close_part("finished" if self.finished else "stopped")

    def _take(self, frame: Frame) -> None:
        """Complete the header from the first frames, and roll over if this one is due to."""
        if frame.utc is None and self._header["fingerprint"] is None and not frame.is_blind:
            self._header["fingerprint"] = fingerprint(frame)
        if frame.utc is not None and self._header["captured"] is None:
            self._header["captured"] = utc_text(frame.utc - frame.time)
        period = (frame.time + 1e-6) // self._roll_over if self._roll_over else 0
        if self._period is not None and period > self._period:
            self._close_part("rolled over")
            self._open_part()
        self._period = period
        if self._checksum:
            self._checksum.add(frame)

    def _put_gap(self, reason: str, frames: int | None, **more: Any) -> None:
        self._put(
            encode({"event": "gap", "reason": reason, "frames": frames, "after": self._last_frame} | more)
        )

    def _put_blind(self) -> None:
        if self._blind:
            self._put_gap(
                "blind", self._blind_count, first=_moment(self._blind[0]), last=_moment(self._blind[-1])
            )
            self._blind, self._blind_count = [], 0

    def _open_part(self) -> None:
        self._header["part"] += 1
        self._frames, self._begun, self._room = 0, False, None
        self.path = path = Path(self._name)
        gzipped = path.suffix.lower() == ".gz"
        self._gzip = zlib.compressobj(GZIP_LEVEL, wbits=GZIP_WINDOW) if gzipped else None
        self._file: OutputFile | _StandardOutput
        if self._name == STANDARD_OUTPUT:
            self._file, self._is_open = _StandardOutput(), True
            return
        if self._roll_over:
            suffix = "".join(path.suffixes[-1 - gzipped :])
            stamp = f"{self._start:%Y%m%dT%H%M%SZ}-{self._header['part']:04}"
            self.path = path.with_name(f"{path.name.removesuffix(suffix)}-{stamp}{suffix}")
        check_output(self.path, self._overwrite)
        try:
            self._file, self._is_open = OutputFile(self.path, self._overwrite), True
        except OSError as error:
            raise cannot_write(self.path, error) from error

    def _close_part(self, reason: str) -> None:
        self._put_blind()
        checksum = {"checksum": self._checksum.record()} if self._checksum else {}
        self._put(encode({"event": "end", "reason": reason, "frames": self._frames} | checksum), last=True)
        self._file.close()
        self._is_open = False

    def _put(self, line: bytes, last: bool = False) -> None:
        if not self._begun:  # the header waits for the first frame, which completes it
            line, self._begun = encode(self._header) + line, True
        if self._gzip:  # flushed, so that every line can be read even if the stream is never ended
            line = self._gzip.compress(line) + self._gzip.flush(zlib.Z_FINISH if last else zlib.Z_SYNC_FLUSH)
        try:
            self._file.append(line)
        except (OSError, ClavicleError) as error:
            self._file.close()
            self._is_open = False
            if isinstance(error, BrokenPipeError | ClavicleError):
                raise
            kept = f"The {self._frames} frames so far are kept." if self._frames else ""
            raise cannot_write(self.path, error, kept) from error


def _moment(frame: Frame) -> dict[str, Any]:
    return {"frame": frame.index, "time": round(frame.time, 6)}
