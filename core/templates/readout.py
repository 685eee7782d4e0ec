"""From a match on cells to a skeleton inside the body, with how sure it is.

The paper stops at cells in the image. Each further output here is linear in a few cues from the match.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from clavicle.core.frame import Frame
from clavicle.core.observations import Observations
from clavicle.core.skeleton import NECK, SHOULDERS, J, joints_of
from clavicle.core.templates.grid import PITCH
from clavicle.core.templates.search import Found

JOINT_OF_PART = joints_of("head", "shoulder", "hip", "elbow", "wrist")  # the neck lies between the shoulders
ERROR_RANGE = (0.02, 0.6)  # metres: the least and the greatest


def cues(found: Found) -> np.ndarray:
    """What is known of a match (C,), starting with 1 and its score. Each is of the order of 1."""
    grid, match = found.grid, found.match
    parts, (column, row) = np.arange(len(match.types)), match.cells.T
    height, width = grid.depth.shape
    rows = (row[:, None] + (0, 0, 0, 1, -1)).clip(0, height - 1)
    columns = (column[:, None] + (0, 1, -1, 0, 0)).clip(0, width - 1)
    around = found.scores[parts[:, None], match.types[:, None], rows, columns]
    falls = (around[:, 1:] - around[:, :1]).clip(-0.5, 0.5)  # tell where in its cell a part lies
    depth = surface_depths(found)
    behind = depth - np.median(depth)
    return np.concatenate(
        [
            [1, match.score, np.log(grid.distance)],
            2 * around[:, 0],
            3 * (falls[:, ::2] - falls[:, 1::2]).ravel(),
            falls.sum(axis=1),
            3 * PITCH * (match.cells[1:] - match.cells[0]).ravel(),
            5 * behind,
            5 * np.abs(behind),
            10 * behind.clip(-0.15, 0.15),
            grid.depth[row, column] == 0,
            grid.features[row + 2, column + 2, -1] > 0,
            np.eye(found.scores.shape[1])[match.types].ravel(),
        ]
    )


def cue_count(parts: int, types: int) -> int:
    return 1 + parts * (11 + types)


def surface_depths(found: Found) -> np.ndarray:
    """Each part's depth (P,), or where its cell shows no surface the others' median."""
    depth = found.grid.depth[*found.match.cells.T[::-1]]
    return np.where(depth > 0, depth, np.median(depth[depth > 0]))


@dataclass(frozen=True, eq=False)
class Readout:
    """Weights on `cues`.

    Attributes
    ----------
    person : (C,)
        The logit that the match is someone.
    shift : (9, 3, C)
        Metres from each part's cell and surface to its joint: across, down and in depth.
    error : (9, C)
        The log of each joint's expected error.
    visible : (9, C)
        The logit that each joint is in sight.
    """

    person: np.ndarray
    shift: np.ndarray
    error: np.ndarray
    visible: np.ndarray

    def __call__(self, frame: Frame, matches: Sequence[Found]) -> Observations:
        count = len(matches)
        score, xyz = np.zeros(count), np.full((count, J, 3), np.nan)
        error, visible = np.full((count, J), np.nan), np.zeros((count, J), bool)
        for row, found in enumerate(matches):
            known = cues(found)
            shift = self.shift @ known
            cells, depth = found.match.cells + shift[:, :2] / PITCH, surface_depths(found) + shift[:, 2]
            xyz[row, JOINT_OF_PART] = found.grid.camera.back_project(cells, np.maximum(depth, 0.1))
            error[row, JOINT_OF_PART] = np.exp(self.error @ known).clip(*ERROR_RANGE)
            score[row], visible[row, JOINT_OF_PART] = expit(self.person @ known), self.visible @ known > 0
        xyz[:, NECK], error[:, NECK] = xyz[:, SHOULDERS].mean(axis=1), error[:, SHOULDERS].min(axis=1)
        visible[:, NECK] = visible[:, SHOULDERS].any(axis=1)
        return Observations.with_error(frame, score, xyz, error, visible)
