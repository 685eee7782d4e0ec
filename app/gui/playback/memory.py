"""Lets the pipeline follow a recording that the user moves about in."""

from dataclasses import dataclass, replace

import numpy as np

from clavicle.core.frame import Frame
from clavicle.core.people import People
from clavicle.core.pipeline import Estimate, Pipeline
from clavicle.core.skeleton import NECK
from clavicle.core.tracking.assignment import best_pairs

REMEMBERED_FRAMES = 9000  # five minutes at 30 fps
LONGEST_STEP = 1.0  # seconds: ids carry over a jump this long, either way
SEARCHED_FRAMES = 90  # either side of a frame, for one that was seen
REACH, SPEED = 0.3, 1.5  # metres, and metres a second: how far the same person may be from where they were


@dataclass(frozen=True)
class Visit:
    time: float
    people: People
    room: np.ndarray | None


class Remembering:
    """A pipeline whose ids hold through scrubbing and looping.

    A frame that was seen before gets the people it had. After a jump to a new one, the tracker starts again,
    and its people take the ids of those in the nearest frame seen. Until then, the results are the
    pipeline's own.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self.room = pipeline.room
        self.start_afresh(pipeline)

    def start_afresh(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.reset()

    def reset(self) -> None:
        self.pipeline.reset()
        self._seen: dict[int, Visit] = {}
        self._tracked = self._previous = -1  # the frame that the tracker is at, and the one last asked for
        self._shown_ids: dict[int, int] | None = None  # for each of the tracker's, once it has started again
        self._highest_id = 0

    def estimate(self, frame: Frame) -> Estimate:
        return self.pipeline.estimate(frame)

    def follow(self, frame: Frame, estimate: Estimate) -> People:
        # Playing on from where the tracker stands replaces what odd visits to those frames left behind.
        plays_on = not self._seen or not frame.sequence or self._plays_on(frame)
        if plays_on or frame.index not in self._seen:
            if not plays_on:
                self.pipeline.reset()
                self._shown_ids = {}
            people = self.pipeline.follow(frame, estimate)
            if self._shown_ids is not None:
                people = self._renamed(people, self._shown_ids, frame)
            self._highest_id = int(people.ids.max(initial=self._highest_id))
            self._seen.pop(frame.index, None)
            self._seen[frame.index] = Visit(frame.time, people, self.pipeline.room)
            self._tracked = frame.index
            if len(self._seen) > REMEMBERED_FRAMES:
                del self._seen[next(iter(self._seen))]
        self._previous, self.room = frame.index, self._seen[frame.index].room
        return self._seen[frame.index].people

    def _plays_on(self, frame: Frame) -> bool:
        if not self._tracked == self._previous < frame.index:
            return False
        return frame.index == self._tracked + 1 or frame.time - self._seen[self._tracked].time <= LONGEST_STEP

    def _renamed(self, people: People, shown: dict[int, int], frame: Frame) -> People:
        """The tracker's newcomers are looked for in the nearest frame seen that has ids to spare."""
        ids = np.array([shown.get(person, 0) for person in people.ids.tolist()], np.int64)
        if ids.all():
            return replace(people, ids=ids)
        near = (frame.index + way * step for step in range(SEARCHED_FRAMES) for way in (1, -1))
        visits, taken = (self._seen[index] for index in near if index in self._seen), set(shown.values())
        visit = next((visit for visit in visits if not taken.issuperset(visit.people.ids.tolist())), None)
        if visit is not None and (seconds := abs(visit.time - frame.time)) <= LONGEST_STEP:
            known = visit.people[~np.isin(visit.people.ids, list(taken))]
            apart = np.linalg.norm(people.xyz[ids == 0, None, NECK] - known.xyz[:, NECK], axis=2)
            rows = best_pairs(np.nan_to_num(REACH + SPEED * seconds - apart, nan=-1))
            ids[ids == 0] = np.append(known.ids, 0)[rows]
        ids[ids == 0] = self._highest_id + 1 + np.arange(np.count_nonzero(ids == 0))
        shown.update(zip(people.ids.tolist(), ids.tolist(), strict=True))
        return replace(people, ids=ids)
