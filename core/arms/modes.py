"""Head, torso and shoulders by mean shift on their maps (equation 1)."""

from typing import NamedTuple

import numba
import numpy as np

from clavicle.core import skeleton as s
from clavicle.core.vectors import behind, dot, get, minus, put, step

# The parts whose modes are found, in metres: the radius of the region R, and from the surface to the centre.
MODE_PARTS = np.array([s.PARTS.index(name) for name in ("head", "torso", "left_shoulder", "right_shoulder")])
HEAD, TORSO, LEFT_SHOULDER, RIGHT_SHOULDER = range(MODES := len(MODE_PARTS))
WINDOW, THICKNESS = np.array([0.2, 0.4, 0.15, 0.15]), np.array([0.075, 0.1, 0.05, 0.05])
ITERATIONS = 4
FAINT = 0.1  # a lower probability is ignored


class Modes(NamedTuple):
    shift: np.ndarray  # (MODES, 3) metres from where step 2 puts the part
    response: np.ndarray  # (MODES,) the probability within the window


@numba.njit(cache=True, nogil=True)
def find_modes(points: np.ndarray, maps: np.ndarray, joints: np.ndarray) -> Modes:
    """Climb each of one person's maps, from where step 2 puts the part.

    Parameters
    ----------
    points : (K, 3) float32
    maps : (K, 8) float32
    joints : (J, 3)
    """
    modes, inside = Modes(np.empty((MODES, 3)), np.empty(MODES)), np.empty((len(points), 4))
    torso = (0.0, 0.0, 0.0)
    for joint in s.TORSO_CORNERS:
        torso = step(torso, get(joints, joint), 0.25)
    starts = get(joints, s.HEAD), torso, get(joints, s.LEFT_SHOULDER), get(joints, s.RIGHT_SHOULDER)
    for part in range(MODES):
        count = 0
        for i in range(len(points)):
            if maps[i, MODE_PARTS[part]] > FAINT:
                put(inside, count, behind(get(points, i), THICKNESS[part]))
                inside[count, 3] = maps[i, MODE_PARTS[part]]
                count += 1
        start = centre = starts[part]
        response, sharpness = 0.0, 1 / (WINDOW[part] * WINDOW[part])
        for _ in range(ITERATIONS):
            pull, response = (0.0, 0.0, 0.0), 0.0
            for i in range(count):
                offset = minus(get(inside, i), centre)
                weight = inside[i, 3] * max(0.0, 1 - dot(offset, offset) * sharpness)
                pull, response = step(pull, offset, weight), response + weight
            centre = step(centre, pull, 1 / (response + 1))  # a few stray pixels move it little
        put(modes.shift, part, minus(centre, start))
        modes.response[part] = response
    return modes
