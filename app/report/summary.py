"""What the report shows, gathered a stretch of log at a time."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from clavicle.app.log import Log
from clavicle.app.log.format import gap_times, utc_seconds
from clavicle.core.limits import torso_centres

BINS = 1024  # of the head count
CELL = 0.1  # metres, of the heat map
REACH = 30.0  # metres from the camera that the heat map can cover
STRIDE = 0.15  # metres that a person must move before it counts as walking, and not as sway or noise


@dataclass
class Track:
    """One id. Times are seconds in the log, and `seen` leaves out the time spent hidden."""

    first: float
    last: float = 0.0
    seen: float = 0.0
    _walked: float = 0.0
    _anchor: complex = 0j  # where the last stride ended
    _plan: int = -1
    _beyond: float = 0.0

    def walk(self, positions: list[complex], plans: list[int]) -> None:
        """`plans` number the room frames that the positions are in: a camera that moves walks no one."""
        for position, plan in zip(positions, plans, strict=True):
            if plan != self._plan:
                self._anchor, self._plan = position, plan
            self._beyond = abs(position - self._anchor)
            if self._beyond >= STRIDE:
                self._walked += self._beyond
                self._anchor, self._beyond = position, 0.0

    @property
    def distance(self) -> float:
        return self._walked and self._walked + self._beyond


class HeadCount:
    """The mean and the most people in equal bins of time, which double in width as the log grows."""

    def __init__(self, start: float, width: float) -> None:
        self.start, self.width = start, width
        self.frames, self.total, self.most = np.zeros((3, BINS), np.int64)

    def add(self, times: np.ndarray, counts: np.ndarray) -> None:
        elapsed = np.maximum(times - self.start, 0) + 1e-5
        while elapsed.max() >= BINS * self.width:
            self.width *= 2
            for values, merge in ((self.frames, np.add), (self.total, np.add), (self.most, np.maximum)):
                values[: BINS // 2], values[BINS // 2 :] = merge(values[::2], values[1::2]), 0
        bins = (elapsed // self.width).astype(np.intp)
        np.add.at(self.frames, bins, 1)
        np.add.at(self.total, bins, counts)
        np.maximum.at(self.most, bins, counts)


class Summary:
    """Give it a log's stretches in order.

    Attributes
    ----------
    heat : Counter
        The seconds that people spent in each (column, row) of the plan, counted in cells from its origin.
    gaps : Counter
        How often the camera was lost, and how many frames were dropped, damaged or blind.
    blind : list of [float, float]
        From when until when the camera saw nothing.
    """

    def __init__(self, first: Log) -> None:
        self.header, self.fps, self.has_floor = first.header, first.fps, False
        blind = [gap_times(gap)[0] for gap in first.gaps if gap.get("reason") == "blind"]
        self.start = self.end = float(min([*first.time[:1], *blind], default=0))
        self.began = utc_seconds(self.header.get("captured")) + self.start
        if len(first.time):
            self.began = float(first.dates()[0] - first.time[0]) + self.start
        self.blind: list[list[float]] = []
        self.frames = 0
        self.head_count = HeadCount(self.start, 1 / self.fps)
        self.tracks: dict[int, Track] = {}
        self.heat: Counter[tuple[int, int]] = Counter()
        self.gaps: Counter[str] = Counter()
        self.camera_position = np.zeros(2)
        self._room = np.zeros((4, 4))
        self._plans, self._lost_after = 0, object()
        self.add(first)

    @property
    def longest_pause(self) -> float:
        """Seconds between frames beyond which the camera counts as having seen nothing."""
        return max(1.0, 3 / self.fps)

    def add(self, log: Log) -> None:
        if len(log.frame):
            self._add_frames(log)
        for gap in log.gaps:
            self._add_gap(gap)

    def _add_gap(self, gap: dict[str, Any]) -> None:
        reason = str(gap.get("reason"))
        if reason == "lost":  # one loss may give several gaps, as the reason for it changes
            self.gaps[reason] += gap.get("after") != self._lost_after
            self._lost_after = gap.get("after")
            return
        self.gaps[reason] += gap.get("frames") or 0
        if reason == "blind":
            first, last = gap_times(gap)
            if not self.blind or first - self.blind[-1][1] > 1.5 / self.fps:
                self.blind.append([first, last])
            self.blind[-1][1], self.end = last + 1 / self.fps, max(self.end, last)

    def _add_frames(self, log: Log) -> None:
        self.has_floor |= log.has_floor
        lasts = np.diff(log.time, prepend=self.end)  # the time that each frame stands for
        lasts[(lasts <= 0) | (lasts > self.longest_pause)] = 1 / self.fps
        rooms = np.nan_to_num(log.room)
        shifts = np.diff(rooms, axis=0, prepend=self._room[None]).any(axis=(1, 2))
        self.frames, self.end, self._room = self.frames + len(log.frame), float(log.time[-1]), rooms[-1]
        self.camera_position = self._room[:2, 3]
        self.head_count.add(log.time, log.counts)

        positions = torso_centres(log.room_xyz(assume_level=not self.has_floor))[:, :2]
        placed = np.abs(positions - self.camera_position).max(axis=1, initial=0) <= REACH
        cells, cell_of = np.unique(
            np.floor(positions[placed] / CELL).astype(int), axis=0, return_inverse=True
        )
        dwell = np.bincount(cell_of, lasts[log.row[placed]], len(cells))
        self.heat.update(dict(zip(map(tuple, cells.tolist()), dwell.tolist(), strict=True)))

        plans = self._plans + np.cumsum(shifts)
        self._plans = int(plans[-1])
        for person, rows in log.tracks():
            frames = log.row[rows]
            track = self.tracks.setdefault(person, Track(float(log.time[frames[0]])))
            track.last = float(log.time[frames[-1]])
            track.seen += float(lasts[frames].sum())
            rows = rows[placed[rows]]
            track.walk((positions[rows] @ (1, 1j)).tolist(), plans[log.row[rows]].tolist())
