import numpy as np
import pytest

from clavicle.core.observations import LIKELY
from clavicle.models.training.linear import fit_linear, logistic
from clavicle.models.training.structure import still_threshold


def test_one_phantom_in_a_hundred_stills_passes_the_threshold():
    phantoms = np.random.default_rng(0).uniform(size=200)
    assert (phantoms > still_threshold(phantoms, 1000)).sum() == 10
    assert still_threshold(phantoms[:5], 1000) == LIKELY


def test_a_weight_counts_as_that_many_copies():
    rng = np.random.default_rng(0)
    inputs, outcomes, copies = rng.normal(size=(50, 3)), rng.random(50) < 0.5, rng.integers(4, size=50)
    copied = fit_linear(inputs.repeat(copies, axis=0), logistic, outcomes.repeat(copies))
    assert fit_linear(inputs, logistic, outcomes, weights=copies) == pytest.approx(copied, abs=1e-4)
