import numpy as np
import pytest

from clavicle.core.structures import KINDS, Nodes, Pairwise, best_pose, pose_bounds, weight_limits

PARENTS, SHAPE, PITCH = np.array([1, -1, 1, 2]), (4, 2, 4, 6), 0.1


def random_grid(seed, kind):
    rng = np.random.default_rng(seed)
    score = np.where(rng.random(SHAPE) < 0.3, -np.inf, rng.normal(size=SHAPE))
    score[3, 0, 1] = -np.inf  # a whole row
    weights = np.minimum(rng.normal(-2, 8, (4, 2, 1, len(KINDS[kind]))), weight_limits(kind, 0.5))
    anchors, bias = rng.normal(0, 0.2, (4, 2, 6)), rng.normal(size=(4, 2, 2))
    pairwise = Pairwise(kind, PARENTS, anchors, weights, bias, np.inf if kind == "2d" else 0.9)
    return score, pairwise, rng.uniform(2, 3, 24)


def best_through_each_place(score, pairwise, depth):
    uv = np.indices(SHAPE[2:])[::-1].reshape(2, -1).T
    places = np.tile(uv, (4, 1)), np.tile(np.c_[uv * PITCH, depth], (4, 1)), np.full(96, PITCH)
    best = np.empty(SHAPE)
    for index in np.ndindex(SHAPE):
        forced = score.copy()
        forced[index[0]] = -np.inf
        forced[index] = score[index]
        nodes = Nodes(np.arange(5) * 24, *places, forced.transpose(0, 2, 3, 1).reshape(96, 2))
        best[index] = best_pose(nodes, pairwise).score
    return best


@pytest.mark.parametrize("seed", range(3))
def test_the_transform_is_exact_in_2d(seed):
    score, pairwise, depth = random_grid(seed, "2d")
    expected = best_through_each_place(score, pairwise, depth)
    np.testing.assert_allclose(pose_bounds(score, pairwise, PITCH), expected, atol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_no_node_of_a_pose_above_the_floor_is_pruned(kind):
    score, pairwise, depth = random_grid(5, kind)
    exact = best_through_each_place(score, pairwise, depth)
    floor = exact.max() - 1.5
    bounds = pose_bounds(score, pairwise, PITCH, floor)
    assert (bounds >= exact - 1e-3)[exact > floor].all()
    if kind in ("2d", "3d4"):
        assert (bounds <= floor)[np.isfinite(score)].any()
