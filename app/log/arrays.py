"""A log, or a stretch of one, as arrays."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clavicle.app.log.format import gap_times, utc_seconds
from clavicle.app.log.reader import UNKNOWN_ROOM, LogFrame, LogReader
from clavicle.core.camera import Camera
from clavicle.core.limits import LEVEL_CAMERA, torso_centres
from clavicle.core.people import People

CHUNK = 256  # frames


@dataclass(frozen=True, eq=False)
class Log:
    """F frames, and the M sightings of people in them.

    Attributes
    ----------
    frame : (F,) int64
        The source's frame numbers.
    time, ms, utc : (F,) float64
        Seconds since the first frame, the pipeline's milliseconds, and seconds since 1970 (NaN unless live).
    room : (F, 4, 4) float64
        From the camera's frame to the room's. The first one found also serves the frames before it;
        NaN while there is no floor.
    people : People
        M rows, frame after frame.
    row : (M,) int64
        Each sighting's row in the arrays of frames: `log.time[log.row]` is when it was seen.
    gaps : list of dict
        The `gap` events.
    """

    header: dict[str, Any]
    camera: Camera
    frame: np.ndarray
    time: np.ndarray
    ms: np.ndarray
    utc: np.ndarray
    room: np.ndarray
    people: People
    row: np.ndarray
    gaps: list[dict[str, Any]]

    @property
    def counts(self) -> np.ndarray:
        """How many people each frame has, (F,)."""
        return np.bincount(self.row, minlength=len(self.frame))

    @property
    def fps(self) -> float:
        """The source's nominal frame rate, or 30 if it states none."""
        return float(self.header.get("fps") or 30)

    @property
    def has_floor(self) -> bool:
        return bool(np.isfinite(self.room).any())

    def dates(self) -> np.ndarray:
        """When each frame was taken, (F,), in seconds since 1970; NaN if that is unknown."""
        return np.where(np.isnan(self.utc), utc_seconds(self.header.get("captured")) + self.time, self.utc)

    def tracks(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each id, with the rows of its sightings in order of time."""
        order = np.argsort(self.people.ids, kind="stable")
        ids, starts = np.unique(self.people.ids[order], return_index=True)
        return zip(ids.tolist(), np.split(order, starts)[1:], strict=True)

    def people_at(self, row: int) -> People:
        """The people of one frame, given by its row."""
        return self.people[slice(*np.searchsorted(self.row, [row, row + 1]))]

    def plan_positions(self) -> np.ndarray:
        """Where each sighting stands on the room's x-y plan, (M, 2); NaN while there is no floor."""
        return torso_centres(self.room_xyz())[:, :2]

    def room_xyz(self, assume_level: bool = False) -> np.ndarray:
        """The joints (M, 14, 3) in the room's frame; NaN while there is no floor.

        With `assume_level`, those are measured from the camera instead, as if it were level.
        """
        room = self.room[self.row]
        room = np.where(np.isnan(room), LEVEL_CAMERA, room) if assume_level else room
        return self.people.xyz @ room[:, :3, :3].transpose(0, 2, 1) + room[:, None, :3, 3]


def read_log(path: str | Path, **selection: Any) -> Log:
    """Read a whole log into arrays, or the part of it that `ids`, `start` and `end` pick."""
    reader = LogReader(path)
    chunks = [_to_arrays(reader, [], None, None), *read_chunks(reader, **selection)]

    def joined(parts: list[Any], name: str) -> np.ndarray:
        return np.concatenate([getattr(part, name) for part in parts])

    per_frame = {name: joined(chunks, name) for name in ("frame", "time", "ms", "utc", "room")}
    people = People.concatenate(chunk.people for chunk in chunks)
    row = np.repeat(np.arange(len(per_frame["frame"])), joined(chunks, "counts"))
    gaps = [gap for chunk in chunks for gap in chunk.gaps]
    return Log(reader.header, reader.camera, **per_frame, people=people, row=row, gaps=gaps)


def read_chunks(
    reader: LogReader, *, ids: Collection[int] | None = None, start: float = -np.inf, end: float = np.inf
) -> Iterator[Log]:
    """A log a few hundred frames at a time: the people with these ids, from `start` to `end` seconds.

    The last stretch has no frames if only gaps are left.
    """
    frames: list[LogFrame] = []
    first_room = reader.first_room

    def stretch() -> Log:
        reader.gaps = [gap for gap in reader.gaps if start <= gap_times(gap)[1] and gap_times(gap)[0] <= end]
        return _to_arrays(reader, frames, ids, first_room)

    for frame in reader:
        if frame.time > end:
            break
        if frame.time >= start:
            frames.append(frame)
        if len(frames) == CHUNK:
            yield stretch()
            frames = []
    if len((last := stretch()).frame) or last.gaps:
        yield last


def _to_arrays(
    reader: LogReader, frames: list[LogFrame], ids: Collection[int] | None, first_room: np.ndarray | None
) -> Log:
    people = reader.people(frames)
    row = np.repeat(np.arange(len(frames)), np.array([len(frame.records) for frame in frames], np.int64))
    if ids is not None:
        chosen = np.isin(people.ids, list(ids))
        people, row = people[chosen], row[chosen]
    earlier = UNKNOWN_ROOM if first_room is None else first_room
    gaps, reader.gaps = reader.gaps, []
    return Log(
        reader.header,
        reader.camera,
        frame=np.array([frame.index for frame in frames], np.int64),
        time=np.array([frame.time for frame in frames], float),
        ms=np.array([frame.ms for frame in frames], float),
        utc=np.array([frame.utc for frame in frames], float),
        room=np.array([earlier if frame.room is None else frame.room for frame in frames]).reshape(-1, 4, 4),
        people=people,
        row=row,
        gaps=gaps,
    )
