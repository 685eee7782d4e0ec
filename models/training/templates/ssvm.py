"""A structured SVM over poses, solved by averaged subgradient descent.

It minimises a quadratic penalty on the filters plus, for each window, the most by which a wrong answer's
score and loss exceed the right answer's score. Either answer may be "nobody", which scores 0.

Neighbouring cells and bins are so alike that plain steps barely move the filters. Steps and penalty are
therefore measured after whitening, with one matrix for a template's cells and one for their channels.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from clavicle.core.structures import displacement, psi, weight_limits
from clavicle.core.templates.grid import PITCH, SIDE, Grid
from clavicle.core.templates.model import Match, Templates

RATE = 0.04  # how far one mistake moves one part's score
DECAY = 2e-5  # the penalty: the share of the filters that each window takes away
DAMPING = 1.0  # of the mean eigenvalue, added to each before whitening
OTHER_RATE = 0.02  # the first step of a bias or a spring
UNIT = 0.1  # metres: springs are learned in this unit, which puts them on a par with biases
SLACKEST = 0.002  # the weakest spring, for each UNIT²


class StructuredSvm:
    """Learns filters, springs and biases together, from a first model whose anchors it keeps.

    `grids` are some of those to come, for their statistics.
    """

    def __init__(self, first: Templates, grids: Sequence[Grid]) -> None:
        self.first, pairwise, types = first, first.pairwise, first.bias.shape[1]
        # A part's other weights: its bias, its bias with each of its parent's types, and its spring.
        self._units = np.r_[np.ones(1 + types), psi(pairwise.kind, np.full(6, 1 / UNIT))]
        self._limits = np.r_[np.full(1 + types, np.inf), weight_limits(pairwise.kind, SLACKEST)]
        others = np.dstack([first.bias, pairwise.bias, pairwise.weights[:, :, 0]]) / self._units
        self._weights = [first.filters.astype(np.float32), others]
        self._mean = [weights.copy() for weights in self._weights]
        self._push = [np.zeros_like(weights) for weights in self._weights]
        self._energy = np.ones_like(others)
        self._whiteners = _whiteners(grids)
        self._steps = 0

    def templates(self, mean: bool = True) -> Templates:
        """The running mean of the model, or the noisier model of the latest step."""
        filters, others = self._mean if mean else self._weights
        bias, pair_bias, springs = np.dsplit(
            (others * self._units).astype(np.float32), [1, 1 + others.shape[1]]
        )
        pairwise = replace(self.first.pairwise, weights=springs[:, :, None], bias=pair_bias)
        return Templates(self.first.appearance, filters.copy(), bias[..., 0], pairwise)

    def push(self, grid: Grid, match: Match, amount: float) -> None:
        """At the next step, raise a pose's score, or lower it for a negative amount."""
        pairwise, parts = self.first.pairwise, np.arange(len(match.types))
        parents, xyz = pairwise.parents[1:], grid.points(match.cells)
        moved = displacement(match.cells[1:] - match.cells[parents], xyz[1:] - xyz[parents], PITCH)
        springs = psi(pairwise.kind, moved - pairwise.anchors[parts[1:], match.types[1:]])
        terms = np.zeros((len(parts), len(self._units)))
        terms[:, 0] = terms[parts[1:], 1 + match.types[parents]] = 1
        terms[1:, -springs.shape[1] :] = springs
        self._push[0][parts, match.types] += _patches(grid, match.cells) * np.float32(amount)
        self._push[1][parts, match.types] += terms * self._units * amount

    def step(self, windows: int) -> None:
        """Apply what has been pushed for a batch of windows."""
        (filters, others), (on_filters, on_others) = self._weights, self._push
        cells, channels = self._whiteners
        whitened = (on_filters.reshape(-1, len(channels)) @ channels).reshape(-1, SIDE**2, len(channels))
        filters *= 1 - DECAY * windows
        filters += RATE * (cells @ whitened).reshape(filters.shape)
        self._energy += on_others**2  # AdaGrad: squared metres and biases differ too much for one rate
        np.minimum(others + OTHER_RATE * on_others / np.sqrt(self._energy), self._limits, out=others)
        self._steps += 1
        for mean, weights, push in zip(self._mean, self._weights, self._push, strict=True):
            mean += (weights - mean) * (4 / (self._steps + 3))  # later steps count for more
            push[:] = 0


def _patches(grid: Grid, cells: np.ndarray) -> np.ndarray:
    """The features (K, 5, 5, F) under templates at cells (K, 2)."""
    views = sliding_window_view(grid.features, (SIDE, SIDE, grid.features.shape[2]))
    return views[cells[:, 1], cells[:, 0], 0] * np.float32(1 / 255)


def _whiteners(grids: Sequence[Grid]) -> tuple[np.ndarray, np.ndarray]:
    """Inverse second moments between a template's cells and between channels, which give patches length 1."""
    sample = grids[:: len(grids) // 200 + 1]
    patches = np.concatenate([_patches(grid, np.argwhere(grid.depth > 0)[::23, ::-1]) for grid in sample])
    patches = patches.reshape(len(patches), SIDE**2, -1)

    def inverse(rows: np.ndarray) -> np.ndarray:
        moments = rows.T @ rows / len(rows)
        return np.linalg.inv(
            moments + DAMPING * moments.diagonal().mean() * np.eye(len(moments), dtype=np.float32)
        )

    channels = inverse(patches.reshape(-1, patches.shape[2]))
    cells = inverse((patches @ np.linalg.cholesky(channels)).transpose(0, 2, 1).reshape(-1, SIDE**2))
    return cells / (cells @ patches @ channels * patches).sum(axis=(1, 2)).mean(), channels
