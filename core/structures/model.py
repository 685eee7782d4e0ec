"""The places that parts may take, and the pairwise terms between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

NEVER = np.float32(-np.inf)  # the score of what is forbidden
REACH = 0.9  # metres: the longest that a bone may be (Algorithm 1)

# Every pairwise model is a choice among these terms, each measured from its anchor.
TERMS = ("|length|", "c", "c²", "r", "r²", "x", "x²", "y", "y²", "z", "z²")
KINDS = {
    "2d": [1, 2, 3, 4],
    "3d1": [5, 6, 7, 8, 9, 10],
    "3d2": [0, 5, 6, 7, 8, 9, 10],
    "3d3": [0, 5, 7, 9],
    "3d4": [0, 1, 2, 3, 4],
}


@dataclass(frozen=True, eq=False)
class Nodes:
    """Candidate places, with a row for each; part p owns rows `starts[p]` to `starts[p + 1]`.

    The kernels take these types as they are, and are compiled for no others.

    Attributes
    ----------
    starts : (P + 1,) int64
    uv : (M, 2) float32
        Pixels.
    xyz : (M, 3) float32
        Metres; always finite.
    scale : (M,) float32
        Units of image displacement in a pixel, for an edge whose parent is this node.
    score : (M, T) float32
        The appearance score of each type, with its bias; -inf forbids the type.
    """

    starts: np.ndarray
    uv: np.ndarray
    xyz: np.ndarray
    scale: np.ndarray
    score: np.ndarray

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            vars(self)[name] = np.ascontiguousarray(value, np.int64 if name == "starts" else np.float32)
        if not self.starts[-1] == len(self.uv) == len(self.xyz) == len(self.scale) == len(self.score):
            raise ValueError("every array needs one row for each node")


@dataclass(frozen=True, eq=False)
class Pairwise:
    """The springs of a tree of P parts with T types each. Row p describes the edge from p to its parent.

    Attributes
    ----------
    kind : str
        A key of `KINDS`: the paper's ψ2D, or its ψ3D 1 to 4.
    parents : (P,) int
        -1 for the root, whose row of each other array is ignored.
    anchors : (P, T, 6) float
        The usual `displacement` for each type of the child.
    weights : (P, T, S, F) float
        On `psi`, by the child's type and the parent's. S is T, or 1 to share among the parent's types.
    bias : (P, T, T) float
        The co-occurrence of the child's type and the parent's.
    reach : float
        Only nodes nearer to each other than this, in metres, are joined; inf joins all.
    """

    kind: str
    parents: np.ndarray
    anchors: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    reach: float = REACH

    @cached_property
    def order(self) -> np.ndarray:
        return tree_order(self.parents)

    @cached_property
    def all_weights(self) -> np.ndarray:
        """(P, T, S, 11) weights on all of `TERMS`, with zero for those that this kind lacks."""
        weights = np.zeros((*self.weights.shape[:3], len(TERMS)), np.float32)
        weights[..., KINDS[self.kind]] = self.weights
        return weights

    @cached_property
    def packed(self) -> tuple:
        """The arguments that the kernels take."""
        anchors, bias = (np.ascontiguousarray(array, np.float32) for array in (self.anchors, self.bias))
        parents = np.array(self.parents, np.int64)
        return self.order, parents, anchors, self.all_weights, bias, np.float32(self.reach)


def tree_order(parents: np.ndarray) -> np.ndarray:
    """The parts, each after its parent."""
    order = np.flatnonzero(parents < 0).tolist()
    for part in order:
        order.extend(np.flatnonzero(parents == part))
    return np.array(order, np.int64)


def displacement(uv: np.ndarray, xyz: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    """(..., 6) as length, column, row, x, y and z.

    `uv` (..., 2) and `xyz` (..., 3) are the child's place minus the parent's; `scale` (...) is the parent's.
    """
    length = np.linalg.norm(xyz, axis=-1, keepdims=True)
    return np.concatenate([length, uv * np.asarray(scale)[..., None], xyz], axis=-1)


def psi(kind: str, offset: np.ndarray) -> np.ndarray:
    """The pairwise features (..., F) of a `displacement` minus its anchor (..., 6)."""
    terms = np.empty((*offset.shape[:-1], len(TERMS)), offset.dtype)
    terms[..., 0] = np.abs(offset[..., 0])
    terms[..., 1::2] = offset[..., 1:]
    terms[..., 2::2] = offset[..., 1:] ** 2
    return terms[..., KINDS[kind]]


def weight_limits(kind: str, slackest: float = 0.0) -> np.ndarray:
    """The greatest value (F,) of each weight that leaves a spring pulling towards its anchor."""
    return np.where(np.array(KINDS[kind]) % 2 == 0, -slackest, np.inf)
