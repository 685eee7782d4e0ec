"""From a joint's expected error to the probability that it is right."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Calibration:
    """A logistic curve in the log of the error. Training fits it, and the model folder keeps it.

    Attributes
    ----------
    median_error : float
        The expected error, in metres, at which half of the joints are right as PCK counts them.
    sharpness : float
        How steeply that share falls.
    """

    median_error: float
    sharpness: float

    def __call__(self, error: np.ndarray) -> np.ndarray:
        return 1 / (1 + (error / self.median_error) ** self.sharpness)
