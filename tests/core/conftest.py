import numpy as np
import pytest

from clavicle.models.synthesis import Recipe, generate
from clavicle.models.training.noisy_truth import noisy_truth


@pytest.fixture(scope="session")
def crowd():
    """A team round a table, with people and a mask like step 2's."""
    for seed in range(1_000_000, 1_000_100):
        example = generate(seed, Recipe(theatre=1, still_life=0, overhead=0))
        poses, mask, rows = noisy_truth(example, False, np.random.default_rng(seed))
        if len(poses) >= 4:
            return example, poses, mask, example.labels.ids[rows]
    raise AssertionError("no crowd was generated")
