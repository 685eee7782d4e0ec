"""Steps 3 and 4 as one callable."""

from dataclasses import replace

import numpy as np

from clavicle.core import skeleton as s
from clavicle.core.arms import correction, ransac
from clavicle.core.arms.blend import Blend
from clavicle.core.arms.evidence import ARM_ROW, TRUNK, TRUNK_ROW
from clavicle.core.arms.fitting import ARMS, Fitter
from clavicle.core.errors import ClavicleError
from clavicle.core.forest.ownership import sample_people
from clavicle.core.forest.trees import MAPS, Forest
from clavicle.core.frame import Frame
from clavicle.core.people import PartMaps, Poses

SWITCHES = frozenset({"two_stage", "complementary", "pca", "lengths", "angles", "coverage"})
SPREAD_RANGE = (0.005, 1.0)  # metres
ELBOWS_AND_WRISTS = ARMS[:, 1:].ravel()
DAMAGED = (
    "The model's forest.npz or arms.npz is damaged. Restore them, or make them again with `clavicle train`."
)


class Refiner:
    """Labels each person's pixels and refits their upper body. It keeps no state, and threads may share it.

    Parameters
    ----------
    forest, arms : dict of ndarray
        The trained models of those names.
    device : "cpu" or "cuda"
        Where the forest and the scoring of hypotheses run.
    without : set of str
        Any of SWITCHES. Without "two_stage", the single-stage forest stands in.
    """

    def __init__(
        self,
        forest: dict[str, np.ndarray],
        arms: dict[str, np.ndarray],
        device: str = "cpu",
        without: frozenset[str] = frozenset(),
    ) -> None:
        if unknown := set(without) - SWITCHES:
            raise ValueError(f"cannot go without {sorted(unknown)}; the switches are {sorted(SWITCHES)}")
        if device not in ("cpu", "cuda"):
            raise ClavicleError(f"There is no device {device!r}. Use cpu or cuda.")
        self._without = frozenset(without)
        complementary = 0.0 if "complementary" in without else ransac.COMPLEMENTARY
        try:
            self.forest = Forest.from_arrays(forest, two_stage="two_stage" not in without)
            self.fitter = Fitter(arms["lengths"], complementary, coverage="coverage" not in without)
            self._trunk, self._arm = Blend.from_arrays(arms, "trunk"), Blend.from_arrays(arms, "arm")
            self._pca = arms["pca_mean"], arms["pca_components"], arms["pca_deviations"]
        except KeyError as error:
            raise ClavicleError(DAMAGED) from error
        if not self._is_sound():
            raise ClavicleError(DAMAGED)
        if device == "cuda":
            from clavicle.core.arms.cuda import CudaScorer
            from clavicle.core.forest.cuda import CudaForest

            self.forest = CudaForest(self.forest.first, self.forest.second)
            self.fitter = replace(self.fitter, score_all=CudaScorer())

    def __call__(self, frame: Frame, poses: Poses, mask: np.ndarray | None) -> tuple[Poses, PartMaps]:
        """Step 2's poses with new `xyz` and `spread`, and the maps. See `sample_people` for the mask."""
        if not len(poses):
            return poses, PartMaps.nobody()
        maps = self.forest(sample_people(frame, poses, mask))
        xyz, spread = (
            np.array(poses.xyz, np.float64, order="C"),
            np.array(poses.spread, np.float64, order="C"),
        )
        # Every kernel needs a whole upper body in front of the camera. Anyone else is left as they were.
        whole = np.minimum(xyz[..., 2], spread)[:, : s.UPPER_BODY].min(axis=1) > 0
        if whole.all():
            self._refit(frame, Poses(poses.score, xyz, spread, poses.visible), maps)
        elif whole.any():
            rest, pixels = Poses(poses.score, xyz, spread, poses.visible)[whole], maps[whole[maps.person]]
            self._refit(frame, rest, replace(pixels, person=np.cumsum(whole)[pixels.person] - 1))
            xyz[whole], spread[whole] = rest.xyz, rest.spread
        return replace(poses, xyz=xyz, spread=spread), maps

    def _is_sound(self) -> bool:
        """Whether the models have the shapes that the kernels take for granted."""
        mean, components, deviations = self._pca
        return (
            self.forest.first.is_sound(1)
            and self.forest.second.is_sound(MAPS)
            and self._trunk.is_sound(TRUNK_ROW, len(TRUNK))
            and self._arm.is_sound(ARM_ROW, 2)
            and self.fitter.lengths.shape == (s.UPPER_BODY,)
            and mean.shape == (correction.POSE,)
            and components.shape == deviations.shape + mean.shape
        )

    def _refit(self, frame: Frame, poses: Poses, maps: PartMaps) -> None:
        """Change the poses in place."""
        trunks, arms = self.fitter(frame, poses, maps)
        xyz, spread, lengths = poses.xyz, poses.spread, self.fitter.lengths
        moves, factors = self._trunk(trunks)
        xyz[:, TRUNK] += moves
        xyz[:, s.NECK] += (moves[:, 1] + moves[:, 2]) / 2  # it lies between the shoulders
        spread[:, TRUNK] *= factors
        moves, factors = self._arm(arms)
        xyz[:, ELBOWS_AND_WRISTS] += moves.reshape(-1, 4, 3)
        spread[:, ELBOWS_AND_WRISTS] *= factors.reshape(-1, 4)
        spread.clip(*SPREAD_RANGE, out=spread)

        for joints, doubt in zip(xyz, spread, strict=True):
            size = correction.body_size(joints, doubt, lengths)
            if "pca" not in self._without:
                correction.project(joints, doubt, size, *self._pca)
            if "lengths" not in self._without:
                correction.mend_lengths(joints, doubt, size, lengths)
            if "angles" not in self._without:
                correction.mend_angles(joints)
