"""The judge's input: what it needs to know of each place, in numbers of about unit size."""

import math

import numba
import numpy as np

from clavicle.core.evidence.layout import ACROSS, FEATURES, FOCAL, MASK, MIDDLE, PERSON, STRIDE, VISIBLE
from clavicle.core.evidence.places import PLACES
from clavicle.core.people import J
from clavicle.core.skeleton import MIRRORED, NECK, PARENTS

PATCH, PITCH = 7, 0.035  # readings a side, and metres between them, round a place
ALONG = 6  # readings along the bone that would lead to a place
SCALARS = 18
TOKEN = FEATURES + PATCH**2 + ALONG + SCALARS
CONTEXT = FEATURES + MASK - ACROSS + 4
NECK_LOGIT = -4  # its column of the context


@numba.njit(cache=True, nogil=True)
def describe(
    z: np.ndarray,
    features: np.ndarray,
    maps: np.ndarray,
    necks: np.ndarray,
    sketches: np.ndarray,
    places: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A token (K, J, PLACES, TOKEN) for each place, and the context (K, CONTEXT) of each sketch."""
    tokens = np.zeros((len(sketches), J, PLACES, TOKEN), np.float32)
    context = np.zeros((len(sketches), CONTEXT), np.float32)
    for k in range(len(sketches)):
        row, column, neck = int(necks[k, 0]), int(necks[k, 1]), sketches[k, NECK]
        cell, per_metre = maps[row, column], FOCAL / neck[2]
        for i in range(FEATURES):
            context[k, i] = features[row, column, i]
        for i in range(MASK - ACROSS):
            context[k, FEATURES + i] = 0.4 * cell[ACROSS + i]
        context[k, NECK_LOGIT], context[k, -3] = cell[PERSON], 2 * math.log(neck[2]) - 2
        context[k, -2] = _relief(z, neck[0], neck[1], neck[2])
        context[k, -1] = _rivalry(sketches, necks, k, np.int64(NECK), neck)[0]
        for j in range(J):
            joint, parent = sketches[k, j], places[k, max(PARENTS[j], 0), 1]
            for slot in range(PLACES):
                token, place = tokens[k, j, slot], places[k, j, slot]
                scalars, length = token[TOKEN - SCALARS :], 0.0
                scalars[10], scalars[11] = _read_maps(features, maps, j, place, token)
                _read_depth(z, place, parent, PITCH * per_metre, token)
                for axis in range(3):
                    metres = 1 / per_metre if axis < 2 else 1.0
                    scalars[axis] = 3 * (place[axis] - neck[axis]) * metres
                    scalars[3 + axis] = 10 * (place[axis] - joint[axis]) * metres
                    scalars[6 + axis] = 5 * (place[axis] - parent[axis]) * metres
                    length += scalars[6 + axis] ** 2
                scalars[9], scalars[12] = 2 * math.sqrt(length) - 3, 3 * place[3]
                scalars[13], scalars[14] = place[2] != joint[2], 0.4 * cell[VISIBLE + j]
                scalars[15] = not (0 <= place[0] < z.shape[1] and 0 <= place[1] < z.shape[0])
                scalars[16], scalars[17] = _rivalry(sketches, necks, k, j, place)
    return tokens, context


@numba.njit(cache=True, nogil=True)
def _read_maps(
    features: np.ndarray, maps: np.ndarray, joint: int, place: np.ndarray, token: np.ndarray
) -> tuple[float, float]:
    """Interpolate the features into a token, and return the strength of the joint's map and its twin's."""
    x, y, own, twin = (place[0] - MIDDLE) / STRIDE, (place[1] - MIDDLE) / STRIDE, 0.0, 0.0
    for r in range(max(math.floor(y), 0), min(math.floor(y) + 2, maps.shape[0])):
        for c in range(max(math.floor(x), 0), min(math.floor(x) + 2, maps.shape[1])):
            weight = np.float32((1 - abs(y - r)) * (1 - abs(x - c)))
            own += weight * (maps[r, c, joint] + 5)
            twin += weight * (maps[r, c, MIRRORED[joint]] + 5)
            for i in range(FEATURES):
                token[i] += weight * features[r, c, i]
    return max(own, -2.0) / 2, max(twin, -2.0) / 2


@numba.njit(cache=True, nogil=True)
def _read_depth(z: np.ndarray, place: np.ndarray, parent: np.ndarray, step: float, token: np.ndarray) -> None:
    """Put the relief round a place, and along the way to its parent's, into a token."""
    u, v, depth = place[0], place[1], place[2]
    for i in range(PATCH**2):
        across, down = i % PATCH - PATCH // 2, i // PATCH - PATCH // 2
        token[FEATURES + i] = 0.7 * _relief(z, u + across * step, v + down * step, depth)
    for i in range(ALONG):
        t = (i + 0.5) / ALONG
        token[FEATURES + PATCH**2 + i] = _relief(
            z, u + t * (parent[0] - u), v + t * (parent[1] - v), depth + t * (parent[2] - depth)
        )


@numba.njit(cache=True, nogil=True)
def _relief(z: np.ndarray, u: float, v: float, depth: float) -> float:
    """How far the surface at a pixel lies behind a depth, from −2 to 2; no reading counts as far."""
    r, c = math.floor(v + 0.5), math.floor(u + 0.5)
    if 0 <= r < z.shape[0] and 0 <= c < z.shape[1] and z[r, c] > 0:
        return 2 * (z[r, c] - depth) / (abs(z[r, c] - depth) + 0.2)
    return 2.0


@numba.njit(cache=True, nogil=True)
def _rivalry(
    sketches: np.ndarray, necks: np.ndarray, k: int, j: int, place: np.ndarray
) -> tuple[float, float]:
    """How strongly another sketch claims a place for this joint or its twin: in 3D, and as seen."""
    solid = flat = 0.0
    for other in range(len(sketches)):
        if other != k:
            for twin in (j, MIRRORED[j]):
                theirs = sketches[other, twin]
                away = ((theirs[0] - place[0]) ** 2 + (theirs[1] - place[1]) ** 2) * (theirs[2] / FOCAL) ** 2
                strength = 3 / (1 + math.exp(-necks[other, 2]))
                flat = max(flat, strength / (1 + away / 0.15**2))
                solid = max(solid, strength / (1 + (away + (theirs[2] - place[2]) ** 2) / 0.15**2))
    return solid, flat
