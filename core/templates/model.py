"""Flexible mixtures of parts: templates and springs, and the exact search for their best poses."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numba
import numpy as np

from clavicle.core.structures import (
    BOUNDED,
    REACH,
    Nodes,
    Pairwise,
    Pose,
    best_pose,
    pose_bounds,
    root_bounds,
    solve,
)
from clavicle.core.templates.grid import PITCH, SIDE, Appearance, Grid, Pyramid

FIRST_TRY = 0.06  # how far under the best bound a node's may be
ROUNDING = 1e-3  # of scores in float32
BATCH = 256  # cells in one matrix product, whose result then stays in the cache


@dataclass(frozen=True, eq=False)
class Match:
    """A pose in a grid: for each part its cell (P, 2) as column and row, and its type (P,)."""

    score: float
    cells: np.ndarray
    types: np.ndarray

    @classmethod
    def of(cls, nodes: Nodes, pose: Pose) -> Self:
        return cls(pose.score, nodes.uv[pose.nodes].astype(np.int64), pose.types)


@dataclass(frozen=True, eq=False)
class Templates:
    """The paper's equation 2, for P parts with T types each. Part 0 is the root.

    Attributes
    ----------
    filters : (P, T, 5, 5, F) float32
    bias : (P, T) float32
    """

    appearance: Appearance
    filters: np.ndarray
    bias: np.ndarray
    pairwise: Pairwise

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        appearance = Appearance(tuple(arrays["descriptors"].tolist()), float(arrays["slab"]))
        kind, parents, anchors = str(arrays["kind"]), arrays["parents"], arrays["anchors"]
        pairwise = Pairwise(kind, parents, anchors, arrays["springs"], arrays["pair_bias"], reach_of(kind))
        return cls(appearance, arrays["filters"].astype(np.float32), arrays["bias"], pairwise)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "descriptors": np.array(self.appearance.descriptors),
            "slab": np.array(self.appearance.slab),
            "filters": self.filters.astype(np.float16),
            "bias": self.bias,
            "kind": np.array(self.pairwise.kind),
            "parents": self.pairwise.parents,
            "anchors": self.pairwise.anchors,
            "springs": self.pairwise.weights,
            "pair_bias": self.pairwise.bias,
        }

    @cached_property
    def _by_channel(self) -> np.ndarray:
        """(F, 5 × 5 × P × T), for features from 0 to 255."""
        return np.ascontiguousarray(self.filters.transpose(4, 2, 3, 0, 1) / np.float32(255)).reshape(
            self.appearance.channels, -1
        )

    def scores(self, grid: Grid, roots: np.ndarray | None = None) -> np.ndarray:
        """Appearance (P, T, H, W), with the root confined to `roots` (H, W), or to the grid's band."""
        features, weights = grid.features, self._by_channel
        flat = features.reshape(-1, features.shape[2])
        sums = np.zeros((*grid.depth.shape, self.bias.size), np.float32)
        described = flat[:, :-1].max(axis=1) > 0  # most cells lie outside the slab, and need no product
        cells = np.flatnonzero(described)
        for start in range(0, len(cells), BATCH):
            batch = cells[start : start + BATCH]
            _spread(flat[batch].astype(np.float32) @ weights, np.arange(len(batch)), batch, sums)
        cells = np.flatnonzero(~described & (flat[:, -1] > 127))
        _spread(weights[-1:] * np.float32(255), np.zeros_like(cells), cells, sums)
        scores = np.add(sums.transpose(2, 0, 1), self.bias.reshape(-1, 1, 1), order="C", dtype=np.float32)
        scores = scores.reshape(*self.bias.shape, *grid.depth.shape)
        scores[0, :, ~(grid.roots if roots is None else roots)] = -np.inf
        return scores

    def best(self, grid: Grid, scores: np.ndarray, floor: float = -np.inf) -> Match | None:
        """The best pose, if any scores more than `floor`.

        A first try among the most promising nodes sets a bar. Then only nodes whose bound is above that bar
        can be in a better pose, so solving on those alone is exact.
        """
        bounds = pose_bounds(scores, self.pairwise, PITCH, floor)
        if not (highest := float(bounds[0].max())) > floor:
            return None
        bar = max(highest - FIRST_TRY, floor) if np.isfinite(highest) else floor
        pose = best_pose(nodes := nodes_of(grid, scores, bounds > bar), self.pairwise)
        if pose.score <= bar and bar > floor:
            kept = bounds > max(pose.score - ROUNDING, floor)
            pose = best_pose(nodes := nodes_of(grid, scores, kept), self.pairwise)
        return Match.of(nodes, pose) if pose.score > floor else None

    def upper_bounds(self, grid: Grid, scores: np.ndarray) -> np.ndarray:
        """For a root in each cell (H, W), a score that no pose exceeds and that the best comes close to."""
        if self.pairwise.kind in BOUNDED:
            return root_bounds(scores, self.pairwise, PITCH).max(axis=0)
        nodes = nodes_of(grid, scores, np.isfinite(scores))
        best, roots = np.full(grid.depth.shape, -np.inf), slice(nodes.starts[1])
        best[*nodes.uv[roots].astype(int).T[::-1]] = solve(nodes, self.pairwise)[roots].max(axis=1)
        return best

    def evidence(self, pyramid: Pyramid) -> list[tuple[Grid, np.ndarray]]:
        """A whole frame's grids, each with its `scores`."""
        return [(grid, self.scores(grid)) for grid in pyramid.grids()]


def reach_of(kind: str) -> float:
    return np.inf if kind == "2d" else REACH


def nodes_of(grid: Grid, scores: np.ndarray, kept: np.ndarray) -> Nodes:
    """Back-project the cells in which any type is kept, given both for each part and type (P, T, H, W)."""
    part, row, column = np.nonzero(kept.any(axis=1))
    cells, starts = np.stack([column, row], axis=1), np.searchsorted(part, np.arange(len(scores) + 1))
    return Nodes(starts, cells, grid.points(cells), np.full(len(part), PITCH), scores[part, :, row, column])


@numba.njit(cache=True, nogil=True)
def _spread(products: np.ndarray, rows: np.ndarray, cells: np.ndarray, sums: np.ndarray) -> None:
    """Add each feature cell's row of products (5 × 5 × K) to the sums (H, W, K) of the templates over it."""
    height, width, count = sums.shape
    flat = sums.reshape(-1)
    for index in range(len(cells)):
        y, x = divmod(cells[index], width + SIDE - 1)
        for down in range(max(y - height + 1, 0), min(y + 1, SIDE)):
            for across in range(max(x - width + 1, 0), min(x + 1, SIDE)):
                source = np.uint64((down * SIDE + across) * count)
                target = np.uint64(((y - down) * width + x - across) * count)
                for k in range(np.uint64(count)):
                    flat[target + k] += products[rows[index], source + k]
