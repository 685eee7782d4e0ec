"""The judge's input: a token for each candidate, and a context for each proposal.

Both are records of float32, which the judge reads as flat vectors.
"""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.detection.candidates import BEST_PEAK, DEPTH, PRIOR, U, V
from clavicle.core.detection.layout import ACROSS, ANCHORS, HEATMAPS, MASK, VISIBLE, TrunkOutput
from clavicle.core.detection.proposals import Proposals
from clavicle.core.skeleton import HEAD, MIRRORED, NECK, PARENTS, J

PATCH, PITCH = 7, 0.035  # readings a side, and metres between them, round a candidate
ALONG = 6  # readings along the bone that would lead to it
RELIEF = 0.2  # metres behind a candidate at which the relief is half its greatest
RIVALRY = 0.15  # metres from another proposal's joint at which its claim is halved
BACKGROUND, FAINTEST = -5.0, -2.0  # a heatmap's logit where there is nothing, and the least heeded from that

TOKEN = np.dtype(
    [
        ("relief", "f4", PATCH**2),
        ("bone_relief", "f4", ALONG),
        ("from_neck", "f4", 3),
        ("from_proposal", "f4", 3),
        ("from_parent", "f4", 3),
        ("bone_length", "f4"),
        ("heatmap", "f4"),
        ("twin_heatmap", "f4"),
        ("prior", "f4"),
        ("has_surface", "f4"),
        ("visible", "f4"),
        ("out_of_view", "f4"),
        ("rivalry", "f4"),
        ("rivalry_in_image", "f4"),
    ]
)
CONTEXT = np.dtype(
    [("pose", "f4", MASK - ACROSS), ("logit", "f4"), ("log_depth", "f4"), ("relief", "f4"), ("rivalry", "f4")]
)
# Gains that bring each field to about unit size.
NECK_GAIN, PROPOSAL_GAIN, PARENT_GAIN, PRIOR_GAIN, OUTPUT_GAIN, RELIEF_GAIN = 3, 10, 5, 3, 0.4, 0.7


def width(record: np.dtype) -> int:
    return record.itemsize // 4


def flattened(features: np.ndarray, records: np.ndarray) -> np.ndarray:
    """A network's features (..., F), followed by the fields of records (...)."""
    return np.concatenate([features, records[..., None].view(np.float32)], axis=-1)


def describe(
    trunk: TrunkOutput, proposals: Proposals, candidates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Tokens (K, J, C, F + TOKEN) and contexts (K, F + CONTEXT), each led by the trunk's features there."""
    tokens, contexts = np.zeros(candidates.shape[:3], TOKEN), np.zeros(len(candidates), CONTEXT)
    _fill_contexts(trunk, proposals, contexts)
    features = _fill_tokens(trunk, proposals, candidates, tokens)
    return flattened(features, tokens), flattened(trunk.features[*proposals.cell.T], contexts)


@numba.njit(cache=True, nogil=True)
def _fill_contexts(trunk: TrunkOutput, proposals: Proposals, contexts: np.ndarray) -> None:
    for k in range(len(contexts)):
        context, neck = contexts[k], proposals.joints[k, NECK]
        outputs = trunk.outputs[proposals.cell[k, 0], proposals.cell[k, 1]]
        for i in range(MASK - ACROSS):
            context.pose[i] = OUTPUT_GAIN * outputs[ACROSS + i]
        context.logit, context.log_depth = (
            outputs[ANCHORS[proposals.anchor[k]]],
            2 * (math.log(neck[DEPTH]) - 1),
        )
        context.relief = _relief(trunk.depth, neck[U], neck[V], neck[DEPTH])
        context.rivalry = _rivalry(proposals, k, np.int64(NECK), neck, trunk.focal)[0]


@numba.njit(cache=True, nogil=True)
def _fill_tokens(
    trunk: TrunkOutput, proposals: Proposals, candidates: np.ndarray, tokens: np.ndarray
) -> np.ndarray:
    """Returns the trunk's features (K, J, C, F) at the candidates."""
    features = np.zeros((*tokens.shape, trunk.features.shape[2]), np.float32)
    for k in range(len(tokens)):
        outputs, neck = trunk.outputs[proposals.cell[k, 0], proposals.cell[k, 1]], proposals.joints[k, NECK]
        per_metre = trunk.focal / neck[DEPTH]
        for j in range(J):
            proposed = proposals.joints[k, j]
            parent = candidates[k, PARENTS[j] if j != NECK else HEAD, BEST_PEAK]
            for slot in range(tokens.shape[2]):
                token, candidate, squared = tokens[k, j, slot], candidates[k, j, slot], 0.0
                own, twin = _interpolate(trunk, j, candidate, features[k, j, slot])
                token.heatmap, token.twin_heatmap = max(own, FAINTEST) / 2, max(twin, FAINTEST) / 2
                _read_relief(trunk.depth, candidate, parent, PITCH * per_metre, token)
                for axis in range(3):
                    metres = 1.0 if axis == DEPTH else 1 / per_metre
                    token.from_neck[axis] = NECK_GAIN * (candidate[axis] - neck[axis]) * metres
                    token.from_proposal[axis] = PROPOSAL_GAIN * (candidate[axis] - proposed[axis]) * metres
                    token.from_parent[axis] = PARENT_GAIN * (candidate[axis] - parent[axis]) * metres
                    squared += token.from_parent[axis] ** 2
                token.bone_length, token.prior = 2 * math.sqrt(squared) - 3, PRIOR_GAIN * candidate[PRIOR]
                token.has_surface = candidate[DEPTH] != proposed[DEPTH]
                token.visible = OUTPUT_GAIN * outputs[VISIBLE + j]
                height, width = trunk.depth.shape
                token.out_of_view = not (0 <= candidate[U] < width and 0 <= candidate[V] < height)
                token.rivalry, token.rivalry_in_image = _rivalry(proposals, k, j, candidate, trunk.focal)
    return features


@register_jitable
def _interpolate(
    trunk: TrunkOutput, joint: int, pixel: np.ndarray, features: np.ndarray
) -> tuple[float, float]:
    """Fill in the features (F,) at a pixel. Returns the joint's heatmap and its twin's, above BACKGROUND."""
    x, y = (pixel[U] + 0.5) / trunk.stride - 0.5, (pixel[V] + 0.5) / trunk.stride - 0.5
    own = twin = 0.0
    for r in range(max(math.floor(y), 0), min(math.floor(y) + 2, trunk.outputs.shape[0])):
        for c in range(max(math.floor(x), 0), min(math.floor(x) + 2, trunk.outputs.shape[1])):
            weight = np.float32((1 - abs(y - r)) * (1 - abs(x - c)))
            own += weight * (trunk.outputs[r, c, HEATMAPS + joint] - BACKGROUND)
            twin += weight * (trunk.outputs[r, c, HEATMAPS + MIRRORED[joint]] - BACKGROUND)
            for i in range(len(features)):
                features[i] += weight * trunk.features[r, c, i]
    return own, twin


@register_jitable
def _read_relief(
    depth: np.ndarray, candidate: np.ndarray, parent: np.ndarray, step: float, token: np.record
) -> None:
    """Round a candidate, and along the way to its parent."""
    u, v, z, patch, bone = candidate[U], candidate[V], candidate[DEPTH], token.relief, token.bone_relief
    for i in range(PATCH**2):
        across, down = i % PATCH - PATCH // 2, i // PATCH - PATCH // 2
        patch[i] = RELIEF_GAIN * _relief(depth, u + across * step, v + down * step, z)
    for i in range(ALONG):
        t = (i + 0.5) / ALONG
        bone[i] = _relief(
            depth, u + t * (parent[U] - u), v + t * (parent[V] - v), z + t * (parent[DEPTH] - z)
        )


@register_jitable
def _relief(depth: np.ndarray, u: float, v: float, z: float) -> float:
    """How far the surface at a pixel lies behind z, from −2 to 2; no reading counts as far."""
    r, c = math.floor(v + 0.5), math.floor(u + 0.5)
    if 0 <= r < depth.shape[0] and 0 <= c < depth.shape[1] and depth[r, c] > 0:
        return 2 * (depth[r, c] - z) / (abs(depth[r, c] - z) + RELIEF)
    return 2.0


@numba.njit(cache=True, nogil=True)
def _rivalry(proposals: Proposals, k: int, j: int, point: np.ndarray, focal: float) -> tuple[float, float]:
    """How strongly another proposal claims a point for this joint or its twin: in 3D, and in the image."""
    in_space = in_image = 0.0
    for other in range(len(proposals.logit)):
        if other != k:
            strength = PRIOR_GAIN / (1 + math.exp(-proposals.logit[other]))
            for twin in (j, MIRRORED[j]):
                u, v, z = proposals.joints[other, twin]
                across = ((u - point[U]) ** 2 + (v - point[V]) ** 2) * (z / focal) ** 2
                in_image = max(in_image, strength / (1 + across / RIVALRY**2))
                in_space = max(in_space, strength / (1 + (across + (z - point[DEPTH]) ** 2) / RIVALRY**2))
    return in_space, in_image
