from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.forest.trees import COLUMN, LEFT, MAPS, UPPER_ENOUGH, Forest
from clavicle.core.segmentation.samples import BACKGROUND, CELLS, CONTEXT, sample_people
from clavicle.core.skeleton import LOWER_BODY
from clavicle.models.store import ModelFolder
from clavicle.models.training.forest import true_parts


@pytest.fixture(scope="module")
def arrays():
    return ModelFolder().arrays("forest")


def walk(trees, samples, i):
    person, cell = samples.place[i].tolist()

    def probe(offset):
        return int(samples.patches[person, cell + offset]) if 0 <= cell + offset < CELLS else BACKGROUND

    leaves = []
    for node in trees.roots:
        while node >= 0:
            first, second, column, threshold, left, right = trees.nodes[node].tolist()
            node = (
                right if probe(first) - probe(second) + int(samples.context[i, column]) > threshold else left
            )
        leaves.append(trees.leaves[~node] / 255)
    return np.mean(leaves, axis=0)


@pytest.mark.parametrize("two_stage", [True, False])
def test_maps_match_a_plain_walk(arrays, crowd, two_stage):
    _, poses, mask, _ = crowd
    forest, samples = Forest.from_arrays(arrays, two_stage), sample_people(poses, mask)
    samples = samples._make([samples.patches, *(column[::7].copy() for column in samples[1:])])
    expected = np.array(
        [walk(forest.first, samples, i) * walk(forest.second, samples, i) for i in range(len(samples.xyz))]
    )
    upper, maps = expected.sum(axis=1) >= UPPER_ENOUGH, forest(samples)
    assert 0 < upper.sum() < len(upper)
    np.testing.assert_allclose(maps.probability, expected[upper], atol=1e-5)
    np.testing.assert_array_equal(np.c_[maps.uv, maps.step], samples.pixel[upper])
    np.testing.assert_array_equal(maps.person, samples.place[upper, 0])
    np.testing.assert_array_equal(maps.xyz, samples.xyz[upper])


@pytest.mark.parametrize("two_stage", [True, False])
def test_the_shipped_forests_label_a_crowd(arrays, crowd, two_stage):
    example, poses, mask, ids = crowd
    samples = sample_people(poses, mask)
    rows, probability = Forest.from_arrays(arrays, two_stage).probabilities(samples)
    truth = true_parts(example, samples, ids)
    right = (probability.argmax(axis=1) == truth[rows]) & (probability.sum(axis=1) >= UPPER_ENOUGH)
    assert right.sum() / (truth < LOWER_BODY).sum() > 0.75


@pytest.mark.parametrize(("column", "value"), [(LEFT, 0), (LEFT, 10**8), (LEFT, -(10**8)), (COLUMN, CONTEXT)])
def test_a_tree_that_loops_or_points_outside_is_not_sound(arrays, column, value):
    trees = Forest.from_arrays(arrays).second
    nodes = trees.nodes.copy()
    nodes[3, column] = value
    assert trees.is_sound(MAPS)
    assert not replace(trees, nodes=nodes).is_sound(MAPS)
