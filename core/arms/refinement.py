"""Step 4 as one callable: fit, blend and correct."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from clavicle.core import skeleton as s
from clavicle.core.arms import correction, ransac
from clavicle.core.arms.blend import Blend
from clavicle.core.arms.features import ARM_FEATURES, TORSO_FEATURES, TORSO_JOINTS
from clavicle.core.arms.fitting import Fitter
from clavicle.core.forest.maps import PartMaps
from clavicle.core.observations import LIKELY, Observations

SWITCHES = frozenset({"ransac", "complementary", "pca", "lengths", "angles", "coverage"})
ERROR_RANGE = (0.005, 1.0)  # metres
ELBOWS_AND_WRISTS = s.ARMS[:, 1:].ravel()  # the left arm's, then the right's


class ArmRefiner:
    """Refits each person's upper body to their maps. It keeps no state, and threads may share it.

    Parameters
    ----------
    arrays : dict of ndarray
        The part called "arms". It raises `ValueError` if they have the wrong shapes.
    device : "cpu" or "cuda"
        Where hypotheses are scored.
    without : collection of str
        Any of SWITCHES.
    """

    def __init__(
        self, arrays: dict[str, np.ndarray], device: str = "cpu", without: Collection[str] = ()
    ) -> None:
        self._without = frozenset(without)
        self._torso, self._arm = (
            Blend.from_arrays(arrays, "torso", TORSO_FEATURES),
            Blend.from_arrays(arrays, "arm", ARM_FEATURES),
        )
        self._pca = mean, components, deviations = [
            arrays[f"pca_{name}"] for name in ("mean", "components", "deviations")
        ]
        if not (  # the kernels take these for granted
            arrays["lengths"].shape == (s.J,)
            and mean.shape == (correction.POSE,)
            and components.shape == deviations.shape + mean.shape
        ):
            raise ValueError("the arrays of the arms have the wrong shapes")
        self.fitter = Fitter(
            arrays["lengths"],
            complementary=0.0 if "complementary" in without else ransac.COMPLEMENTARY,
            coverage="coverage" not in without,
            sampling="ransac" not in without,
        )
        if device == "cuda":
            from clavicle.core.arms.cuda import CudaScorer

            self.fitter = replace(self.fitter, score_all=CudaScorer())

    def __call__(self, people: Observations, maps: PartMaps) -> Observations:
        """With new joints and errors.

        Anyone unlikely, or with no whole upper body in front of the camera, stays as they were.
        """
        is_whole = np.minimum(people.xyz[..., 2], people.error)[:, s.UPPER_JOINTS].min(axis=1) > 0
        rows = np.flatnonzero(is_whole & (people.score > LIKELY))
        xyz, growth = people.xyz.copy(), np.ones_like(people.error)
        if len(rows):
            whole = (people, maps) if len(rows) == len(people) else (people[rows], maps.of_people(rows))
            xyz[rows], error = self._refit(*whole)
            growth[rows] = error / whole[0].error
        return replace(
            people,
            xyz=xyz,
            error_across=people.error_across * growth,
            error_along=people.error_along * growth,
        )

    def _refit(self, people: Observations, maps: PartMaps) -> tuple[np.ndarray, np.ndarray]:
        torsos, arms = self.fitter(people, maps)
        xyz, error, lengths = people.xyz.copy(), people.error.copy(), self.fitter.lengths
        moves, factors = self._torso(torsos)
        xyz[:, TORSO_JOINTS] += moves
        xyz[:, s.NECK] += (xyz - people.xyz)[:, s.SHOULDERS].sum(axis=1) / 2  # it lies between them
        error[:, TORSO_JOINTS] *= factors
        moves, factors = self._arm(arms)
        xyz[:, ELBOWS_AND_WRISTS] += moves.reshape(len(people), -1, 3)
        error[:, ELBOWS_AND_WRISTS] *= factors.reshape(len(people), -1)
        error.clip(*ERROR_RANGE, out=error)

        for joints, errors in zip(xyz, error, strict=True):
            size = correction.body_size(joints, errors, lengths)
            if "pca" not in self._without:
                correction.project(joints, errors, size, *self._pca)
            if "lengths" not in self._without:
                correction.correct_lengths(joints, errors, size, lengths)
            if "angles" not in self._without:
                correction.correct_angles(joints)
        return xyz, error
