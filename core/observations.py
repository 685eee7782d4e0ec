"""What one camera's frame shows of its people, before tracking."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from clavicle.core.frame import Frame
from clavicle.core.rows import Rows, column
from clavicle.core.skeleton import J

NO_ONE = -1  # in an image of owners
LIKELY = 0.4  # the score from which someone counts on one frame's evidence; the tracker may want the rest
ISOTROPIC = 2 / math.pi  # `error_along` over `error_across`, for an error that favours no direction


@dataclass(frozen=True, eq=False)
class Observations(Rows):
    """A row for each person. Steps 2 to 4 make and refine them, and the tracker takes them.

    Attributes
    ----------
    score : (N,)
        The probability that this is a person.
    xyz : (N, J, 3)
        Metres in the camera's frame, inside the body; NaN for a joint with no estimate.
    error_across, error_along : (N, J)
        Each joint's expected distance from the truth in metres, across and along the line of sight.
    visible : (N, J) bool
    owner : (h, w) int16
        The row of the person at each pixel, or `NO_ONE`. It spans the frame, at a resolution of its own.
    """

    frame: Frame
    score: np.ndarray = column()
    xyz: np.ndarray = column(J, 3)
    error_across: np.ndarray = column(J)
    error_along: np.ndarray = column(J)
    visible: np.ndarray = column(J, dtype=bool)
    owner: np.ndarray = field(default_factory=lambda: np.full((1, 1), NO_ONE, np.int16))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(0 <= score <= 1 for score in self.score.tolist()):
            raise ValueError("a score must be from 0 to 1")
        if not ((np.minimum(self.error_across, self.error_along) >= 0) | np.isnan(self.xyz[..., 2])).all():
            raise ValueError("every estimated joint needs errors of 0 or more")
        if self.owner.ndim != 2 or self.owner.max() >= len(self):
            raise ValueError("owner must be an image of rows")

    @classmethod
    def with_error(
        cls,
        frame: Frame,
        score: np.ndarray,
        xyz: np.ndarray,
        error: np.ndarray,
        visible: np.ndarray,
        elongation: np.ndarray | float = ISOTROPIC,
    ) -> Self:
        """From the whole `error` (N, J), and the ratio of its part along the line of sight to that across."""
        across = error / np.hypot(1, elongation)
        return cls(frame, score, xyz, across, across * elongation, visible)

    @cached_property
    def error(self) -> np.ndarray:
        """Each joint's expected distance (N, J) from the truth, in metres."""
        return np.hypot(self.error_across, self.error_along)

    def owner_image(self) -> np.ndarray:
        """`owner` at the frame's own size (H, W)."""
        sides = zip(self.frame.depth.shape, self.owner.shape, strict=True)
        return self.owner[np.ix_(*((2 * np.arange(full) + 1) * own // (2 * full) for full, own in sides))]

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> Self:
        kept, renumbered = np.arange(len(self))[rows], np.full(len(self) + 1, NO_ONE, np.int16)
        renumbered[kept] = np.arange(len(kept))
        columns = {name: getattr(self, name)[kept] for name in self.columns()}
        return replace(self, owner=renumbered.take(self.owner), **columns)
