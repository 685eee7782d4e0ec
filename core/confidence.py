"""From a joint's expected error to the chance that it is right."""

import numpy as np

from clavicle.core.people import Poses

# Fitted to generated scenes by benchmarks/accuracy.py: the spread, in metres, at which half of the
# joints are right, and how sharply that share falls.
EVEN_SPREAD = 0.253
SHARPNESS = 2.3


def confidence(poses: Poses) -> np.ndarray:
    """The chance (N, 14) that each joint is right, as PCK counts it; NaN where there is no estimate."""
    chance = 1 / (1 + (poses.spread / EVEN_SPREAD) ** SHARPNESS)
    return np.where(np.isnan(poses.xyz[..., 2]), np.nan, chance)
