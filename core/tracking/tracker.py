"""From the cameras' observations to people with ids."""

from collections.abc import Sequence

import numpy as np

from clavicle.core.confidence import Calibration
from clavicle.core.errors import ClavicleError
from clavicle.core.people import People, upper_body_boxes
from clavicle.core.tracking.assignment import best_pairs
from clavicle.core.tracking.association import age, match_odds
from clavicle.core.tracking.filtering import update
from clavicle.core.tracking.measurements import View, fused, transformed
from clavicle.core.tracking.track import DIRECTIONS, POINTS, TRACK

SHORTEST_STEP = 1e-3  # seconds; frames that are closer than this have a faulty clock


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
        self._time = np.nan
        self._step = 1 / 30

    def change_frame(self, transform: np.ndarray) -> None:
        """Carry the tracks from the room's old frame to its new one, as when the floor is found."""
        for name in POINTS:
            self._tracks[name] = transformed(self._tracks[name], transform)
        for name in DIRECTIONS:
            self._tracks[name] = self._tracks[name] @ transform[:3, :3].T

    def __call__(self, views: Sequence[View]) -> People:
        """Everyone in any view, in the first camera's frame and at its time. In a still, ids count from 1."""
        frame, frustums = views[0].observations.frame, np.array([view.frustum() for view in views])
        if not frame.sequence:
            self.reset()
        self._pass_time(frame.time, frustums)
        seen = [view.measurements() for view in views if len(view.observations)]
        if not seen:
            return People.empty()
        rows, measurements = _one_for_each_track([self._associate(each, frustums) for each in seen], seen)
        if not frame.sequence:
            self.reset()
            return self._people(rows + 1, measurements, measurements["xyz"], views[0])
        smoothed = update(self._tracks, rows, measurements, self._strength)
        return self._people(self._ids(rows), measurements, smoothed, views[0])

    def _pass_time(self, time: float, frustums: np.ndarray) -> None:
        """Age the tracks. A clock that stands still or runs back counts as one usual step."""
        elapsed, self._time = time - self._time, time
        if not elapsed >= SHORTEST_STEP:
            elapsed = self._step
        self._step = min(elapsed, 2 * self._step)
        if len(self._tracks):
            alive = age(self._tracks, float(elapsed), frustums)
            self._tracks = self._tracks if alive.all() else self._tracks[alive]

    def _associate(self, measurements: np.ndarray, frustums: np.ndarray) -> np.ndarray:
        """The row of the track of each of one camera's measurements. Those that match none get new tracks."""
        rows = best_pairs(match_odds(self._tracks, measurements, frustums))
        if (new := rows < 0).any():
            known = len(self._tracks)
            tracks = np.zeros(known + new.sum(), TRACK)
            tracks[:known], tracks["chest"][known:] = self._tracks, measurements["chest"][new]
            self._tracks, rows[new] = tracks, np.arange(known, len(tracks))
        return rows

    def _ids(self, rows: np.ndarray) -> np.ndarray:
        ids = self._tracks["id"]
        for row in rows[ids[rows] == 0]:
            ids[row], self._next_id = self._next_id, self._next_id + 1
        return ids[rows]

    def _people(self, ids: np.ndarray, measurements: np.ndarray, smoothed: np.ndarray, view: View) -> People:
        camera, xyz = view.observations.frame.camera, transformed(smoothed, view.to_camera)
        return People(
            ids=ids,
            score=measurements["score"],
            box=upper_body_boxes(xyz, camera),
            xy=camera.project(xyz),
            xyz=xyz,
            xyz_raw=transformed(measurements["xyz"], view.to_camera),
            confidence=np.where(np.isnan(xyz[..., 2]), np.nan, self._confidence(measurements["error"])),
            visible=measurements["visible"],
        )


def _one_for_each_track(rows: list[np.ndarray], seen: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """From each camera's rows of tracks and its measurements, in the order in which they first come."""
    if len(seen) == 1:
        return rows[0], seen[0]
    every_row, measurements = np.concatenate(rows), np.concatenate(seen, dtype=seen[0].dtype)
    distinct = list(dict.fromkeys(every_row.tolist()))
    return np.array(distinct), np.array(
        [fused(measurements[every_row == row]) for row in distinct], seen[0].dtype
    )
