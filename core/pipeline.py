"""The five steps, in order."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from clavicle.core.floor import FloorFinder
from clavicle.core.frame import Frame
from clavicle.core.people import PartMaps, People, Poses
from clavicle.core.tracking import Tracker

Refine = Callable[[Frame, Poses, np.ndarray | None], tuple[Poses, PartMaps]]


class Detector(Protocol):
    """Steps 1 and 2, for one appearance model. It keeps no state."""

    def evidence(self, frame: Frame) -> Any:
        """Step 1: where each part may be."""
        ...

    def assemble(self, evidence: Any) -> tuple[Poses, np.ndarray | None]:
        """Step 2: the people, and perhaps a map (h, w) over the frame of the logit of "some person"."""
        ...

    def __call__(self, frame: Frame) -> tuple[Poses, np.ndarray | None]:
        return self.assemble(self.evidence(frame))


@dataclass(eq=False)
class Estimate:
    """What steps 1 to 4 make of one frame, and the milliseconds that each stage took."""

    poses: Poses
    maps: PartMaps
    ms: dict[str, float] = field(default_factory=dict)


@contextmanager
def _timed(ms: dict[str, float], stage: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    ms[stage] = 1e3 * (time.perf_counter() - began)


class Pipeline:
    """Call it with each frame of one source, in order, for the people in that frame.

    Attributes
    ----------
    room : (4, 4) ndarray or None
        From the camera's frame to a level one with z up and its origin on the floor under the camera.
        It is the user's own if one was given, and stays the same object until it changes.
    """

    def __init__(
        self,
        detector: Detector,
        refine: Refine | None,
        smoothing: float = 0.5,
        room: np.ndarray | None = None,
        model_hash: str = "",
        rehearsal: Frame | None = None,
        notes: tuple[str, ...] = (),
    ) -> None:
        self.detector, self.refine, self.room, self.model_hash = detector, refine, room, model_hash
        self._tracker = Tracker(smoothing)
        self._floor = FloorFinder() if room is None else None
        self._rehearsal, self.notes = rehearsal, notes

    def __call__(self, frame: Frame) -> People:
        return self.follow(frame, self.estimate(frame))

    def estimate(self, frame: Frame) -> Estimate:
        """Steps 1 to 4. They keep no state, so threads may run them on several frames at once."""
        ms: dict[str, float] = {}
        with _timed(ms, "evidence"):
            evidence = self.detector.evidence(frame)
        with _timed(ms, "structures"):
            poses, mask = self.detector.assemble(evidence)
        with _timed(ms, "forest and arms"):
            poses, maps = self.refine(frame, poses, mask) if self.refine else (poses, PartMaps.nobody())
        return Estimate(poses, maps, ms)

    def follow(self, frame: Frame, estimate: Estimate) -> People:
        """Step 5, and the floor. Call it in the frames' order."""
        if self._floor:
            with _timed(estimate.ms, "floor"):
                self.room = self._floor(frame, estimate.poses)
        with _timed(estimate.ms, "tracking"):
            return self._tracker(frame, estimate.poses)

    def reset(self) -> None:
        """Forget who is being followed, as after a seek. No id is given out again."""
        self._tracker.reset()

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no frame waits. Ids and the floor are untouched."""
        if self._rehearsal:
            understudy = Pipeline(self.detector, self.refine)
            for _ in range(2):
                understudy(self._rehearsal)
