"""A few places for each joint of a sketch."""

import math

import numba
import numpy as np

from clavicle.core.evidence.layout import FOCAL, MIDDLE, STRIDE
from clavicle.core.evidence.sketch import RADII, peaks, surface
from clavicle.core.people import J
from clavicle.core.skeleton import MIRRORED, NECK

PLACES = 3  # the sketch's own, and the two best peaks of the joint's map or its twin's
SEARCH = np.array([0.15] * 6 + [0.22] * 2 + [0.35] * 2 + [0.22] * 4)  # metres round the sketch's joint
LEAST_PEAK = -3.0  # logit
LEAST_APPEAL = 0.01  # a peak's chance, weighted by its nearness to the sketch
TWIN_APPEAL = 0.3  # the share that is left to a peak in the map of the joint on the other side


@numba.njit(cache=True, nogil=True)
def find_places(z: np.ndarray, maps: np.ndarray, sketches: np.ndarray) -> np.ndarray:
    """Pixels, depth and appeal (K, J, PLACES, 4). A place with no appeal repeats the sketch's."""
    places = np.zeros((len(sketches), J, PLACES, 4))
    for j in range(J):
        own, twins = peaks(maps, j, LEAST_PEAK), peaks(maps, MIRRORED[j], LEAST_PEAK)
        for k in range(len(sketches)):
            per_metre, depth = FOCAL / sketches[k, NECK, 2], sketches[k, j, 2]
            for slot in range(PLACES):
                place = places[k, j, slot]
                place[0], place[1], place[2] = sketches[k, j, 0], sketches[k, j, 1], depth
                if slot:
                    _move_to_peak(places[k, j], slot, maps, j, own, SEARCH[j] * per_metre, 1.0)
                    _move_to_peak(
                        places[k, j], slot, maps, MIRRORED[j], twins, SEARCH[j] * per_metre, TWIN_APPEAL
                    )
                reading = surface(z, place[0], place[1], 0.015 * per_metre, depth - RADII[j], SEARCH[j])
                if reading and (place[3] or not slot):
                    place[2] = reading + RADII[j]
    return places


@numba.njit(cache=True, nogil=True)
def _move_to_peak(
    places: np.ndarray,
    slot: int,
    maps: np.ndarray,
    channel: int,
    found: np.ndarray,
    search: float,
    share: float,
) -> None:
    """Give one of a joint's places (PLACES, 4) any peak that appeals more, and is not the place before's."""
    for n in range(len(found)):
        row, column, logit = found[n, 0], found[n, 1], found[n, 2]
        away = math.hypot(column * STRIDE + MIDDLE - places[0, 0], row * STRIDE + MIDDLE - places[0, 1])
        appeal = share * math.exp(-0.5 * (away / search) ** 2) / (1 + math.exp(-logit))
        if appeal > max(places[slot, 3], LEAST_APPEAL):
            u, v = _centroid(maps, channel, int(row), int(column))
            if slot == 1 or math.hypot(u - places[slot - 1, 0], v - places[slot - 1, 1]) > STRIDE:
                places[slot, 0], places[slot, 1], places[slot, 3] = u, v, appeal


@numba.njit(cache=True, nogil=True)
def _centroid(maps: np.ndarray, channel: int, row: int, column: int) -> tuple[float, float]:
    mass = x = y = 0.0
    for r in range(max(row - 1, 0), min(row + 2, maps.shape[0])):
        for c in range(max(column - 1, 0), min(column + 2, maps.shape[1])):
            weight = (1 + math.exp(-maps[r, c, channel])) ** -3
            mass, x, y = mass + weight, x + weight * c, y + weight * r
    return x / mass * STRIDE + MIDDLE, y / mass * STRIDE + MIDDLE
