"""A stand-in for step 2: the true joints with errors of the kinds that it makes, small and large.

Trained on these, the forest serves any network, and the first paper's templates too.
"""

import cv2
import numpy as np
from numpy.random import Generator

from clavicle.core import skeleton as s
from clavicle.core.observations import Observations
from clavicle.core.skeleton import per_joint
from clavicle.models.data.example import GeneratedExample

# The usual error of each visible joint along one axis, in metres.
ERRORS = per_joint(head=1.5, neck=1.5, shoulder=2, hip=3, elbow=2.3, wrist=2.6, knee=3, ankle=3.5) / 100
ROUGHER = per_joint(head=1.5, neck=1.5, shoulder=1.7, hip=2, elbow=2.5, wrist=3, knee=np.nan, ankle=np.nan)
HIDDEN = 2.0  # times the error of a visible joint
MISSED = 0.05
MASK_FOCAL = 88  # pixels


def noisy_truth(
    example: GeneratedExample, rough: bool, rng: Generator
) -> tuple[Observations, np.ndarray | None, np.ndarray]:
    """People, a mask, and each person's row in the labels. Rough ones come without legs or mask."""
    labels = example.labels
    seen = labels.visible[:, s.UPPER_JOINTS].sum(axis=1) >= 4
    rows = np.flatnonzero(seen & (labels.xyz[..., 2].min(axis=1) > 0.3) & (rng.random(len(labels)) > MISSED))
    truth, visible = labels.xyz[rows], labels.visible[rows]
    scale = ERRORS * (ROUGHER if rough else 1) * np.where(visible, 1, HIDDEN)
    scale = scale * rng.lognormal(0, 0.25, (len(rows), 1)) * rng.lognormal(0, 0.3, scale.shape)
    heavy_tail = np.sqrt(3 / rng.chisquare(4, scale.shape)).clip(max=6)
    error = rng.normal(size=truth.shape) * (scale * heavy_tail)[..., None]
    error[:, s.WRISTS] += 0.5 * error[:, s.ELBOWS]
    xyz = truth + error + rng.normal(size=(len(rows), 1, 3)) * (0.008, 0.008, 0.016)
    xyz[:, s.NECK] = (xyz[:, s.LEFT_SHOULDER] + xyz[:, s.RIGHT_SHOULDER]) / 2
    expected = (1.9 * scale + 0.008) * rng.lognormal(0, 0.2, scale.shape)
    people = Observations.with_error(example.frame, np.ones(len(rows)), xyz, expected, visible)
    return people, None if rough else _mask(example, rng), rows


def _mask(example: GeneratedExample, rng: Generator) -> np.ndarray:
    shrink = MASK_FOCAL / example.frame.camera.fx
    people = (example.owner > 0).astype(np.float32)
    share = cv2.resize(people, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    share = cv2.GaussianBlur(share, (0, 0), rng.uniform(0.3, 1.0))
    return (8 * (share - rng.uniform(0.3, 0.5)) + rng.normal(0, 0.5, share.shape)).astype(np.float32)
