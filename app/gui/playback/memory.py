"""Lets the pipeline follow a recording that the user moves about in."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from clavicle.core.frame import Frame
from clavicle.core.people import People

if TYPE_CHECKING:
    from clavicle.core.pipeline import Estimate, Pipeline

REMEMBERED_FRAMES = 9000  # five minutes at 30 fps
LONGEST_STEP = 1.0  # seconds: tracks carry over a jump this long, either way


class Remembering:
    """A pipeline that gives a frame the people it gave before, so that scrubbing and looping keep the ids.

    Frames that come in order get exactly the pipeline's own result.
    """

    def __init__(self, pipeline: "Pipeline") -> None:
        self.pipeline = pipeline
        self.room: np.ndarray | None = pipeline.room
        self._seen: dict[int, tuple[People, np.ndarray | None]] = {}
        self._tracked: tuple[int, float] | None = None  # the index and time that the tracker is at
        self._previous = -1  # the index last asked for
        self._delay = 0.0  # keeps the tracker's clock running forward through steps back

    def estimate(self, frame: Frame) -> "Estimate":
        return self.pipeline.estimate(frame)

    def follow(self, frame: Frame, estimate: "Estimate") -> People:
        # Playing on from where the tracker stands replaces what odd visits to those frames left behind.
        plays_on = self._tracked is not None and self._tracked[0] == self._previous == frame.index - 1
        if plays_on or frame.index not in self._seen:
            if self._tracked is not None and not plays_on:
                self._jump(frame.time - self._tracked[1])
            people = self.pipeline.follow(replace(frame, time=frame.time + self._delay), estimate)
            self._tracked = frame.index, frame.time
            self._seen[frame.index] = people, self.pipeline.room
            if len(self._seen) > REMEMBERED_FRAMES:
                del self._seen[next(iter(self._seen))]
        self._previous = frame.index
        people, self.room = self._seen[frame.index]
        return people

    def reset(self) -> None:
        self.pipeline.reset()
        self._seen.clear()
        self._tracked, self._delay = None, 0.0

    def start_afresh(self, pipeline: "Pipeline") -> None:
        self.pipeline = pipeline
        self.reset()

    def _jump(self, seconds: float) -> None:
        if abs(seconds) > LONGEST_STEP:
            self.pipeline.reset()
        elif seconds < 0:
            self._delay -= 2 * seconds
