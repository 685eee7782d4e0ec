"""What the forest gives."""

from dataclasses import dataclass

import numpy as np

from clavicle.core.rows import Rows, column
from clavicle.core.skeleton import PARTS


@dataclass(frozen=True, eq=False)
class PartMaps(Rows):
    """A probability map for each body part, with a row for each sampled upper-body pixel.

    Attributes
    ----------
    person : (K,)
        The row of the person who owns the pixel, in rising order.
    uv : (K, 2)
        The pixel.
    step : (K,)
        The side, in pixels, of the square that the sample stands for.
    xyz : (K, 3)
        The surface point, in metres.
    probability : (K, 8)
        In the order of `skeleton.PARTS`.
    """

    person: np.ndarray = column(dtype=np.int32)
    uv: np.ndarray = column(2, dtype=np.int32)
    step: np.ndarray = column(dtype=np.int32)
    xyz: np.ndarray = column(3, dtype=np.float32)
    probability: np.ndarray = column(len(PARTS), dtype=np.float32)

    def of_people(self, rows: np.ndarray) -> "PartMaps":
        """The maps of the people in these rising rows, who are numbered anew."""
        if not len(self) or (len(rows) > self.person[-1] and rows[self.person[-1]] == self.person[-1]):
            return self
        kept = self[np.isin(self.person, rows)]
        return PartMaps(rows.searchsorted(kept.person), kept.uv, kept.step, kept.xyz, kept.probability)
