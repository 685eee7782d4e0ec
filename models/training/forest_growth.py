"""Grows randomised decision trees by information gain."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from clavicle.core.forest.trees import (
    CERTAIN,
    COLUMN,
    FIRST,
    LEFT,
    RIGHT,
    SECOND,
    THRESHOLD,
    Trees,
    descend_on_cpu,
)
from clavicle.core.segmentation.samples import CELLS, CONTEXT, PITCH, SIDE

THRESHOLDS = 7  # tried for each feature
MOST_VOTERS = 600  # at most this many of a node's pixels choose its split


@dataclass(frozen=True, eq=False)
class Pixels:
    """Labelled samples: the fields of `Samples`, and for each a class (K,) and a weight (K,)."""

    patches: np.ndarray
    place: np.ndarray
    context: np.ndarray
    label: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Growth:
    """How a forest grows.

    Attributes
    ----------
    reach : float
        The longest offset of a depth probe, in metres.
    features : int
        Random features tried at each node.
    context_share : float
        The share of them that read step 2's bones. At 0 all are the paper's depth differences.
    smallest : int
        A node with fewer pixels is a leaf.
    purity : float
        So is one whose main class has this share of the weight.
    """

    trees: int
    depth: int
    reach: float
    features: int = 100
    context_share: float = 0.0
    smallest: int = 30
    purity: float = 0.98


def grow_tree(pixels: Pixels, rows: np.ndarray, classes: int, growth: Growth, seed: tuple[int, int]) -> Trees:
    """One tree from some rows of the pixels. Labels run to `classes`, which stands for "none of them"."""
    nodes, shares = _grow(
        (pixels.patches, pixels.place, pixels.context),
        pixels.label,
        pixels.weight,
        rows.astype(np.int64),
        classes + 1,
        (growth.depth, growth.smallest, growth.purity),
        (growth.features, growth.reach / PITCH, growth.context_share),
        np.random.default_rng(seed),
    )
    root = np.array([0 if len(nodes) else ~0], np.int32)
    return Trees(root, nodes.copy(), np.floor(shares[:, :classes] * CERTAIN + 1e-6).astype(np.uint8))


def join(forests: list[Trees]) -> Trees:
    """One forest of all the trees."""
    roots, nodes, first_node, first_leaf = [], [], 0, 0
    for forest in forests:
        moved = forest.nodes.copy()
        moved[:, LEFT:] += np.where(moved[:, LEFT:] < 0, -first_leaf, first_node)
        roots.append(forest.roots + np.where(forest.roots < 0, -first_leaf, first_node))
        nodes.append(moved)
        first_node, first_leaf = first_node + len(forest.nodes), first_leaf + len(forest.leaves)
    leaves = np.concatenate([forest.leaves for forest in forests])
    return Trees(np.concatenate(roots).astype(np.int32), np.concatenate(nodes), leaves)


@numba.njit(cache=True, nogil=True)
def _grow(
    samples: tuple[np.ndarray, np.ndarray, np.ndarray],
    label: np.ndarray,
    weight: np.ndarray,
    rows: np.ndarray,
    classes: int,
    limits: tuple[int, int, float],
    search: tuple[int, float, float],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and each leaf's class shares. Breadth first, so that a level's nodes lie together in memory."""
    patches, place, context = samples
    deepest, smallest, purity = limits
    most = min(len(rows), 2**deepest) + 1
    nodes, leaves = np.zeros((most, 6), np.int32), np.zeros((most, classes))
    node_count = leaf_count = 0
    spare = np.empty(len(rows), np.int64)
    queue = [(0, len(rows), 0, -1, 0)]  # a span of rows, its depth, and its parent's node and column
    while node_count + leaf_count < len(queue):
        start, stop, depth, parent, side = queue[node_count + leaf_count]
        mass = np.zeros(classes)
        for i in rows[start:stop]:
            mass[label[i]] += weight[i]
        middle = start
        if depth < deepest and stop - start >= smallest and mass.max() < purity * mass.sum():
            _choose_split(samples, label, weight, rows[start:stop], classes, search, rng, nodes[node_count])
            nodes[node_count, LEFT], nodes[node_count, RIGHT] = 0, 1
            right = 0
            for i in rows[start:stop]:  # a stable partition keeps each patch's pixels together
                goes_right = descend_on_cpu(nodes, node_count, patches, place, context, i)
                rows[middle] = spare[right] = i
                middle, right = middle + 1 - goes_right, right + goes_right
            for r in range(right):
                rows[middle + r] = spare[r]
        if start < middle < stop:
            queue.append((start, middle, depth + 1, node_count, LEFT))
            queue.append((middle, stop, depth + 1, node_count, RIGHT))
            link, node_count = node_count, node_count + 1
        else:
            for c in range(classes):
                leaves[leaf_count, c] = mass[c] / max(mass.sum(), 1e-12)
            link, leaf_count = ~leaf_count, leaf_count + 1
        if parent >= 0:
            nodes[parent, side] = link
    return nodes[:node_count], leaves[:leaf_count]


@numba.njit(cache=True, nogil=True)
def _random_offset(reach: float, rng: np.random.Generator) -> int:
    """A step in a flattened patch, of up to `reach` cells; short ones are likelier."""
    length, angle = 1 + (reach - 1) * rng.random() ** 1.5, 2 * math.pi * rng.random()
    return round(length * math.sin(angle)) * SIDE + round(length * math.cos(angle))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _choose_split(
    samples: tuple[np.ndarray, np.ndarray, np.ndarray],
    label: np.ndarray,
    weight: np.ndarray,
    rows: np.ndarray,
    classes: int,
    search: tuple[int, float, float],
    rng: np.random.Generator,
    node: np.ndarray,
) -> None:
    """Write into `node` the random feature and threshold that leave the least entropy."""
    patches, place, context = samples
    features, reach, context_share = search
    tests = np.zeros((3, features), np.int32)
    for f in range(features):
        if rng.random() < context_share:
            tests[COLUMN, f] = 1 + int(rng.random() * (CONTEXT - 1))
        else:
            tests[FIRST, f] = _random_offset(reach, rng)
            tests[SECOND, f] = _random_offset(reach, rng) if rng.random() < 0.5 else 0

    size, last = min(len(rows), MOST_VOTERS), np.uint32(CELLS - 1)
    voters, values = np.empty(size, np.int64), np.empty((size, features), np.int16)
    for j in range(size):
        i = voters[j] = rows[int((j + rng.random()) * len(rows) / size)] if size < len(rows) else rows[j]
        patch, cell = patches[place[i, 0]], place[i, 1]
        for f in range(features):
            first = patch[min(np.uint32(cell + tests[FIRST, f]), last)]
            second = patch[min(np.uint32(cell + tests[SECOND, f]), last)]
            values[j, f] = first - second + context[i, np.uint32(tests[COLUMN, f])]

    # Each threshold is some pixel's value. Features come last in every array, so the loops vectorise.
    thresholds = np.empty((THRESHOLDS, features), np.int16)
    for t in range(THRESHOLDS):
        j = int(rng.random() * size)
        for f in range(features):
            thresholds[t, f] = values[j, f]
    thresholds[0].fill(0)
    total, left = np.zeros(classes, np.float32), np.zeros((classes, THRESHOLDS, features), np.float32)
    for j in range(size):
        c, w = np.uint32(label[voters[j]]), weight[voters[j]]
        total[c] += w
        for t in range(THRESHOLDS):
            for f in range(features):
                left[c, t, f] += w * np.float32(values[j, f] <= thresholds[t, f])

    present, whole, least = np.flatnonzero(total), total.sum(), 1e30
    for t in range(THRESHOLDS):
        for f in range(features):
            entropy, taken = np.float32(0), np.float32(0)
            for k in present:
                entropy -= _x_log_x(left[k, t, f]) + _x_log_x(total[k] - left[k, t, f])
                taken += left[k, t, f]
            entropy += _x_log_x(taken) + _x_log_x(whole - taken)
            if entropy < least:
                least, node[THRESHOLD] = entropy, thresholds[t, f]
                node[FIRST], node[SECOND], node[COLUMN] = tests[FIRST, f], tests[SECOND, f], tests[COLUMN, f]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _x_log_x(x: np.float32) -> np.float32:
    return x * math.log(x) if x > 0 else np.float32(0)
