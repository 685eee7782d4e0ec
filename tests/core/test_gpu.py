"""Each check runs in a process of its own, since numba picks its CUDA target when first imported."""

import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from clavicle.core.arms import ransac
from clavicle.core.segmentation.samples import Samples, sample_people
from clavicle.models.loading import load_steps
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import generate
from clavicle.models.training.noisy_truth import noisy_truth


def run(**environment):
    return subprocess.run(
        [sys.executable, __file__], env=os.environ | environment, capture_output=True, text=True
    )


@pytest.mark.skipif(not find_spec("numba_cuda"), reason="the cuda extra is not installed")
@pytest.mark.slow
def test_the_simulated_gpu_agrees_with_the_cpu():
    result = run(NUMBA_ENABLE_CUDASIM="1")
    assert result.returncode == 0, result.stderr


@pytest.mark.slow
def test_no_gpu_is_a_clear_error():
    result = run(NUMBA_ENABLE_CUDASIM="0", CUDA_VISIBLE_DEVICES="")
    assert "ClavicleError: --device cuda found no usable NVIDIA GPU" in result.stderr.splitlines()[-1]


def compare():
    """The simulator is slow, so it gets a few of several people's samples and hypotheses."""
    examples = (generate(seed) for seed in range(1_000_000, 1_000_100))
    scenes = (noisy_truth(example, False, np.random.default_rng(0))[:2] for example in examples)
    people, mask = next(scene for scene in scenes if len(scene[0]) == 3)
    samples = sample_people(people, mask)
    for without, selections in ((), np.s_[::13, 5::14, :0]), (["two_stage"], [np.s_[::40]]):
        cpu, gpu = (load_steps(ModelFolder(), "paper", device, without) for device in ("cpu", "cuda"))
        for rows in selections:
            few = Samples(samples.patches, *(column[rows].copy() for column in samples[1:]))
            expected, maps = cpu.label_parts(few), gpu.label_parts(few)
            np.testing.assert_array_equal(maps.uv, expected.uv)
            np.testing.assert_array_equal(maps.probability, expected.probability)
            assert len(set(maps.person)) == (3 if len(few.place) else 0)

    checked = []

    def score_on_both(scored, hypotheses):
        scores = ransac.score_all(scored, hypotheses)
        checked.append(gpu.fit_arms.fitter.score_all(scored, hypotheses[:, :20].copy()))
        np.testing.assert_allclose(checked[0], scores[:, :20], rtol=1e-4, atol=1e-4)
        return scores

    replace(cpu.fit_arms.fitter, score_all=score_on_both)(people, cpu.label_parts(samples))
    assert gpu.fit_arms.fitter.score_all is not ransac.score_all
    assert checked[0].max() > 5


if __name__ == "__main__":
    compare()
