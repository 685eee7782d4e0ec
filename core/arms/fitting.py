"""Runs mean shift, RANSAC and the coverage correction over everyone in a frame."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clavicle.core import skeleton as s
from clavicle.core.arms import ransac
from clavicle.core.arms.correction import body_size
from clavicle.core.arms.coverage import cover
from clavicle.core.arms.evidence import ARM_ROW, TRUNK_ROW, describe_arm, describe_trunk
from clavicle.core.arms.modes import find_modes
from clavicle.core.frame import Frame
from clavicle.core.people import PartMaps, Poses

ARMS = np.array(
    [[s.LEFT_SHOULDER, s.LEFT_ELBOW, s.LEFT_WRIST], [s.RIGHT_SHOULDER, s.RIGHT_ELBOW, s.RIGHT_WRIST]]
)
MODE_SHARE = 0.5  # an arm hangs from this far between step 2's shoulder and the mode of its map


@dataclass(frozen=True, eq=False)
class Fitter:
    """Step 4, up to the blend.

    Attributes
    ----------
    lengths : (10,) float64
        The average bone to each upper-body joint from its parent, in metres.
    complementary : float
        λ of equation 3; 0 gives equation 2.
    """

    lengths: np.ndarray
    complementary: float = ransac.COMPLEMENTARY
    coverage: bool = True
    score_all: Callable[[np.ndarray, np.ndarray], np.ndarray] = ransac.score_all

    def __call__(self, frame: Frame, poses: Poses, maps: PartMaps) -> tuple[np.ndarray, np.ndarray]:
        """Descriptions of the fitted trunks (N, TRUNK_ROW) and arms (2N, ARM_ROW), left before right."""
        count, camera = len(poses), frame.camera
        lens = (float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy))
        image = (np.require(frame.depth, requirements=["C", "W"]), float(frame.depth_scale), lens)
        starts = maps.person.searchsorted(np.arange(count + 1)).tolist()
        pixels = [(maps.xyz[a:b], maps.probability[a:b]) for a, b in pairwise(starts)]
        priors, spread, visible = (
            array.take(ARMS, axis=1).reshape(2 * count, 3, *array.shape[2:])
            for array in (poses.xyz, poses.spread, poses.visible)
        )
        trunks, arms = np.empty((count, TRUNK_ROW), np.float32), np.zeros((2 * count, ARM_ROW), np.float32)
        witnesses = np.zeros((2 * count, 2, 5, ransac.WITNESSES), np.float32)
        hypotheses = np.empty((2 * count, ransac.HYPOTHESES, 3, 3), np.float32)
        anchors, lengths = priors.copy(), np.empty((2 * count, 2))

        for person, joints in enumerate(poses.xyz):
            modes = find_modes(*pixels[person], joints)
            describe_trunk(modes, joints, poses.spread[person], poses.visible[person], trunks[person])
            both = slice(2 * person, 2 * person + 2)
            anchors[both, ransac.SHOULDER] += MODE_SHARE * modes[2:, 4:]
            lengths[both] = body_size(joints, poses.spread[person], self.lengths) * self.lengths[ARMS[0, 1:]]
        for a in range(2 * count):
            ransac.propose(
                *pixels[a // 2],
                a % 2,
                anchors[a],
                lengths[a, 1],
                self.complementary,
                witnesses[a],
                hypotheses[a],
            )
        scores = self.score_all(witnesses, hypotheses)
        for a in range(2 * count):
            winner = ransac.choose(scores[a], hypotheses[a], spread[a], lengths[a, 0])
            arm, gain = hypotheses[a, winner].astype(np.float64), float(scores[a, winner] - scores[a, 0])
            if self.coverage:
                cover(*pixels[a // 2], a % 2, arm, anchors[a], spread[a], lengths[a])
            describe_arm(*pixels[a // 2], *image, a % 2, arm, priors[a], spread[a], visible[a], gain, arms[a])
        return trunks, arms
