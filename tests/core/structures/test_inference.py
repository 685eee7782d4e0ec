from itertools import product

import numpy as np
import pytest

from clavicle.core.structures import (
    KINDS,
    Nodes,
    Pairwise,
    best_pose,
    displacement,
    psi,
    solve,
    trace,
)

PARENTS = np.array([1, -1, 1, 2])


def random_problem(seed, kind, shared=False, reach=0.9, counts=(3, 2, 3, 2), extent=1.0):
    rng = np.random.default_rng(seed)
    total, parts = sum(counts), len(counts)
    score = np.where(rng.random((total, 2)) < 0.15, -np.inf, rng.normal(size=(total, 2)))
    places = (
        rng.uniform(0, 50, (total, 2)),
        rng.uniform(0, extent, (total, 3)),
        rng.uniform(0.01, 0.03, total),
    )
    weights = rng.normal(size=(parts, 2, 1 if shared else 2, len(KINDS[kind])))
    anchors, bias = rng.normal(0, 0.3, (parts, 2, 6)), rng.normal(size=(parts, 2, 2))
    return Nodes(np.cumsum([0, *counts]), *places, score), Pairwise(
        kind, PARENTS, anchors, weights, bias, reach
    )


def edge_score(nodes, pairwise, part, child, kind, parent, above):
    moved = displacement(
        nodes.uv[child] - nodes.uv[parent], nodes.xyz[child] - nodes.xyz[parent], nodes.scale[parent]
    )
    weights = pairwise.weights[part, kind, above % pairwise.weights.shape[2]]
    spring = psi(pairwise.kind, moved - pairwise.anchors[part, kind]) @ weights
    return np.where(moved[..., 0] < pairwise.reach, spring + pairwise.bias[part, kind, above], -np.inf)


def pose_score(nodes, pairwise, rows, types):
    edges = [(part, parent) for part, parent in enumerate(PARENTS) if parent >= 0]
    springs = sum(edge_score(nodes, pairwise, p, rows[p], types[p], rows[q], types[q]) for p, q in edges)
    return nodes.score[rows, types].sum() + springs


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seed", "shared", "reach"), [(0, False, 0.9), (1, True, 0.7), (2, False, np.inf)])
def test_every_root_gets_the_pose_that_brute_force_finds(kind, seed, shared, reach):
    nodes, pairwise = random_problem(seed, kind, shared, reach)
    best = {}
    for rows in product(*map(range, nodes.starts[:-1], nodes.starts[1:])):
        for types in product(range(2), repeat=4):
            best[rows[1]] = max(best.get(rows[1], -np.inf), pose_score(nodes, pairwise, rows, types))
    totals = solve(nodes, pairwise)
    for root, score in best.items():
        pose = trace(nodes, pairwise, totals, root)
        assert pose.score == pytest.approx(score, abs=1e-4)
        if np.isfinite(score):
            assert pose_score(nodes, pairwise, pose.nodes, pose.types) == pytest.approx(score, abs=1e-4)
    assert np.isfinite(max(best.values()))
    assert best_pose(nodes, pairwise).score == pytest.approx(max(best.values()), abs=1e-4)


@pytest.mark.parametrize("extent", [3.0, 12.0])
def test_the_bins_miss_no_neighbour(extent):
    nodes, pairwise = random_problem(3, "3d4", counts=(1, 1, 200, 4000), extent=extent)
    children = np.arange(202, 4202)
    totals = solve(nodes, pairwise)
    for parent in range(2, 202):
        offers = [
            nodes.score[children, k] + edge_score(nodes, pairwise, 3, children, k, parent, 0) for k in (0, 1)
        ]
        assert totals[parent, 0] == pytest.approx(nodes.score[parent, 0] + np.max(offers), abs=1e-4)


@pytest.mark.parametrize("counts", [(2, 0, 2, 2), (2, 2, 2, 0), (0, 0, 0, 0)])
def test_a_part_with_no_node_leaves_nobody(counts):
    assert best_pose(*random_problem(0, "3d4", counts=counts)).score == -np.inf


def test_the_features_are_the_papers():
    offset = np.array([-0.5, 2, 3, 4, 5, 6])
    assert {kind: psi(kind, offset).tolist() for kind in KINDS} == {
        "2d": [2, 4, 3, 9],
        "3d1": [4, 16, 5, 25, 6, 36],
        "3d2": [0.5, 4, 16, 5, 25, 6, 36],
        "3d3": [0.5, 4, 5, 6],
        "3d4": [0.5, 2, 4, 3, 9],
    }
