"""From the cameras' observations to people with ids."""

from collections.abc import Sequence

import numpy as np

from clavicle.core.confidence import Calibration
from clavicle.core.errors import ClavicleError
from clavicle.core.observations import LIKELY
from clavicle.core.people import People, upper_body_boxes
from clavicle.core.tracking.assignment import best_pairs
from clavicle.core.tracking.association import age, match_odds
from clavicle.core.tracking.background import Scene, learn_background, probe, scene_of, support
from clavicle.core.tracking.filtering import update
from clavicle.core.tracking.measurements import View, fused_by_track, transformed
from clavicle.core.tracking.presence import HALF, SURE, is_explained, weigh_evidence
from clavicle.core.tracking.track import DIRECTIONS, MEASUREMENT, POINTS, TRACK

SHORTEST_STEP = 1e-3  # seconds; frames that are closer than this have a faulty clock
WORTH_A_TRACK = 0.15  # score
STILL_THERE, GONE = 0.6, 0.5  # shares of a body's surface
HELD_ERROR = 1.5  # times the last measurement's


class Tracker:
    """Follows people from one moment to the next. Call it with each moment's views, in order.

    Parameters
    ----------
    smoothing : float
        From 0, for each frame's own estimate, to 1, for the calmest joints.
    """

    def __init__(self, confidence: Calibration, smoothing: float = 0.5) -> None:
        if not 0 <= smoothing <= 1:
            raise ClavicleError(f"Smoothing must be from 0 to 1, not {smoothing}.")
        self._confidence, self._strength = confidence, (2.0 * smoothing) ** 3
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        """Forget everyone. Their ids are not used again."""
        self._tracks = np.zeros(0, TRACK)
        self._latest = np.zeros(0, MEASUREMENT)  # of each track
        self._scenes: list[Scene] = []
        self._time = np.nan
        self._step = 1 / 30

    def change_frame(self, transform: np.ndarray) -> None:
        """Carry the tracks from the room's old frame to its new one, as when the floor is found."""
        for name in POINTS:
            self._tracks[name] = transformed(self._tracks[name], transform)
        for name in "xyz", "chest", "centre", "surface":
            self._latest[name] = transformed(self._latest[name], transform)
        for name in DIRECTIONS:
            self._tracks[name] = self._tracks[name] @ transform[:3, :3].T

    def __call__(self, views: Sequence[View]) -> People:
        """Everyone in any view, in the first camera's frame and at its time. In a still, ids count from 1."""
        frame, frustums = views[0].observations.frame, np.array([view.frustum() for view in views])
        if not frame.sequence:
            self.reset()
            rows, measurements = self._associate([view.measurements() for view in views], frustums, LIKELY)
            self.reset()
            return self._people(rows + 1, measurements, measurements["xyz"], views[0])

        seconds, seen = self._pass_time(frame.time, frustums), self._measure(views)
        rows, measurements = self._with_the_unmoved(*self._associate(seen, frustums, WORTH_A_TRACK))
        smoothed = update(self._tracks, rows, measurements, self._strength)
        weigh_evidence(self._tracks, rows, measurements, seconds)
        likely, reported = measurements["score"] > LIKELY, self._tracks["is_reported"][rows] > 0
        renewed = likely | (measurements["score"] > 0) & (measurements["background"] < HALF)
        self._latest[rows[renewed]] = measurements[renewed]
        known = self._latest["xyz"][(self._tracks["is_trusted"] > 0) | (self._latest["score"] > SURE)]
        for scene in self._scenes:
            learn_background(scene, seconds, known)
        return self._people(self._ids(rows[reported]), measurements[reported], smoothed[reported], views[0])

    def _pass_time(self, time: float, frustums: np.ndarray) -> float:
        """Age the tracks, by the seconds returned.

        A clock that stands still or runs back makes a usual step.
        """
        elapsed, self._time = time - self._time, time
        if not elapsed >= SHORTEST_STEP:
            elapsed = self._step
        self._step = min(elapsed, 2 * self._step)
        if not (alive := age(self._tracks, float(elapsed), frustums)).all():
            self._tracks, self._latest = self._tracks[alive], self._latest[alive]
        return float(elapsed)

    def _measure(self, views: Sequence[View]) -> list[np.ndarray]:
        before = self._scenes if len(self._scenes) == len(views) else [None] * len(views)
        self._scenes = [
            scene_of(view.observations.frame, view.to_room, view.to_camera, scene)
            for view, scene in zip(views, before, strict=True)
        ]
        seen = [view.measurements() for view in views]
        for scene, measurements in zip(self._scenes, seen, strict=True):
            probe(scene, measurements)
        return seen

    def _associate(
        self, seen: list[np.ndarray], frustums: np.ndarray, least: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows of the tracks, and one measurement for each.

        One over `least` that matches none starts a track.
        """
        pairs = []
        for measurements in seen:
            rows = best_pairs(match_odds(self._tracks, measurements, frustums))
            if (new := (rows < 0) & (measurements["score"] > least)).any():
                known, count = len(self._tracks), int(new.sum())
                self._tracks, self._latest = (_grown(each, count) for each in (self._tracks, self._latest))
                rows[new], self._tracks["chest"][known:] = (
                    known + np.arange(count),
                    measurements["chest"][new],
                )
            pairs.append((rows[rows >= 0], measurements[rows >= 0]))
        return pairs[0] if len(pairs) == 1 else fused_by_track(pairs)

    def _with_the_unmoved(self, rows: np.ndarray, measurements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Someone trusted whom no camera has found is still there if the depth shows their surface."""
        tracks, held = self._tracks, []
        for row in np.flatnonzero(tracks["is_trusted"] & tracks["is_reported"]):
            if row not in rows:
                latest = self._latest[row]
                shares = [support(scene, latest["surface"]) for scene in self._scenes]
                has_gone = any(max(each.seen_through, each.background) > GONE for each in shares)
                has_gone |= is_explained(latest, measurements)
                tracks["is_resting"][row] = latest["is_lying"] and not has_gone
                held += [row] * (not has_gone and any(each.unchanged > STILL_THERE for each in shares))
        if not held:
            return rows, measurements
        repeated = self._latest[held]
        repeated["score"], repeated["visible"], repeated["error"] = 0, False, HELD_ERROR * repeated["error"]
        return np.append(rows, held), np.concatenate([measurements, repeated], dtype=MEASUREMENT)

    def _ids(self, rows: np.ndarray) -> np.ndarray:
        ids = self._tracks["id"]
        for row in rows[ids[rows] == 0]:
            ids[row], self._next_id = self._next_id, self._next_id + 1
        return ids[rows]

    def _people(self, ids: np.ndarray, measurements: np.ndarray, smoothed: np.ndarray, view: View) -> People:
        if not len(ids):
            return People.empty()
        camera, xyz = view.observations.frame.camera, transformed(smoothed, view.to_camera)
        return People(
            ids=ids,
            score=np.maximum(measurements["score"], LIKELY),
            box=upper_body_boxes(xyz, camera),
            xy=camera.project(xyz),
            xyz=xyz,
            xyz_raw=transformed(measurements["xyz"], view.to_camera),
            confidence=np.where(np.isnan(xyz[..., 2]), np.nan, self._confidence(measurements["error"])),
            visible=measurements["visible"],
        )


def _grown(records: np.ndarray, count: int) -> np.ndarray:
    grown = np.zeros(len(records) + count, records.dtype)
    grown[: len(records)] = records
    return grown
