"""From each frame's poses to people with ids."""

import numba
import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.confidence import confidence
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.core.people import J, People, Poses, upper_body_boxes
from clavicle.core.skeleton import MIRRORED
from clavicle.core.tracking.assignment import best_pairs
from clavicle.core.tracking.identity import age, chests, match_odds, sight
from clavicle.core.tracking.limbs import apply_lengths, learn_lengths
from clavicle.core.tracking.sides import is_swapped
from clavicle.core.tracking.smoothing import smooth
from clavicle.core.tracking.track import TRACK

SHORTEST_STEP = 1e-3  # seconds; frames that are closer than this have a faulty clock


class Tracker:
    """Follows people from frame to frame. Call it with each frame in order.

    Parameters
    ----------
    smoothing : float
        From 0, for each frame's own estimate, to 1, for the calmest joints.
    """

    def __init__(self, smoothing: float = 0.5) -> None:
        if not 0 <= smoothing <= 1:
            raise ClavicleError(f"Smoothing must be from 0 to 1, not {smoothing}.")
        self.smoothing = smoothing
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        """Forget everyone. Their ids are not used again."""
        self._tracks = np.zeros(0, TRACK)
        self._time = np.nan
        self._step = 1 / 30

    def __call__(self, frame: Frame, poses: Poses) -> People:
        """The people of these poses, in the same order. In an unrelated still, ids count from 1."""
        if not frame.sequence:
            self.reset()
            return _people(np.arange(1, len(poses) + 1), poses, poses.xyz.copy(), frame.camera)
        self._pass_time(frame)
        if not len(poses):
            return People.nobody()
        xyz, spread = np.array(poses.xyz, float, order="C"), np.array(poses.spread, float, order="C")
        visible = np.array(poses.visible, bool, order="C")
        chest = chests(xyz, spread)
        rows = self._assign(match_odds(self._tracks, chest, xyz, visible, _view(frame.camera)))
        strength = (2.0 * self.smoothing) ** 3
        ids, smoothed = _follow(self._tracks, rows, chest, xyz, spread, visible, strength)
        return _people(ids, Poses(poses.score, xyz, spread, visible), smoothed, frame.camera)

    def _pass_time(self, frame: Frame) -> None:
        """Age the tracks. A clock that stands still or runs back counts as one usual step."""
        elapsed, self._time = frame.time - self._time, frame.time
        if not elapsed >= SHORTEST_STEP:
            elapsed = self._step
        self._step = min(elapsed, 2 * self._step)
        if len(self._tracks):
            alive = age(self._tracks, float(elapsed), _view(frame.camera))
            self._tracks = self._tracks if alive.all() else self._tracks[alive]

    def _assign(self, odds: np.ndarray) -> np.ndarray:
        """The row of each pose's track, given log odds (N, T). Poses that match none get new tracks."""
        rows = best_pairs(odds)
        if count := np.count_nonzero(rows < 0):
            known = len(self._tracks)
            rows[rows < 0] = known + np.arange(count)
            tracks = np.zeros(known + count, TRACK)
            tracks[:known] = self._tracks
            tracks["id"][known:] = self._next_id + np.arange(count)
            self._tracks = tracks
            self._next_id += int(count)
        return rows


@numba.njit(cache=True, nogil=True)
def _follow(
    tracks: np.ndarray,
    rows: np.ndarray,
    chest: np.ndarray,
    xyz: np.ndarray,
    spread: np.ndarray,
    visible: np.ndarray,
    strength: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Feed each pose to its track, putting its sides right in place. Gives ids and smoothed joints."""
    ids, smoothed = np.empty(len(rows), np.int64), np.empty((len(rows), J, 3))
    for person in range(len(rows)):
        track = tracks[rows[person]]
        joints, errors, seen = xyz[person], spread[person], visible[person]
        if is_swapped(track, joints, errors):
            for joint in range(J):
                twin = MIRRORED[joint]
                if twin > joint:
                    errors[joint], errors[twin] = errors[twin], errors[joint]
                    seen[joint], seen[twin] = seen[twin], seen[joint]
                    for axis in range(3):
                        joints[joint, axis], joints[twin, axis] = joints[twin, axis], joints[joint, axis]
        result = joints.copy()
        if strength > 0:
            apply_lengths(track, result, errors)
            smooth(track, result, errors, strength)
        learn_lengths(track, joints, errors, seen)
        sight(track, chest[person])
        ids[person] = track.id
        for joint in range(J):
            for axis in range(3):
                smoothed[person, joint, axis] = (
                    track.position[joint, axis] if strength else joints[joint, axis]
                )
    return ids, smoothed


def _view(camera: Camera) -> np.ndarray:
    """x / z at the image's left and right edges, then y / z at its top and bottom."""
    right, bottom = camera.width - camera.cx, camera.height - camera.cy
    return np.array([-camera.cx / camera.fx, right / camera.fx, -camera.cy / camera.fy, bottom / camera.fy])


def _people(ids: np.ndarray, poses: Poses, xyz: np.ndarray, camera: Camera) -> People:
    if not len(poses):
        return People.nobody()
    box, xy = upper_body_boxes(xyz, camera), camera.project(xyz)
    return People(ids, poses.score, box, xy, xyz, poses.xyz, confidence(poses), poses.visible)
