"""Runs mean shift, RANSAC and the coverage correction over everyone in a frame."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clavicle.core.arms import ransac
from clavicle.core.arms.blend import as_rows
from clavicle.core.arms.correction import body_size
from clavicle.core.arms.coverage import cover
from clavicle.core.arms.features import ARM_FEATURES, TORSO_FEATURES, Arm, describe_arm, describe_torso
from clavicle.core.arms.modes import LEFT_SHOULDER, RIGHT_SHOULDER, find_modes
from clavicle.core.forest.maps import PartMaps
from clavicle.core.observations import Observations
from clavicle.core.skeleton import ARMS

MODE_SHARE = 0.5  # an arm hangs from this far between step 2's shoulder and the mode of its map


@dataclass(frozen=True, eq=False)
class Fitter:
    """Step 4, up to the blend.

    Attributes
    ----------
    lengths : (J,) float64
        The average bone to each upper-body joint from its parent, in metres.
    complementary : float
        λ of equation 3; 0 gives equation 2.
    coverage, sampling : bool
        Whether the coverage correction and RANSAC's random arms take part. Without those, step 2's arm wins.
    """

    lengths: np.ndarray
    complementary: float = ransac.COMPLEMENTARY
    score_all: Callable[[np.ndarray, np.ndarray], np.ndarray] = ransac.score_all
    coverage: bool = True
    sampling: bool = True

    def __call__(self, people: Observations, maps: PartMaps) -> tuple[np.ndarray, np.ndarray]:
        """The features of the fitted torsos (N, F) and arms (2N, F), left before right."""
        count, image = len(people), people.frame.depth_image()
        starts = maps.person.searchsorted(np.arange(count + 1)).tolist()
        pixels = [(maps.xyz[a:b], maps.probability[a:b]) for a, b in pairwise(starts)]
        xyz, error, visible = (
            array.take(ARMS, axis=1).reshape(2 * count, 3, *array.shape[2:])
            for array in (people.xyz, people.error, people.visible)
        )
        torsos, arms = np.empty(count, TORSO_FEATURES), np.zeros(2 * count, ARM_FEATURES)
        scored = np.zeros((2 * count, 2, 5, ransac.SCORED_PIXELS), np.float32)
        hypotheses = np.empty((2 * count, ransac.HYPOTHESES, 3, 3), np.float32)
        anchored, lengths = xyz.copy(), np.empty((2 * count, 2))

        for person, joints in enumerate(people.xyz):
            modes, both = find_modes(*pixels[person], joints), slice(2 * person, 2 * person + 2)
            describe_torso(modes, joints, people.error[person], people.visible[person], torsos[person])
            anchored[both, ransac.SHOULDER] += MODE_SHARE * modes.shift[LEFT_SHOULDER : RIGHT_SHOULDER + 1]
            lengths[both] = body_size(joints, people.error[person], self.lengths) * self.lengths[ARMS[0, 1:]]
        for a in range(2 * count):
            ransac.propose(
                *pixels[a // 2],
                a % 2,
                anchored[a],
                lengths[a, 1],
                self.complementary,
                scored[a],
                hypotheses[a],
            )
        scores = self.score_all(scored, hypotheses)
        for a in range(2 * count):
            winner = ransac.choose(scores[a], hypotheses[a], error[a], lengths[a, 0]) if self.sampling else 0
            fit, gain = hypotheses[a, winner].astype(np.float64), float(scores[a, winner] - scores[a, 0])
            if self.coverage:
                cover(*pixels[a // 2], a % 2, fit, anchored[a], error[a], lengths[a])
            describe_arm(*pixels[a // 2], image, Arm(a % 2, xyz[a], error[a], visible[a]), fit, gain, arms[a])
        return as_rows(torsos), as_rows(arms)
