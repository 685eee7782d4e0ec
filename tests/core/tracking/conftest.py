from functools import cache

import numpy as np
import pytest

from clavicle.core.observations import Observations
from clavicle.models.synthesis import Recipe
from clavicle.models.synthesis.motion_films import film
from clavicle.models.synthesis.scene import XTION

TINY = Recipe(camera=XTION.resized(96, 72), noise=0)


@cache
def _observe(name, seed, fps=30, noise=0.015):
    rng = np.random.default_rng(seed)
    frames = []
    for example in film(name, 2_000_000 + seed).shoot(TINY, fps):
        labels = example.labels[~example.labels.difficult]
        labels = labels[rng.permutation(len(labels))]
        scale = np.where(labels.visible, noise, 3 * noise)
        xyz = labels.xyz + rng.normal(size=labels.xyz.shape) * scale[..., None]
        frames.append(
            (
                example.frame,
                Observations.with_error(example.frame, np.ones(len(xyz)), xyz, 1.6 * scale, labels.visible),
                labels,
            )
        )
    return frames


@pytest.fixture
def observe():
    """A film as (frame, poses, labels): the true poses of those in sight, shuffled, with noise."""
    return _observe
