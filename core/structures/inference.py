"""Exact dynamic programming on a tree, over nodes that lie anywhere in 3D (the paper's equation 9)."""

from dataclasses import replace
from typing import NamedTuple

import numba
import numpy as np

from clavicle.core.structures.model import Nodes, Pairwise

BINS = 16  # along x and along y, each half the reach wide; the last holds everything beyond
NEVER = np.float32(-np.inf)


class Pose(NamedTuple):
    """A score, and for each part (P,) its row of `Nodes` and its type. With no way to join up, -inf."""

    score: float
    nodes: np.ndarray
    types: np.ndarray


def solve(nodes: Nodes, pairwise: Pairwise) -> np.ndarray:
    """The best score (M, T) of the subtree that hangs from each node and type.

    The root's rows score whole people, and `trace` recovers any of them.
    """
    return _solve(nodes.starts, nodes.uv, nodes.xyz, nodes.scale, nodes.score, *pairwise.packed)


def trace(nodes: Nodes, pairwise: Pairwise, totals: np.ndarray, root: int) -> Pose:
    """The best pose with its root at one node, given `solve`'s totals."""
    rows, types = _trace(nodes.starts, nodes.uv, nodes.xyz, nodes.scale, totals, *pairwise.packed, root)
    return Pose(float(totals[root, types[pairwise.order[0]]]), rows, types)


def best_pose(nodes: Nodes, pairwise: Pairwise) -> Pose:
    """The best of all poses."""
    first, last = nodes.starts[pairwise.order[0] : pairwise.order[0] + 2]
    if first == last:
        return Pose(-np.inf, *np.full((2, len(pairwise.parents)), -1))
    totals = solve(nodes, pairwise)
    return trace(nodes, pairwise, totals, int(first + totals[first:last].argmax() // totals.shape[1]))


def assemble(
    nodes: Nodes,
    pairwise: Pairwise,
    threshold: float,
    radius: float | np.ndarray,
    exclusive: np.ndarray | None = None,
) -> list[Pose]:
    """Every person who scores above a threshold, best first, with no part used twice.

    Parameters
    ----------
    radius : float or (P,) ndarray
        Metres. A person takes every node of the same part that lies this near to their own.
    exclusive : (T,) bool, optional
        The types that take a place, and that need a free one; all by default. A hidden part does neither.
        The root's place is always taken.
    """
    part = np.repeat(np.arange(len(pairwise.parents)), np.diff(nodes.starts))
    limit = np.broadcast_to(radius, pairwise.parents.shape)[part] ** 2
    exclusive = np.ones(nodes.score.shape[1], bool) if exclusive is None else exclusive
    is_root = (part == pairwise.order[0])[:, None]
    nodes = replace(nodes, score=nodes.score.copy())
    people = []
    while (pose := best_pose(nodes, pairwise)).score > threshold:
        people.append(pose)
        near = ((nodes.xyz - nodes.xyz[pose.nodes][part]) ** 2).sum(axis=1) <= limit
        nodes.score[near[:, None] & (is_root | exclusive[pose.types][part, None] & exclusive)] = NEVER
    return people


@numba.njit(cache=True, nogil=True)
def _bin(value: float, low: float, reach: float) -> int:
    return int(min(max((value - low) * 2 / reach, 0.0), BINS - 1.0))


@numba.njit(cache=True, nogil=True)
def _sort_into_bins(xyz: np.ndarray, first: int, last: int, reach: float) -> tuple:
    """Rows `first` to `last` in the order of their bins, where each bin starts, and the bins' origin."""
    left, top = np.inf, np.inf
    for node in range(first, last):
        left, top = min(left, xyz[node, 0]), min(top, xyz[node, 1])
    edges = np.zeros(BINS * BINS + 2, np.int64)
    for node in range(first, last):
        edges[_bin(xyz[node, 1], top, reach) * BINS + _bin(xyz[node, 0], left, reach) + 2] += 1
    for index in range(1, len(edges)):
        edges[index] += edges[index - 1]
    rows = np.zeros(last - first, np.int64)
    for node in range(first, last):
        index = _bin(xyz[node, 1], top, reach) * BINS + _bin(xyz[node, 0], left, reach) + 1
        rows[edges[index]] = node
        edges[index] += 1
    return rows, edges, left, top


@numba.njit(cache=True, nogil=True)
def _neighbours(
    uv: np.ndarray,
    xyz: np.ndarray,
    scale: np.ndarray,
    totals: np.ndarray,
    bins: tuple,
    parent: int,
    reach: float,
    found: np.ndarray,
    table: np.ndarray,
) -> int:
    """Algorithm 1: count the children within reach of a parent, looking only in the bins round it.

    Their rows go to `found`, and their displacements and then their totals to the columns of `table`.
    """
    rows, edges, left, top = bins
    x, y, z = xyz[parent, 0], xyz[parent, 1], xyz[parent, 2]
    column, row = _bin(x, left, reach), _bin(y, top, reach)
    count = 0
    for line in range(max(row - 2, 0), min(row + 3, BINS)):
        for index in range(
            edges[line * BINS + max(column - 2, 0)], edges[line * BINS + min(column + 3, BINS)]
        ):
            child = rows[index]
            dx, dy, dz = xyz[child, 0] - x, xyz[child, 1] - y, xyz[child, 2] - z
            square = dx * dx + dy * dy + dz * dz
            if square < reach * reach:
                found[count] = child
                table[0, count] = np.sqrt(square)
                table[1, count] = (uv[child, 0] - uv[parent, 0]) * scale[parent]
                table[2, count] = (uv[child, 1] - uv[parent, 1]) * scale[parent]
                table[3, count], table[4, count], table[5, count] = dx, dy, dz
                for kind in range(totals.shape[1]):
                    table[6 + kind, count] = totals[child, kind]
                count += 1
    return count


@numba.njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})  # lets the maximum use vectors; keeps -inf
def _best_spring(table: np.ndarray, first: int, last: int, kind: int, a: np.ndarray, w: np.ndarray) -> float:
    """The best total plus spring among columns of `table`, for a child's type with its anchor and weights."""
    best = NEVER
    for index in range(np.uint64(first), np.uint64(last)):
        c, r = table[1, index] - a[1], table[2, index] - a[2]
        x, y, z = table[3, index] - a[3], table[4, index] - a[4], table[5, index] - a[5]
        value = table[6 + kind, index] + w[0] * abs(table[0, index] - a[0])
        value += c * (w[1] + w[2] * c) + r * (w[3] + w[4] * r)
        value += x * (w[5] + w[6] * x) + y * (w[7] + w[8] * y) + z * (w[9] + w[10] * z)
        best = value if value > best else best
    return best


@numba.njit(cache=True, nogil=True)
def _solve(
    starts: np.ndarray,
    uv: np.ndarray,
    xyz: np.ndarray,
    scale: np.ndarray,
    score: np.ndarray,
    order: np.ndarray,
    parents: np.ndarray,
    anchors: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    reach: float,
) -> np.ndarray:
    totals, types = score.copy(), score.shape[1]
    found, table = np.zeros(len(score), np.int64), np.zeros((6 + types, len(score)), np.float32)
    message = np.zeros((1, types), np.float32)[0]
    for step in range(len(order) - 1, 0, -1):
        part = order[step]
        bins = _sort_into_bins(xyz, starts[part], starts[part + 1], reach)
        for parent in range(starts[parents[part]], starts[parents[part] + 1]):
            count = _neighbours(uv, xyz, scale, totals, bins, parent, reach, found, table)
            for above in range(types):
                message[above] = NEVER
            for kind in range(types):
                best = NEVER
                for above in range(types):
                    if above < weights.shape[2]:
                        w = weights[part, kind, above]
                        best = _best_spring(table, np.int64(0), count, kind, anchors[part, kind], w)
                    message[above] = max(message[above], best + bias[part, kind, above])
            for above in range(types):
                totals[parent, above] += message[above]
    return totals


@numba.njit(cache=True, nogil=True)
def _trace(
    starts: np.ndarray,
    uv: np.ndarray,
    xyz: np.ndarray,
    scale: np.ndarray,
    totals: np.ndarray,
    order: np.ndarray,
    parents: np.ndarray,
    anchors: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    reach: float,
    root: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Find each winning child again: for a few poses, that costs less than keeping pointers for all."""
    types = totals.shape[1]
    found, table = np.zeros(len(totals), np.int64), np.zeros((6 + types, len(totals)), np.float32)
    rows, kinds = np.zeros(len(order), np.int64), np.zeros(len(order), np.int64)
    rows[order[0]] = root
    for kind in range(types):
        if totals[root, kind] > totals[root, kinds[order[0]]]:
            kinds[order[0]] = kind
    for part in order[1:]:
        above = kinds[parents[part]]
        bins = _sort_into_bins(xyz, starts[part], starts[part + 1], reach)
        count = _neighbours(uv, xyz, scale, totals, bins, rows[parents[part]], reach, found, table)
        best = NEVER
        for kind in range(types):
            anchor, w = anchors[part, kind], weights[part, kind, min(above, weights.shape[2] - 1)]
            for index in range(count):
                value = _best_spring(table, index, index + 1, kind, anchor, w) + bias[part, kind, above]
                if value > best:
                    best, rows[part], kinds[part] = value, found[index], kind
    return rows, kinds
