"""Checks the GPU's results against the CPU's and times both, transfers included.

    python benchmarks/gpu.py

The forest's target is 0.2 ms a person. The exit status is 1 if the two disagree.
"""

import sys
import time
from functools import partial

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.core.segmentation.samples import sample_people
from clavicle.models.loading import load_steps
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.training.noisy_truth import noisy_truth

HEAD_COUNTS, SCENES, REPEATS = (1, 2, 4, 7), 10, 30
FIRST_SEED = 2_000_000


def milliseconds(work):
    work()
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * np.median(times)


def scenes(people):
    """Frames with just so many people, with their masks."""
    recipe = Recipe(people=people + 1 if people > 1 else 1, theatre=0, still_life=0, clutter=4)
    for seed in range(FIRST_SEED, FIRST_SEED + 100_000):
        example = generate(seed, recipe)
        poses, mask, _ = noisy_truth(example, False, np.random.default_rng(seed))
        if len(poses) >= people:
            yield poses[:people], mask


def refine(steps, people, mask):
    maps = steps.label_parts(sample_people(people, mask))
    return steps.fit_arms(people, maps), maps


def main():
    cpu, gpu = (load_steps(ModelFolder(), device=device) for device in ("cpu", "cuda"))
    from clavicle.core.gpu import cuda

    print(f"GPU: {cuda.get_current_device().name}. Median ms a person, over {SCENES} scenes a row.")
    print("people  forest: CPU    GPU   steps 3 and 4: CPU    GPU")
    same_maps, gaps = [], []
    for people in HEAD_COUNTS:
        times = []
        for _, scene in zip(range(SCENES), scenes(people), strict=False):
            (expected, expected_maps), (poses, maps) = refine(cpu, *scene), refine(gpu, *scene)
            same_maps.append(np.array_equal(maps.probability, expected_maps.probability))
            gaps.extend(np.linalg.norm(poses.xyz - expected.xyz, axis=2).max(axis=1))
            samples = sample_people(*scene)
            jobs = [partial(r.label_parts, samples) for r in (cpu, gpu)] + [
                partial(refine, r, *scene) for r in (cpu, gpu)
            ]
            times.append([milliseconds(job) / people for job in jobs])
        print("{:6d} {:12.3f} {:6.3f} {:20.3f} {:6.3f}".format(people, *np.median(times, axis=0)))

    # Rounding can change which of two equal hypotheses wins.
    close = np.mean(np.array(gaps) < 1e-3)
    print(f"Identical maps in {sum(same_maps)} of {len(same_maps)} scenes.")
    print(f"{close:.1%} of {len(gaps)} people agree to 1 mm; the largest gap is {1e3 * max(gaps):.3f} mm.")
    return 0 if all(same_maps) and close >= 0.98 else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ClavicleError as error:
        sys.exit(str(error))
