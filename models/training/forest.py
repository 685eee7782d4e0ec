"""Trains the two-stage forest and its single-stage baseline on generated scenes."""

from collections.abc import Iterable
from dataclasses import fields, replace

import numpy as np
from tqdm import trange

from clavicle.core.errors import ClavicleError
from clavicle.core.forest.trees import MAPS
from clavicle.core.segmentation.samples import LEADS, Samples, sample_people
from clavicle.core.skeleton import LOWER_BODY
from clavicle.models.data.example import GeneratedExample
from clavicle.models.training.forest_growth import Growth, Pixels, grow_tree, join
from clavicle.models.training.noisy_truth import noisy_truth

Stage = tuple[Pixels, np.ndarray, int]  # what a forest learns: pixels, which rows of them, and its classes

FIRST = Growth(trees=2, depth=13, reach=0.6, context_share=0.4, smallest=150, purity=0.97)
SECOND = Growth(trees=3, depth=18, reach=0.3, context_share=0.3, smallest=80, purity=0.97)
SINGLE = Growth(trees=3, depth=18, reach=0.45, context_share=0.3, smallest=200, purity=0.97)
ROUGH_SHARE = 0.25  # of the scenes

# By label: the eight parts, then everything else. Thin parts count for more than their area.
IMPORTANCE = np.array([1, 0.7, 1.5, 1.5, 1.5, 1.5, 2, 2, 0.7], np.float32)
# Few pixels are kept of those that lie well inside the right capsule, and they weigh the more.
KEEP_HARD, KEEP_EASY, EASY_LEAD = 0.17, 0.04, -6


def train_forest(examples: Iterable[GeneratedExample], seed: int = 0) -> dict[str, np.ndarray]:
    """The arrays of the model called "forest". Its splits read the depth and step 2's bones."""
    rng = np.random.default_rng(seed)
    batches = []
    for example in examples:
        people, mask, rows = noisy_truth(example, rng.random() < ROUGH_SHARE, rng)
        samples = sample_people(people, mask)
        label = true_parts(example, samples, example.labels.ids[rows])
        easy = samples.context[np.arange(len(label)), LEADS + label] < EASY_LEAD
        share = np.where(easy, KEEP_EASY, KEEP_HARD).astype(np.float32)
        kept = rng.random(len(label)) < share * IMPORTANCE[label]
        weight = KEEP_HARD / share[kept]
        batches.append(
            Pixels(samples.patches, samples.place[kept], samples.context[kept], label[kept], weight)
        )
    if not any(len(batch.label) for batch in batches):
        raise ClavicleError("These scenes hold no one to train the forest on. Ask for more scenes.")
    pixels = gather(batches)
    arrays: dict[str, np.ndarray] = {}
    stages = ("first", first_stage, FIRST), ("second", second_stage, SECOND), ("single", single_stage, SINGLE)
    for name, stage, growth in stages:
        trees = trange(growth.trees, desc=f"{name} stage", unit="tree", disable=None, leave=False)
        arrays |= join([grow_tree(*stage(pixels), growth, (seed, tree)) for tree in trees]).arrays(name)
    return arrays


def true_parts(example: GeneratedExample, samples: Samples, ids: np.ndarray) -> np.ndarray:
    """Each sample's part (K,), or LOWER_BODY for anything that is not its owner's upper body."""
    u, v = samples.pixel[:, 0], samples.pixel[:, 1]
    own = example.owner[v, u] == ids[samples.place[:, 0]]
    return np.where(own, np.minimum(example.parts[v, u], LOWER_BODY), LOWER_BODY).astype(np.uint8)


def gather(batches: list[Pixels]) -> Pixels:
    """One set of pixels from several."""
    pixels = Pixels(*(np.concatenate([getattr(b, field.name) for b in batches]) for field in fields(Pixels)))
    first_patches = np.cumsum([0] + [len(batch.patches) for batch in batches[:-1]], dtype=np.int32)
    pixels.place[:, 0] += np.repeat(first_patches, [len(batch.place) for batch in batches])
    return pixels


def first_stage(pixels: Pixels) -> Stage:
    """Upper body against the rest."""
    halves = replace(pixels, label=(pixels.label == LOWER_BODY).astype(np.uint8))
    return halves, np.arange(len(pixels.label)), 1


def second_stage(pixels: Pixels) -> Stage:
    """The eight parts, from the upper body's pixels alone."""
    return pixels, np.flatnonzero(pixels.label < LOWER_BODY), MAPS


def single_stage(pixels: Pixels) -> Stage:
    """The eight parts and the rest, at once."""
    return pixels, np.arange(len(pixels.label)), MAPS
