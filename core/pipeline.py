"""A frame's path through the five steps. Nothing else decides their order."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clavicle.core.confidence import Calibration
from clavicle.core.floor import FloorFinder
from clavicle.core.forest.maps import PartMaps
from clavicle.core.frame import Frame
from clavicle.core.limits import LEVEL_CAMERA
from clavicle.core.observations import LIKELY, Observations
from clavicle.core.people import People
from clavicle.core.segmentation import Samples, owner_image, sample_people
from clavicle.core.skeleton import NECK
from clavicle.core.tracking import Tracker, View


@dataclass(frozen=True)
class Steps:
    """The steps that depend on a trained model. None keeps state, so threads may share them.

    Attributes
    ----------
    detect : callable
        Step 1: evidence of where each joint may be. Its `mask` is for `sample_people`.
    assemble : callable
        Step 2: pictorial structures choose each person's joints from that evidence.
    label_parts, fit_arms : callable or None
        Steps 3 and 4.
    """

    detect: Callable[[Frame], Any]
    assemble: Callable[[Frame, Any], Observations]
    confidence: Calibration
    label_parts: Callable[[Samples], PartMaps] | None = None
    fit_arms: Callable[[Observations, PartMaps], Observations] | None = None


@dataclass(eq=False)
class Estimate:
    """What steps 1 to 4 make of one frame, and the milliseconds that each stage took."""

    observations: Observations
    maps: PartMaps
    ms: dict[str, float] = field(default_factory=dict)

    def maps_of(self, people: People) -> PartMaps:
        """The maps by the rows of the people whom the tracker reported, in the observations' order."""
        necks = self.observations.xyz[:, None, NECK] - people.xyz_raw[:, NECK]
        return self.maps.of_people(np.flatnonzero((np.abs(necks).sum(axis=2) < 1e-6).any(axis=1)))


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
    notes : tuple of str
        Sentences to show the user.
    """

    def __init__(
        self,
        steps: Steps,
        smoothing: float = 0.5,
        room: np.ndarray | None = None,
        model_hash: str = "",
        warm_up_frame: Frame | None = None,
        notes: tuple[str, ...] = (),
    ) -> None:
        self.steps, self.room, self.model_hash, self.notes = steps, room, model_hash, notes
        self._tracker = Tracker(steps.confidence, smoothing)
        self._floor = FloorFinder() if room is None else None
        self._warm_up_frame = warm_up_frame

    def __call__(self, frame: Frame) -> People:
        return self.follow(frame, self.estimate(frame))

    def find_people(self, frame: Frame) -> tuple[Observations, np.ndarray | None]:
        """Steps 1 and 2 alone, with step 1's mask."""
        evidence = self.steps.detect(frame)
        return self.steps.assemble(frame, evidence), evidence.mask

    def estimate(self, frame: Frame) -> Estimate:
        """Steps 1 to 4. They keep no state, so threads may run them on several frames at once."""
        steps, maps = self.steps, PartMaps.empty()
        ms = dict.fromkeys(["detection", "structures", "segmentation", "forest", "arms"], 0.0)
        with _timed(ms, "detection"):
            evidence = steps.detect(frame)
        with _timed(ms, "structures"):
            observations = steps.assemble(frame, evidence)
        if len(observations) and steps.label_parts and steps.fit_arms:
            with _timed(ms, "segmentation"):
                samples = sample_people(observations, evidence.mask)
                observations = replace(observations, owner=owner_image(samples, frame.camera))
            with _timed(ms, "forest"):
                maps = steps.label_parts(samples)
            with _timed(ms, "arms"):
                observations = steps.fit_arms(observations, maps)
        return Estimate(observations, maps, ms)

    def follow(self, frame: Frame, estimate: Estimate) -> People:
        """The floor, and step 5. Call it in the frames' order."""
        before = self._to_room
        if self._floor:
            with _timed(estimate.ms, "floor"):
                self.room = self._floor(
                    frame, estimate.observations.xyz[estimate.observations.score > LIKELY]
                )
        with _timed(estimate.ms, "tracking"):
            if self._to_room is not before:
                self._tracker.change_frame(self._to_room @ np.linalg.inv(before))
            return self._tracker([View(estimate.observations, self._to_room)])

    def reset(self) -> None:
        """Forget who is being followed, as after a seek. No id is given out again."""
        self._tracker.reset()

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no frame waits. Ids and the floor are untouched."""
        if self._warm_up_frame:
            throwaway = Pipeline(self.steps)
            for _ in range(2):
                throwaway(self._warm_up_frame)

    @property
    def _to_room(self) -> np.ndarray:
        return LEVEL_CAMERA if self.room is None else self.room
