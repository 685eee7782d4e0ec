"""Timestamps: making them rise, and pairing two streams by them."""

from collections.abc import Collection

import numpy as np

USUAL_FPS = 30.0


def usual_step(stamps: np.ndarray) -> float:
    """The median time between frames, in seconds."""
    steps = np.diff(stamps)
    steps = steps[steps > 0]
    return float(np.median(steps)) if len(steps) else 1 / USUAL_FPS


def steadied(stamps: np.ndarray) -> np.ndarray:
    """Timestamps (N,) in seconds that always rise. Sound ones come back unchanged.

    A lone stamp out of order goes between its neighbours; where the clock stands still or starts again,
    the frames go on at the usual rate.
    """
    stamps = stamps.astype(np.float64)
    before, middle, after = stamps[:-2], stamps[1:-1], stamps[2:]
    lone = (before < after) & ((middle < before) | (middle > after))
    middle[lone] = (before[lone] + after[lone]) / 2
    steps = np.diff(stamps)
    stamps[1:] += np.cumsum(np.where(steps > 0, 0, usual_step(stamps) - steps))
    return stamps


def partners(depth: np.ndarray, color: np.ndarray) -> np.ndarray:
    """For each depth stamp, the index of the nearest colour stamp; -1 if that is over two frames away."""
    if not len(color):
        return np.full(len(depth), -1)
    nearest = np.searchsorted((color[:-1] + color[1:]) / 2, depth)
    reach = 2 * max(usual_step(depth), usual_step(color))
    return np.where(np.abs(color[nearest] - depth) <= reach, nearest, -1)


def with_lost(stamps: np.ndarray, breaks: Collection[int]) -> tuple[np.ndarray, np.ndarray]:
    """Steadied stamps with a place for each frame that damage swallowed, judging by the time it took.

    `breaks` are the indices that directly follow damage. Also returns each place's old index, or -1.
    """
    stamps = steadied(stamps)
    after = np.array([index for index in set(breaks) if 0 < index < len(stamps)], int)
    lost = np.zeros(len(stamps), int)
    frames = np.round((stamps[after] - stamps[after - 1]) / usual_step(stamps)) - 1
    lost[after] = np.clip(frames, 0, (len(stamps) + 100) // max(len(after), 1))
    places = np.arange(len(stamps)) + np.cumsum(lost)
    origins = np.full(places[-1] + 1, -1)
    origins[places] = np.arange(len(stamps))
    return np.interp(np.arange(len(origins)), places, stamps), origins
