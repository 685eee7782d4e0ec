"""Learns step 2's springs as a conditional random field, so that they add only what the judge lacks."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import logsumexp

from clavicle.core.skeleton import NECK, PARENTS, J
from clavicle.core.structures import displacement, psi, tree_order, weight_limits
from clavicle.core.structures.assembly import HIDDEN, KIND, SEEN

TOLERANCE, WORST = 0.06, 8.0  # metres from the truth that cost a candidate 1; and the most that it can cost
UNITS = np.array([0.05, 0.3, 0.05, 0.3, 0.05])  # the usual size of each of ψ4's terms
RIDGE, ITERATIONS = 3.0, 60
LEAST_GAIN = 0.2


def learn_springs(
    nodes: np.ndarray, unary: np.ndarray, type_scores: np.ndarray, misses: np.ndarray, visible: np.ndarray
) -> dict[str, np.ndarray]:
    """The arrays "anchors", "weights", "bias" and "gain", which make the right choices likeliest.

    Parameters
    ----------
    nodes : (N, J, C, 3)
        The candidates, at an average body's size.
    unary, misses : (N, J, C)
        Each one's score, and its metres from the truth.
    type_scores : (N, J, 2)
    visible : (N, J) bool
    """
    types = np.where(visible, SEEN, HIDDEN)
    uv, parents = nodes[..., :2] / nodes[..., 2:], nodes[:, PARENTS]
    steps = displacement(
        uv[:, :, :, None] - uv[:, PARENTS, None],
        nodes[:, :, :, None] - parents[:, :, None],
        parents[:, :, None, :, 2],
    )  # (N, J, C of the child, C of the parent, 6)
    best = misses.argmin(axis=2)
    anchors = np.median(steps[np.arange(len(nodes))[:, None], np.arange(J), best, best[:, PARENTS]], axis=0)
    terms = (psi(KIND, steps - anchors[:, None, None]) / UNITS).astype(np.float32)
    truth = -np.minimum((misses / TOLERANCE) ** 2, WORST)[..., None] - WORST * (
        types[..., None, None] != (SEEN, HIDDEN)
    )

    def unpacked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = values.reshape(J, -1).astype(np.float32)
        return rows[:, 0], rows[:, 1:5].reshape(J, 2, 2), rows[:, 5:].reshape(J, 2, len(UNITS))

    def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
        gain, bias, weights = unpacked(values)
        scores = (gain[:, None] * unary)[..., None] + type_scores[:, :, None]
        springs = (
            np.einsum("njcpf,jtf->njctp", terms, weights, optimize=True)[..., None] + bias[:, None, :, None]
        )
        (free, free_edges), (right, right_edges) = (
            _marginals(each, springs) for each in (scores, scores + truth)
        )
        excess = free_edges - right_edges
        slopes = [
            (excess.sum(axis=(3, 4, 5)) * unary).sum(axis=(0, 2))[:, None],
            excess.sum(axis=(0, 2, 4)).reshape(J, -1),
            np.einsum("njctp,njcpf->jtf", excess.sum(axis=5), terms, optimize=True).reshape(J, -1),
        ]
        slopes[1][NECK] = slopes[2][NECK] = 0  # the root has no spring
        away = values - start
        return (free - right).sum() + RIDGE * away @ away / 2, np.hstack(slopes).ravel() + RIDGE * away

    start = np.tile([1.0, *[0] * (4 + 2 * len(UNITS))], J)
    lowest = np.tile([LEAST_GAIN, *[-np.inf] * (4 + 2 * len(UNITS))], J)
    highest = np.tile([*[np.inf] * 5, *weight_limits(KIND), *weight_limits(KIND)], J)
    fitted = minimize(cost, start, jac=True, bounds=Bounds(lowest, highest), options={"maxiter": ITERATIONS})
    gain, bias, weights = unpacked(fitted.x)
    return {
        "anchors": anchors[:, None].repeat(2, axis=1),
        "weights": (weights / UNITS)[:, :, None],
        "bias": bias,
        "gain": gain,
    }


def _marginals(scores: np.ndarray, springs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum-product on the tree, for scores (N, J, C, 2) and springs (N, J, C, 2, C, 2) to each parent.

    Returns the log partition function (N,), and the probability of each pair of states, shaped as the
    springs. The root's own probabilities stand in its row, shared out evenly.
    """
    count, _, candidates, types = scores.shape
    states = candidates * types
    below, springs = scores.reshape(count, J, states).copy(), springs.reshape(count, J, states, states)
    edges, order = np.empty_like(springs), tree_order(PARENTS)
    for joint in order[:0:-1]:
        pairs = below[:, joint, :, None] + springs[:, joint]
        highest = pairs.max(axis=1, keepdims=True)
        total = (shares := np.exp(pairs - highest)).sum(axis=1, keepdims=True)
        edges[:, joint] = shares / total
        below[:, PARENTS[joint]] += (highest + np.log(total))[:, 0]
    log_partition = logsumexp(below[:, NECK], axis=1)
    edges[:, NECK] = np.exp(below[:, NECK] - log_partition[:, None])[..., None] / states
    for joint in order[1:]:
        edges[:, joint] *= edges[:, PARENTS[joint]].sum(axis=2)[:, None]
    return log_partition, edges.reshape(count, J, candidates, types, candidates, types)
