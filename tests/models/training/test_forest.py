import numpy as np
import pytest

from clavicle.core.errors import ClavicleError
from clavicle.core.forest.trees import COLUMN, MAPS, Forest
from clavicle.core.segmentation.samples import CELLS, CONTEXT, SIDE, Samples, sample_people
from clavicle.core.skeleton import LOWER_BODY
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import XTION
from clavicle.models.training.forest import train_forest, true_parts
from clavicle.models.training.forest_growth import Growth, Pixels, grow_tree, join
from clavicle.models.training.noisy_truth import noisy_truth

SMALL = Recipe(camera=XTION.resized(320, 240), still_life=0)


def puzzle(seed):
    """The class says whether the cell to the right is deeper, and whether a context column is high."""
    rng, count = np.random.default_rng(seed), 4000
    patches = rng.integers(-50, 50, (2, CELLS), np.int8)
    place = np.c_[rng.integers(2, size=count), rng.integers(SIDE, CELLS - SIDE, count)].astype(np.int32)
    context = rng.integers(-50, 50, (count, CONTEXT), np.int8) * (np.arange(CONTEXT) > 0)
    deeper = patches[place[:, 0], place[:, 1] + 1] > patches[*place.T]
    label = (deeper + 2 * (context[:, 5] > 0)).astype(np.uint8)
    return Pixels(patches, place, context, label, np.ones(count, np.float32))


def probabilities(trees, pixels):
    samples = Samples(pixels.patches, pixels.place, pixels.context, None, None)
    return trees.probabilities(samples, np.arange(len(pixels.label)))


def grow(seed, **growth):
    return grow_tree(puzzle(0), np.arange(4000), 4, Growth(1, reach=0.04, **growth), (0, seed))


def test_a_tree_learns_depth_differences_and_context():
    trees, test = grow(0, depth=6, features=300, context_share=0.6), puzzle(1)
    assert trees.is_sound(4)
    assert np.mean(probabilities(trees, test).argmax(axis=1) == test.label) > 0.95


def test_the_papers_features_never_read_the_context():
    trees = grow(0, depth=6)
    assert len(trees.nodes) > 10
    assert not trees.nodes[:, COLUMN].any()


def test_a_joined_forest_averages_its_trees_even_one_that_is_a_leaf():
    trees, test = [grow(seed, depth=depth) for seed, depth in enumerate((4, 0, 3))], puzzle(1)
    expected = np.mean([probabilities(tree, test) for tree in trees], axis=0)
    np.testing.assert_allclose(probabilities(join(trees), test), expected, atol=1e-6)
    np.testing.assert_allclose(trees[1].leaves[0] / 255, np.bincount(puzzle(0).label) / 4000, atol=0.005)


def test_training_is_repeatable_and_labels_new_people():
    examples = [generate(seed, SMALL) for seed in range(10_000_000, 10_000_030)]
    arrays = train_forest(examples, seed=1)
    np.testing.assert_equal(train_forest(examples, seed=1), arrays)
    right, upper = 0, 0
    for seed in range(1_000_000, 1_000_005):
        example = generate(seed, SMALL)
        poses, mask, rows = noisy_truth(example, False, np.random.default_rng(0))
        samples = sample_people(poses, mask)
        truth = true_parts(example, samples, example.labels.ids[rows])
        passed, probability = Forest.from_arrays(arrays).probabilities(samples)
        assert probability.shape[1] == MAPS
        right, upper = (
            right + np.sum(probability.argmax(axis=1) == truth[passed]),
            upper + np.sum(truth < LOWER_BODY),
        )
    assert right / upper > 0.6


def test_empty_rooms_are_refused():
    with pytest.raises(ClavicleError, match="no one"):
        train_forest([generate(0, Recipe(camera=SMALL.camera, people=0))])
