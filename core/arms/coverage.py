"""The coverage correction: move an arm's joints until its two templates cover the arm's pixels."""

import numba
import numpy as np

from clavicle.core.arms.ransac import ARM_THICKNESS, FOREARM, UPPER_ARM
from clavicle.core.vectors import behind, dot, get, minus, norm, put, step, unit

ITERATIONS = 4
FAINT = 0.1
TUBE = 0.1  # metres from a bone at which a pixel stops pulling it
SPAN = ((0.1, 1.1), (-0.1, 1.7))  # the stretch of each bone that pixels pull, in bone lengths
HAND = 1.15  # beyond this a pixel counts less, since the hand may be bent
HAND_WEIGHT = 0.3
# The errors expected of a pixel and of a bone's length, in metres.
PIXEL_ERROR, LENGTH_ERROR = 0.05, 0.025


@numba.njit(cache=True, nogil=True, error_model="numpy")
def cover(
    points: np.ndarray,
    maps: np.ndarray,
    side: int,
    arm: np.ndarray,
    prior: np.ndarray,
    error: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Refit `arm` (3, 3) in place, by reweighted least squares.

    Pixels pull each bone sideways. Where it lies along its own axis is left to the other bone, to the
    expected `lengths` (2,), and to the `prior` arm, which holds a joint less the further it has gone.
    """
    pixels, counts = np.empty((2, len(points), 4)), np.zeros(2, np.int64)
    for bone in range(2):
        own = (UPPER_ARM, FOREARM)[bone] + side
        for i in range(len(points)):
            if maps[i, own] > FAINT:
                put(pixels[bone], counts[bone], behind(get(points, i), ARM_THICKNESS))
                pixels[bone, counts[bone], 3] = maps[i, own] / (PIXEL_ERROR * PIXEL_ERROR)
                counts[bone] += 1

    matrix, pulled = np.empty((9, 9)), np.empty(9)  # the normal equations for the three joints' moves
    for _ in range(ITERATIONS):
        matrix.fill(0.0)
        for joint in range(3):
            away = minus(get(prior, joint), get(arm, joint))
            hold = 3 / (error[joint] * error[joint] + dot(away, away))
            for axis in range(3):
                matrix[3 * joint + axis, 3 * joint + axis] = hold
                pulled[3 * joint + axis] = hold * away[axis]
        for bone in range(2):
            start, cloud = get(arm, bone), pixels[bone]
            line = minus(get(arm, bone + 1), start)
            direction, length = unit(line), norm(line)
            mass = first = second = 0.0  # moments of the pixels' positions along the bone
            pull = twist = (0.0, 0.0, 0.0)
            for i in range(counts[bone]):
                offset = minus(get(cloud, i), start)
                t = dot(offset, direction) / length
                aside = step(offset, line, -t)
                closeness = 1 - dot(aside, aside) / (TUBE * TUBE)
                if closeness > 0 and SPAN[bone][0] < t < SPAN[bone][1]:
                    weight = cloud[i, 3] * closeness * (HAND_WEIGHT if t > HAND else 1.0)
                    mass, first, second = mass + weight, first + weight * t, second + weight * t * t
                    pull, twist = step(pull, aside, weight), step(twist, aside, weight * t)
            sideways = (mass - 2 * first + second, first - second, second)
            pulls = (minus(pull, twist), twist)
            stiffness = 1 / (LENGTH_ERROR * LENGTH_ERROR)
            for a in range(6):
                end, axis = a // 3, a % 3
                lengthwise = (2 * end - 1) * direction[axis] * stiffness
                pulled[3 * bone + a] += pulls[end][axis] + lengthwise * (lengths[bone] - length)
                for b in range(6):
                    across = (axis == b % 3) - direction[axis] * direction[b % 3]
                    matrix[3 * bone + a, 3 * bone + b] += sideways[end + b // 3] * across
                    matrix[3 * bone + a, 3 * bone + b] += lengthwise * (2 * (b // 3) - 1) * direction[b % 3]
        moves = np.linalg.solve(matrix, pulled)
        for a in range(9):
            arm[a // 3, a % 3] += moves[a]
