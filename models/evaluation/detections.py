"""What is scored: people from the pipeline, a log or another detector."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clavicle.core.people import People
from clavicle.core.rows import Rows, column
from clavicle.core.skeleton import J
from clavicle.models.data.coco import NO_ID
from clavicle.models.data.example import Labels

Figures = dict[str, float]


@dataclass(frozen=True, eq=False)
class Detections(Rows):
    """The people reported in one frame.

    Attributes
    ----------
    ids : (N,) int
        `NO_ID` from a detector that does not track.
    score : (N,) float
        Only its order matters.
    box : (N, 4) float
        Left, top, width and height in pixels.
    xy, xyz : (N, 14, 2) and (N, 14, 3) float
        Pixels and metres; NaN for a joint with no estimate.
    extent : (N, 4) float
        Left, top, right and bottom of all the detector's own joints, which may be more than our 14.
    """

    ids: np.ndarray = column(dtype=np.int64)
    score: np.ndarray = column()
    box: np.ndarray = column(4)
    xy: np.ndarray = column(J, 2)
    xyz: np.ndarray = column(J, 3)
    extent: np.ndarray = column(4)

    @classmethod
    def of(cls, people: People) -> Self:
        return cls(people.ids, people.score, people.box, people.xy, people.xyz, extents(people.xy))

    @classmethod
    def in_image(cls, score: np.ndarray, box: np.ndarray, xy: np.ndarray | None = None) -> Self:
        """From a detector that gives boxes (N, 4), and perhaps joints (N, 14, 2), but no depth."""
        count = len(score)
        xy = np.full((count, J, 2), np.nan) if xy is None else xy
        return cls(np.full(count, NO_ID), score, box, xy, np.full((count, J, 3), np.nan), extents(xy))

    def best_first(self) -> Self:
        return self[np.argsort(-self.score, kind="stable")]


Pair = tuple[Labels, Detections]


def extents(xy: np.ndarray) -> np.ndarray:
    """Left, top, right and bottom (N, 4) of the joints (N, K, 2) that are not NaN."""
    return np.concatenate([np.fmin.reduce(xy, axis=1), np.fmax.reduce(xy, axis=1)], axis=1)


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The areas (A, B) shared by rectangles (A, 4) and (B, 4), given as left, top, right and bottom."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    return np.maximum(sides, 0).prod(axis=2)


def overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union (A, B) of boxes (A, 4) and (B, 4), given as left, top, width and height."""
    shared = intersections(*(np.hstack([box[:, :2], box[:, :2] + box[:, 2:]]) for box in (a, b)))
    union = a[:, 2:].prod(axis=1)[:, None] + b[:, 2:].prod(axis=1) - shared
    return np.divide(shared, union, out=np.zeros(shared.shape), where=union > 0)
