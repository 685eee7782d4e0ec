"""Each check runs in a process of its own, since numba picks its CUDA target when first imported."""

import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from clavicle.core.arms import Refiner, ransac
from clavicle.core.forest.ownership import sample_people
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import generate
from clavicle.models.training.forest_guesses import guess


def run(**environment):
    return subprocess.run(
        [sys.executable, __file__], env=os.environ | environment, capture_output=True, text=True
    )


@pytest.mark.skipif(not find_spec("numba_cuda"), reason="the cuda extra is not installed")
def test_the_simulated_gpu_agrees_with_the_cpu():
    result = run(NUMBA_ENABLE_CUDASIM="1")
    assert result.returncode == 0, result.stderr


def test_no_gpu_is_a_clear_error():
    result = run(NUMBA_ENABLE_CUDASIM="0", CUDA_VISIBLE_DEVICES="")
    assert "ClavicleError: --device cuda found no usable NVIDIA GPU" in result.stderr.splitlines()[-1]


def compare():
    """The simulator is slow, so it gets a few of several people's samples and hypotheses."""
    models = ModelFolder().arrays("forest"), ModelFolder().arrays("arms")
    cpu, gpu = Refiner(*models), Refiner(*models, device="cuda")
    examples = (generate(seed) for seed in range(1_000_000, 1_000_100))
    guesses = ((example.frame, *guess(example, False, np.random.default_rng(0))[:2]) for example in examples)
    frame, poses, mask = next(scene for scene in guesses if len(scene[1]) == 3)

    samples = sample_people(frame, poses, mask)
    for without, rows in [
        ((), np.s_[::13]),
        ((), np.s_[5::14]),
        ((), np.s_[:0]),
        (["two_stage"], np.s_[::40]),
    ]:
        few = replace(
            samples, **{n: getattr(samples, n)[rows].copy() for n in ("place", "context", "pixel", "xyz")}
        )
        pair = (
            (Refiner(*models, device, frozenset(without)) for device in ("cpu", "cuda"))
            if without
            else (cpu, gpu)
        )
        expected, maps = (refiner.forest(few) for refiner in pair)
        np.testing.assert_array_equal(maps.uv, expected.uv)
        np.testing.assert_array_equal(maps.probability, expected.probability)
        assert len(set(maps.person)) == (3 if len(few.place) else 0)

    checked = []

    def score_on_both(witnesses, hypotheses):
        scores = ransac.score_all(witnesses, hypotheses)
        checked.append(gpu.fitter.score_all(witnesses, hypotheses[:, :20].copy()))
        np.testing.assert_allclose(checked[0], scores[:, :20], rtol=1e-4, atol=1e-4)
        return scores

    replace(cpu.fitter, score_all=score_on_both)(frame, poses, cpu.forest(samples))
    assert gpu.fitter.score_all is not ransac.score_all
    assert checked[0].max() > 5


if __name__ == "__main__":
    compare()
