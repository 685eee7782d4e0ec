"""Step 4: the upper body fitted to the forest's maps, weighed against step 2, and corrected."""

from clavicle.core.arms.refinement import SWITCHES, ArmRefiner

__all__ = ["SWITCHES", "ArmRefiner"]
