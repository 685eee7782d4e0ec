"""Step 4: the upper body fitted to the forest's maps, weighed against step 2, and corrected."""

from clavicle.core.arms.refiner import SWITCHES, Refiner

__all__ = ["SWITCHES", "Refiner"]
