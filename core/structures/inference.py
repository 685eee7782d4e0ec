"""Exact dynamic programming on a tree, over nodes that lie anywhere in 3D (the paper's equation 9)."""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir

from clavicle.core.structures.model import NEVER, Nodes, Pairwise

BINS = 16  # along x and along y, each half the reach wide; the last holds everything beyond
GROUP = 12  # parents in a row, which share one table of candidates
# The rows of that table. LENGTH and BARRED, which is -inf beyond reach and else 0, are for one parent.
LENGTH, U, V, X, Y, Z, BARRED, TOTALS = range(8)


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
def _candidates(
    uv: np.ndarray,
    xyz: np.ndarray,
    totals: np.ndarray,
    bins: tuple,
    first: int,
    last: int,
    reach: float,
    found: np.ndarray,
    table: np.ndarray,
) -> int:
    """Algorithm 1: count the children near parents `first` to `last`, looking only in the bins round them.

    Their rows go to `found`, and their places and totals to the columns of `table`.
    """
    rows, edges, left, top = bins
    x0, y0, z0 = x1, y1, z1 = xyz[first, 0], xyz[first, 1], xyz[first, 2]
    for parent in range(first, last):
        x0, y0, z0 = min(x0, xyz[parent, 0]), min(y0, xyz[parent, 1]), min(z0, xyz[parent, 2])
        x1, y1, z1 = max(x1, xyz[parent, 0]), max(y1, xyz[parent, 1]), max(z1, xyz[parent, 2])
    start, stop = max(_bin(x0, left, reach) - 2, 0), min(_bin(x1, left, reach) + 3, BINS)
    count = 0
    for line in range(max(_bin(y0, top, reach) - 2, 0), min(_bin(y1, top, reach) + 3, BINS)):
        for index in range(edges[line * BINS + start], edges[line * BINS + stop]):
            child = rows[index]
            x, y, z = xyz[child, 0], xyz[child, 1], xyz[child, 2]
            dx, dy, dz = x - min(max(x, x0), x1), y - min(max(y, y0), y1), z - min(max(z, z0), z1)
            if dx * dx + dy * dy + dz * dz <= reach * reach:
                found[count], table[U, count], table[V, count] = child, uv[child, 0], uv[child, 1]
                table[X, count], table[Y, count], table[Z, count] = x, y, z
                for kind in range(totals.shape[1]):
                    table[TOTALS + kind, count] = totals[child, kind]
                count += 1
    return count


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _measure(table: np.ndarray, count: int, place: tuple, reach: float) -> None:
    """Fill in the table's rows for one parent, whose place is u, v, x, y, z and scale."""
    for index in range(count):
        x, y, z = table[X, index] - place[2], table[Y, index] - place[3], table[Z, index] - place[4]
        table[LENGTH, index] = np.sqrt(x * x + y * y + z * z)
    for index in range(count):
        table[BARRED, index] = np.float32(0) if table[LENGTH, index] < reach else NEVER


@numba.extending.intrinsic
def _larger(_typing: Any, a: Any, b: Any) -> tuple:
    """`max` as LLVM's own instruction: a loop that keeps its maximum with this one can use vectors."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        kind = values[0].type
        function = builder.module.declare_intrinsic(
            "llvm.maxnum", [kind], ir.FunctionType(kind, [kind, kind])
        )
        return builder.call(function, values)

    return a(a, b), generate


@numba.njit(cache=True, nogil=True, fastmath={"nnan", "nsz", "contract", "reassoc"})  # -inf keeps its meaning
def _best_spring(
    table: np.ndarray, first: int, last: int, kind: int, place: tuple, a: np.ndarray, w: np.ndarray
) -> np.float32:
    """The best total plus spring among the table's columns, for a type with its anchor and weights."""
    best, scale = NEVER, place[5]
    c0, r0 = place[0] * scale + a[1], place[1] * scale + a[2]
    x0, y0, z0 = place[2] + a[3], place[3] + a[4], place[4] + a[5]
    in_space = w[5] != 0 or w[6] != 0 or w[7] != 0 or w[8] != 0 or w[9] != 0 or w[10] != 0
    for index in range(np.uint64(first), np.uint64(last)):
        value = table[TOTALS + kind, index] + table[BARRED, index] + w[0] * abs(table[LENGTH, index] - a[0])
        c, r = table[U, index] * scale - c0, table[V, index] * scale - r0
        value += c * (w[1] + w[2] * c) + r * (w[3] + w[4] * r)
        if in_space:
            x, y, z = table[X, index] - x0, table[Y, index] - y0, table[Z, index] - z0
            value += x * (w[5] + w[6] * x) + y * (w[7] + w[8] * y) + z * (w[9] + w[10] * z)
        best = _larger(best, value)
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
    found, table = np.zeros(len(score), np.int64), np.zeros((TOTALS + types, len(score)), np.float32)
    message = np.zeros((1, types), np.float32)[0]
    for step in range(len(order) - 1, 0, -1):
        part = order[step]
        bins = _sort_into_bins(xyz, starts[part], starts[part + 1], reach)
        first, last, count = starts[parents[part]], starts[parents[part] + 1], np.int64(0)
        for parent in range(first, last):
            if (parent - first) % GROUP == 0:
                count = _candidates(
                    uv, xyz, totals, bins, parent, min(parent + GROUP, last), reach, found, table
                )
            place = (
                uv[parent, 0],
                uv[parent, 1],
                xyz[parent, 0],
                xyz[parent, 1],
                xyz[parent, 2],
                scale[parent],
            )
            _measure(table, count, place, reach)
            for above in range(types):
                message[above] = NEVER
            for kind in range(types):
                best = NEVER
                for above in range(types):
                    if above < weights.shape[2]:
                        w = weights[part, kind, above]
                        best = _best_spring(table, np.int64(0), count, kind, place, anchors[part, kind], w)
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
    found, table = np.zeros(len(totals), np.int64), np.zeros((TOTALS + types, len(totals)), np.float32)
    rows, kinds = np.zeros(len(order), np.int64), np.zeros(len(order), np.int64)
    rows[order[0]] = root
    for kind in range(types):
        if totals[root, kind] > totals[root, kinds[order[0]]]:
            kinds[order[0]] = kind
    for part in order[1:]:
        parent, above = rows[parents[part]], kinds[parents[part]]
        bins = _sort_into_bins(xyz, starts[part], starts[part + 1], reach)
        count = _candidates(uv, xyz, totals, bins, parent, parent + 1, reach, found, table)
        place = uv[parent, 0], uv[parent, 1], xyz[parent, 0], xyz[parent, 1], xyz[parent, 2], scale[parent]
        _measure(table, count, place, reach)
        best = NEVER
        for kind in range(types):
            anchor, w = anchors[part, kind], weights[part, kind, min(above, weights.shape[2] - 1)]
            for index in range(count):
                value = (
                    _best_spring(table, index, index + 1, kind, place, anchor, w) + bias[part, kind, above]
                )
                if value > best:
                    best, rows[part], kinds[part] = value, found[index], kind
    return rows, kinds
