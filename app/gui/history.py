"""Where each person has lately been, for trails and plots."""

from dataclasses import dataclass

import numpy as np

from clavicle.core.people import People
from clavicle.core.rows import Rows, column
from clavicle.core.skeleton import J

SECONDS = 10.0  # how far trails and plots reach back
SLOTS = 1024  # frames kept of each person
MOST_PEOPLE = 64


@dataclass(frozen=True, eq=False)
class Track(Rows):
    """One person's times (T,), joints (T, 14, 3) in the camera's frame, and their visibility (T, 14)."""

    time: np.ndarray = column()
    xyz: np.ndarray = column(J, 3)
    visible: np.ndarray = column(J, dtype=bool)


class History:
    """Of fixed size, and keyed by frame, so that frames may come in any order and more than once."""

    def __init__(self) -> None:
        self._tracks: dict[int, Track] = {}  # the least recently seen first

    def add(self, index: int, time: float, people: People) -> None:
        for row, person in enumerate(people.ids.tolist()):
            track = self._tracks.pop(person) if person in self._tracks else _blank(SLOTS)
            self._tracks[person] = track
            slot = index % SLOTS
            track.time[slot], track.xyz[slot], track.visible[slot] = (
                time,
                people.xyz[row],
                people.visible[row],
            )
        while len(self._tracks) > MOST_PEOPLE:
            del self._tracks[next(iter(self._tracks))]

    def recent(self, person: int, now: float) -> Track:
        """The person's last `SECONDS` up to now, in order."""
        track = self._tracks.get(person) or _blank(0)
        slots = np.flatnonzero((track.time <= now) & (track.time >= now - SECONDS))
        return track[slots[np.argsort(track.time[slots])]]


def _blank(slots: int) -> Track:
    return Track(np.full(slots, np.nan), np.zeros((slots, J, 3), np.float32), np.zeros((slots, J), bool))
