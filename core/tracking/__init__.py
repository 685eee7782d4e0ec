"""Step 5: lasting ids, steady left and right, and smoothing."""

from clavicle.core.tracking.tracker import Tracker

__all__ = ["Tracker"]
