"""Head, torso and shoulders by mean shift on their maps (equation 1)."""

import numba
import numpy as np

from clavicle.core import skeleton as s
from clavicle.core.arms.vectors import behind, dot, get, minus, put, step

# In the order of the first four maps: head, torso, left and right shoulder. Metres.
WINDOW = np.array([0.2, 0.4, 0.15, 0.15])  # the radius of the region R
THICKNESS = np.array([0.075, 0.1, 0.05, 0.05])  # from the surface to the centre
MODES = len(WINDOW)
TORSO = s.PARTS.index("torso")
ITERATIONS = 4
FAINT = 0.1  # a lower probability is ignored


@numba.njit(cache=True, nogil=True)
def find_modes(points: np.ndarray, maps: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """Climb each of one person's maps, from where step 2 puts the part.

    Parameters
    ----------
    points : (K, 3) float32
    maps : (K, 8) float32
    joints : (14, 3)

    Returns
    -------
    (4, 7) float64
        Each part's centre, its response (the probability within the window), and its shift from the start.
    """
    modes, inside = np.empty((MODES, 7)), np.empty((len(points), 4))
    torso = (0.0, 0.0, 0.0)
    for joint in range(s.LEFT_SHOULDER, s.RIGHT_HIP + 1):
        torso = step(torso, get(joints, joint), 0.25)
    for part in range(MODES):
        count = 0
        for i in range(len(points)):
            if maps[i, part] > FAINT:
                put(inside, count, behind(get(points, i), THICKNESS[part]))
                inside[count, 3] = maps[i, part]
                count += 1
        # The head's and the shoulders' maps have the same index as their joints.
        start = centre = torso if part == TORSO else get(joints, part)
        response, sharpness = 0.0, 1 / (WINDOW[part] * WINDOW[part])
        for _ in range(ITERATIONS):
            pull, response = (0.0, 0.0, 0.0), 0.0
            for i in range(count):
                offset = minus(get(inside, i), centre)
                weight = inside[i, 3] * max(0.0, 1 - dot(offset, offset) * sharpness)
                pull, response = step(pull, offset, weight), response + weight
            centre = step(centre, pull, 1 / (response + 1))  # a few stray pixels move it little
        put(modes, part, centre)
        modes[part, 3] = response
        modes[part, 4], modes[part, 5], modes[part, 6] = minus(centre, start)
    return modes
