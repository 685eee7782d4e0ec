"""Randomised decision forests on depth differences, in two stages."""

from dataclasses import dataclass, fields
from typing import Self

import numba
import numpy as np

from clavicle.core.forest.maps import PartMaps
from clavicle.core.segmentation.samples import CELLS, CONTEXT, Samples
from clavicle.core.skeleton import PARTS

FIRST, SECOND, COLUMN, THRESHOLD, LEFT, RIGHT = range(6)  # the columns of a node
CERTAIN = 255  # a probability of 1 in a leaf
UPPER_ENOUGH = 0.401  # the probability of being upper body from which a pixel enters the maps
MAPS = len(PARTS)


@dataclass(frozen=True, eq=False)
class Trees:
    """One forest.

    Attributes
    ----------
    roots : (T,) int32
    nodes : (M, 6) int32
        Two offsets in a patch, a context column, a threshold, and two children. A child `c < 0` is leaf `~c`.
    leaves : (L, classes) uint8
        Probabilities. What a row lacks of CERTAIN is the probability that the pixel is not upper body.
    """

    roots: np.ndarray
    nodes: np.ndarray
    leaves: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], name: str) -> Self:
        return cls(*(arrays[f"{name}_{field.name}"] for field in fields(cls)))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}_{field.name}": getattr(self, field.name) for field in fields(self)}

    def is_sound(self, classes: int) -> bool:
        """Whether every walk stays inside the arrays and ends. The kernels do not check."""
        types = (self.roots.dtype, self.nodes.dtype, self.leaves.dtype) == (np.int32, np.int32, np.uint8)
        shapes = (self.roots.ndim, self.nodes.shape[1:], self.leaves.shape[1:]) == (1, (6,), (classes,))
        if not (types and shapes and len(self.roots)):
            return False
        children, columns = self.nodes[:, LEFT:], self.nodes[:, COLUMN]
        links = np.append(children, self.roots)
        return bool(
            np.all((-len(self.leaves) <= links) & (links < len(self.nodes)))
            and np.all((children < 0) | (children > np.arange(len(children))[:, None]))
            and np.all((columns >= 0) & (columns < CONTEXT))
        )

    def probabilities(self, samples: Samples, rows: np.ndarray) -> np.ndarray:
        """The trees' mean (len(rows), classes) for some of the samples."""
        arrays = samples.patches, samples.place, samples.context
        votes = _votes(self.roots, self.nodes, self.leaves, *arrays, rows)
        return votes * np.float32(1 / (CERTAIN * len(self.roots)))


# In place of a first stage, this passes every pixel on, which makes the second a single-stage forest.
EVERY_PIXEL = Trees(np.int32([~0]), np.zeros((0, 6), np.int32), np.uint8([[CERTAIN]]))  # type: ignore[arg-type]


class Forest:
    """A first stage that tells the upper body from the rest, and a second that tells its parts."""

    def __init__(self, first: Trees, second: Trees) -> None:
        self.first, self.second = first, second

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], two_stage: bool = True) -> Self:
        """Without `two_stage`, the single-stage baseline.

        Raises `ValueError` for trees that are not sound.
        """
        first = Trees.from_arrays(arrays, "first") if two_stage else EVERY_PIXEL
        second = Trees.from_arrays(arrays, "second" if two_stage else "single")
        if not (first.is_sound(1) and second.is_sound(MAPS)):
            raise ValueError("the trees of the forest are not sound")
        return cls(first, second)

    def probabilities(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """The rows (R,) of the samples that pass the first stage, and their eight probabilities (R, 8)."""
        upper = self.first.probabilities(samples, np.arange(len(samples.place)))[:, 0]
        rows = np.flatnonzero(upper >= UPPER_ENOUGH)
        return rows, self.second.probabilities(samples, rows) * upper[rows, None]

    def __call__(self, samples: Samples) -> PartMaps:
        found = self.probabilities(samples)
        return PartMaps(*_upper_body(*found, samples.place, samples.pixel, samples.xyz))


def descend(
    nodes: np.ndarray, node: int, patches: np.ndarray, place: np.ndarray, context: np.ndarray, sample: int
) -> int:
    """The child to which a node sends a sample. Compiled for both the CPU and the GPU.

    Unsigned indices spare numba its test for negative ones, and send a probe above the patch, like one
    below it, to the last cell, which is background.
    """
    n, i = np.uint32(node), np.uint32(sample)
    person, cell, last = np.uint32(place[i, 0]), place[i, 1], np.uint32(CELLS - 1)
    first = np.int32(patches[person, min(np.uint32(cell + nodes[n, FIRST]), last)])
    second = np.int32(patches[person, min(np.uint32(cell + nodes[n, SECOND]), last)])
    value = first - second + context[i, np.uint32(nodes[n, COLUMN])]
    return nodes[n, np.uint32(LEFT + (value > nodes[n, THRESHOLD]))]


descend_on_cpu = numba.njit(no_cpython_wrapper=True)(descend)


@numba.njit(cache=True, nogil=True)
def _votes(
    roots: np.ndarray,
    nodes: np.ndarray,
    leaves: np.ndarray,
    patches: np.ndarray,
    place: np.ndarray,
    context: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    """Sums the leaves. All samples go down a level at a time, with no branch, so their loads overlap."""
    votes = np.zeros((len(rows), leaves.shape[1]), np.float32)
    walking, at = np.empty(len(rows), np.uint32), np.empty(len(rows), np.int32)
    reached = np.empty(len(rows), np.int32)
    for root in roots:
        for r in range(len(rows)):
            walking[r], at[r], reached[r] = r, root, root
        count = len(rows) if root >= 0 else 0
        while count:
            for w in range(count):
                at[w] = descend_on_cpu(nodes, at[w], patches, place, context, rows[walking[w]])
            remaining = 0
            for w in range(count):  # drop those that are at a leaf
                row, node = walking[w], at[w]
                walking[np.uint32(remaining)], at[np.uint32(remaining)], reached[row] = row, node, node
                remaining += node >= 0
            count = remaining
        for r in range(len(rows)):
            for c in range(leaves.shape[1]):
                votes[r, c] += np.float32(leaves[np.uint32(~reached[r]), c])
    return votes


@numba.njit(cache=True, nogil=True)
def _upper_body(
    rows: np.ndarray, probability: np.ndarray, place: np.ndarray, pixel: np.ndarray, xyz: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `PartMaps`, for the rows whose eight probabilities add up to enough."""
    person, uv, step = (
        np.empty(len(rows), np.int32),
        np.empty((len(rows), 2), np.int32),
        np.empty(len(rows), np.int32),
    )
    points, maps = np.empty((len(rows), 3), np.float32), np.empty((len(rows), MAPS), np.float32)
    k = 0
    for r, i in enumerate(rows):
        upper = 0.0
        for c in range(MAPS):
            maps[k, c] = probability[r, c]
            upper += probability[r, c]
        person[k], uv[k, 0], uv[k, 1], step[k] = place[i, 0], pixel[i, 0], pixel[i, 1], pixel[i, 2]
        points[k, 0], points[k, 1], points[k, 2] = xyz[i, 0], xyz[i, 1], xyz[i, 2]
        k += upper >= UPPER_ENOUGH
    return person[:k], uv[:k], step[:k], points[:k], maps[:k]
