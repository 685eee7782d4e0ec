"""Step 5, in the room's frame: lasting ids, steady left and right, and smoothing."""

from clavicle.core.tracking.measurements import View
from clavicle.core.tracking.tracker import Tracker

__all__ = ["Tracker", "View"]
