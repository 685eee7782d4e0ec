"""Reads a log a line at a time."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from clavicle.app.log.format import FORMAT, GZIP_MAGIC, VERSION, gap_times, utc_seconds
from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.people import People
from clavicle.core.skeleton import JOINTS

MAX_LINE = 2**22  # bytes: room for thousands of people
MAX_FPS, MAX_TIME = 1e6, 1e10  # beyond any camera, and within what dates and videos can hold
UNKNOWN_ROOM = np.full((4, 4), np.nan)
MALFORMED = (AttributeError, KeyError, OverflowError, TypeError, ValueError)


@dataclass(frozen=True, eq=False)
class LogFrame:
    """One frame's line. `utc` is seconds since 1970 or NaN.

    `room` is the (4, 4) transform in force: None before the first, and NaN once the floor is lost.
    """

    index: int
    time: float
    ms: float
    utc: float
    room: np.ndarray | None
    records: list[dict[str, Any]]  # the people, as written
    line: int
    log: "LogReader"

    @cached_property
    def people(self) -> People:
        return self.log.people([self])


class LogReader:
    """A log, plain or gzipped. Iterate over it for its frames, as often as needed.

    A last line that was cut short is left out. Joints come in the order of `skeleton.JOINTS`, whatever the
    log's own, and those it lacks are NaN.

    Attributes
    ----------
    header : dict
    camera : Camera
    gaps : list of dict
        The latest `gap` events that the present iteration has passed; a caller may take them away.
    is_unfinished : bool
        Whether an iteration has reached the last line, and that is no `end` event.
    position : int
        How many of the file's `size` bytes have been read.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.gaps: list[dict[str, Any]] = []
        self.is_unfinished = False
        self.position = 0
        self.header = self._read_header()
        self.size = self.path.stat().st_size
        try:
            camera = {field.name: float(self.header["camera"][field.name]) for field in fields(Camera)}
            self.camera = Camera(int(camera.pop("width")), int(camera.pop("height")), **camera)
            names = list(self.header["joints"])
            utc_seconds(self.header.get("captured"))
            list(self.header.get("assumed") or ())
            if not 0 < float(self.header.get("fps") or 1) <= MAX_FPS:
                raise ValueError("the frame rate is out of range")
        except MALFORMED as error:
            raise self._damaged(1, _explain(error)) from error
        self._joint_count = len(names)
        self._columns = [names.index(joint) if joint in names else -1 for joint in JOINTS]

    def __iter__(self) -> Iterator[LogFrame]:
        room, before, ended = None, -np.inf, False
        self.gaps.clear()
        for number, record in self._records():
            try:
                ended = record.get("event") == "end"
                if "people" in record:
                    utc = utc_seconds(record.get("utc"))
                    index, time, ms = int(record["frame"]), float(record["time"]), record.get("ms", np.nan)
                    if not before <= time < MAX_TIME:
                        raise ValueError("its time goes back" if time < before else "its time is absurd")
                    before = time
                    yield LogFrame(index, time, float(ms), utc, room, list(record["people"]), number, self)
                elif record.get("event") == "room":
                    room = np.array(record["transform"], float).reshape(4, 4)
                elif record.get("event") == "room_lost":
                    room = UNKNOWN_ROOM
                elif record.get("event") == "gap":
                    gap_times(record), int(record.get("frames") or 0)  # which refuse a damaged one
                    self.gaps.append(record)
                elif record.get("format") == FORMAT and record.get("run") != self.header.get("run"):
                    raise ClavicleError(
                        f"{self.path} holds a second run from line {number} on, whose ids and times start "
                        "again. Join only the parts of one run."
                    )
            except MALFORMED as error:
                raise self._damaged(number, _explain(error)) from error
        self.is_unfinished = not ended

    @cached_property
    def first_room(self) -> np.ndarray | None:
        """The first camera-to-room transform in the log, if it has one. No still shares another's."""
        mentions = (b'"transform"' in line for line in self._lines())  # far quicker than parsing
        if self.header.get("sequence") is False or not any(mentions):
            return None
        return next((frame.room for frame in LogReader(self.path) if frame.room is not None), None)

    def last_event(self) -> dict[str, Any]:
        """The last line of a plain log, without reading the others; empty if it is cut short."""
        with self.path.open("rb") as file, suppress(*MALFORMED):
            file.seek(max(0, self.size - 512))
            return dict(orjson.loads(file.read().splitlines()[-1]))
        return {}

    def people(self, frames: list[LogFrame]) -> People:
        """The people of several frames, one after another: much faster than each frame's `people`."""
        try:
            return self._people([record for frame in frames for record in frame.records])
        except MALFORMED as error:
            if len(frames) > 1:
                for frame in frames:
                    self.people([frame])  # finds the line to blame
            raise self._damaged(frames[0].line, _explain(error)) from error

    def _people(self, records: list[dict[str, Any]]) -> People:
        if not records:
            return People.empty()
        return People(
            ids=np.array([record["id"] for record in records], np.int64),
            score=np.array([record["score"] for record in records], float),
            box=np.array([record.get("box") or [None] * 4 for record in records], float).reshape(-1, 4),
            xy=self._per_joint(records, "xy", 2),
            xyz=self._per_joint(records, "xyz", 3),
            xyz_raw=self._per_joint(records, "xyz_raw", 3),
            confidence=self._per_joint(records, "confidence"),
            visible=self._per_joint(records, "visible") == 1,
        )

    def _per_joint(self, records: list[dict[str, Any]], key: str, *width: int) -> np.ndarray:
        """One key of every person as (N, 14, *width) float."""
        absent = [None] * self._joint_count
        rows = [record.get(key) or absent for record in records]
        if set(map(len, rows)) != {self._joint_count}:
            raise ValueError(f'"{key}" does not have the header\'s {self._joint_count} joints')
        values: list[Any] = list(chain.from_iterable(rows))
        if width:
            blank = [np.nan] * width[0]
            values = [point or blank for point in values]
            if set(map(len, values)) != set(width):
                raise ValueError(f'a joint of "{key}" does not have {width[0]} coordinates')
            values = list(chain.from_iterable(values))
        array = np.array(values, float).reshape(len(records), self._joint_count, *width)[:, self._columns]
        array[:, np.less(self._columns, 0)] = np.nan
        return array

    def _read_header(self) -> dict[str, Any]:
        if self.path.exists() and not self.path.is_file():  # a pipe could be read only once
            raise ClavicleError(f"{self.path} is not an ordinary file. Give the path of a saved log.")
        line = next(self._lines(), b"")
        if not line.strip():
            raise ClavicleError(f"{self.path} is empty. Make a log with `clavicle SOURCE --log OUT.jsonl`.")
        try:
            header = orjson.loads(line.removeprefix(codecs.BOM_UTF8))
        except orjson.JSONDecodeError:
            header = None
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise ClavicleError(
                f"{self.path} is not a Clavicle log: its first line is not a log's header in UTF-8. "
                "Make one with `clavicle SOURCE --log OUT.jsonl`."
            )
        if header.get("version") != VERSION:
            raise ClavicleError(
                f"{self.path} is a log of version {header.get('version')!r}, and this Clavicle reads version "
                f"{VERSION}. Upgrade Clavicle to read a newer log."
            )
        return header

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """The lines after the header, with their numbers."""
        broken = None
        for number, line in enumerate(self._lines(), 1):
            if number == 1 or line.isspace():
                continue
            if broken:  # so it was not the last line
                raise self._damaged(broken, "it is not valid JSON")
            try:
                yield number, orjson.loads(line)
            except orjson.JSONDecodeError:
                if line.endswith((b"}\n", b"}\r\n")):  # whole, so not cut short
                    raise self._damaged(number, "it is not valid JSON") from None
                broken = number

    def _lines(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                stream: io.BufferedIOBase = (
                    gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == GZIP_MAGIC else file
                )
                while line := stream.readline(MAX_LINE):
                    self.position = file.tell()
                    yield line
        except EOFError:  # a gzip stream that was never ended, as after a crash
            return
        except (OSError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise ClavicleError(f"Cannot read {self.path}: {reason}. Give the path of a log.") from error

    def _damaged(self, line: int, reason: str) -> ClavicleError:
        return ClavicleError(f"Line {line} of {self.path} is damaged: {reason}. Mend or delete that line.")


def _explain(error: Exception) -> str:
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)
