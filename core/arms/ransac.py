"""Arms by RANSAC on the probability maps (equations 2 and 3), in 3D.

An arm is a (3, 3) array of shoulder, elbow and wrist. A side is 0 for left and 1 for right.
"""

import math

import numba
import numpy as np

from clavicle.core.skeleton import PARTS
from clavicle.core.vectors import behind, dot, get, minus, norm, put, step, unit

HYPOTHESES = 1000
DRAWS = np.random.default_rng(0).random((HYPOTHESES, 2))  # fixed, so that a frame always gives one answer
KEEP_ELBOW = 8  # one hypothesis in so many starts at step 2's elbow, which may be hidden
LIKELY = 0.3  # the probability from which a pixel counts as a bone's

SHOULDER, ELBOW, WRIST = range(3)
UPPER_ARM, FOREARM = PARTS.index("left_upper_arm"), PARTS.index("left_forearm")
ARM_THICKNESS = 0.04  # metres from an arm's surface to its axis
COMPLEMENTARY = 0.15  # λ

# A template is a Gaussian field. Its standard deviations, and its centre:
TEMPLATE_WIDTH = 0.035  # across the bone, in metres
UPPER_ARM_CENTRE, UPPER_ARM_LENGTH = 0.6, 0.4  # along it, in bone lengths
FOREARM_CENTRE, FOREARM_LENGTH = 0.75, 0.7  # with the hand
REGION = 4.0  # a template's region R, in squared standard deviations

SCORED_PIXELS = 64  # a bone's pixels are thinned to this many for scoring
# A scored pixel: its point, its map, and λ × (1 − the maps of all but the forearms).
X, Y, Z, OWN, EITHER = range(5)

TRUST = 1.5  # the weight of step 2's estimate, in pixels of probability 1
LENGTH_TOLERANCE = 0.035  # metres


@numba.njit(cache=True, nogil=True)
def propose(
    points: np.ndarray,
    maps: np.ndarray,
    side: int,
    arm: np.ndarray,
    forearm_length: float,
    complementary: float,
    pixels: np.ndarray,
    hypotheses: np.ndarray,
) -> None:
    """Fill in one arm's `pixels` (2, 5, SCORED_PIXELS), zero on entry, and `hypotheses` (HYPOTHESES, 3, 3).

    The first hypothesis is `arm` itself. In the others two likely forearm pixels give the elbow and the
    direction of the hand.
    """
    chosen, likely = np.empty(len(points), np.int64), np.empty((len(points) + 1, 3))
    candidates = 0
    for bone in range(2):
        own, count = (UPPER_ARM, FOREARM)[bone] + side, 0
        for i in range(len(points)):
            chosen[count] = i
            count += (maps[i, FOREARM] + maps[i, FOREARM + 1] if bone else maps[i, own]) > LIKELY
            if bone and maps[i, own] > LIKELY:
                put(likely, candidates, behind(get(points, i), ARM_THICKNESS))
                candidates += 1
        kept = min(count, SCORED_PIXELS)
        for w in range(kept):
            i, stands_for = chosen[w * count // kept], count / kept
            point = behind(get(points, i), ARM_THICKNESS)
            pixels[bone, X, w], pixels[bone, Y, w], pixels[bone, Z, w] = point
            pixels[bone, OWN, w] = stands_for * maps[i, own]
            either = maps[i, FOREARM] + maps[i, FOREARM + 1]
            pixels[bone, EITHER, w] = stands_for * bone * complementary * either

    for h in range(HYPOTHESES):
        elbow, wrist = get(arm, ELBOW), get(arm, WRIST)
        if h and candidates > 1:
            first = int(DRAWS[h, 0] * candidates)
            second = (first + 1 + int(DRAWS[h, 1] * (candidates - 1))) % candidates
            if h % KEEP_ELBOW:
                elbow = get(likely, first)
            wrist = step(elbow, unit(minus(get(likely, second), elbow)), forearm_length)
        hypotheses[h, 0, 0], hypotheses[h, 0, 1], hypotheses[h, 0, 2] = get(arm, SHOULDER)
        hypotheses[h, 1, 0], hypotheses[h, 1, 1], hypotheses[h, 1, 2] = elbow
        hypotheses[h, 2, 0], hypotheses[h, 2, 1], hypotheses[h, 2, 2] = wrist


def score(pixels: np.ndarray, hypotheses: np.ndarray, arm: int, h: int) -> np.float32:
    """Equation 3 for one hypothesis. Compiled for both the CPU and the GPU.

    (1 − q/8)⁴ stands for exp(−q/2): it is close, vectorises, and is zero outside an ellipsoid.
    """
    total, one = np.float32(0), np.float32(1)
    across = np.float32(1 / TEMPLATE_WIDTH**2)
    for bone in range(2):
        ax, ay, az = hypotheses[arm, h, bone, 0], hypotheses[arm, h, bone, 1], hypotheses[arm, h, bone, 2]
        dx = hypotheses[arm, h, bone + 1, 0] - ax
        dy = hypotheses[arm, h, bone + 1, 1] - ay
        dz = hypotheses[arm, h, bone + 1, 2] - az
        centre = np.float32(FOREARM_CENTRE if bone else UPPER_ARM_CENTRE)
        length = np.float32(FOREARM_LENGTH if bone else UPPER_ARM_LENGTH)
        ax, ay, az = ax + centre * dx, ay + centre * dy, az + centre * dz
        inverse = one / (dx * dx + dy * dy + dz * dz + np.float32(1e-4))
        stretch = (inverse / (length * length) - across) * inverse
        for w in range(SCORED_PIXELS):
            x = pixels[arm, bone, X, w] - ax
            y = pixels[arm, bone, Y, w] - ay
            z = pixels[arm, bone, Z, w] - az
            along = x * dx + y * dy + z * dz
            q = (x * x + y * y + z * z) * across + along * along * stretch
            field = max(one - q * np.float32(0.125), np.float32(0))
            field *= field
            total += field * field * pixels[arm, bone, OWN, w]
            total += np.float32(q < np.float32(REGION)) * pixels[arm, bone, EITHER, w]
    return total


_score = numba.njit(inline="always")(score)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def score_all(pixels: np.ndarray, hypotheses: np.ndarray) -> np.ndarray:
    """The scores (A, HYPOTHESES) of all arms' hypotheses."""
    arms, each = hypotheses.shape[:2]
    scores = np.empty((arms, each), np.float32)
    for arm in range(arms):
        for h in range(each):
            scores[arm, h] = _score(pixels, hypotheses, arm, h)
    return scores


@numba.njit(cache=True, nogil=True)
def choose(scores: np.ndarray, hypotheses: np.ndarray, error: np.ndarray, upper_arm_length: float) -> int:
    """The best of one arm's hypotheses, once charged for straying from step 2 and from its length."""
    best, winner = -np.inf, 0
    for h in range(len(scores)):
        if scores[h] > best:
            arm = hypotheses[h]
            stretch = (norm(minus(get(arm, ELBOW), get(arm, SHOULDER))) - upper_arm_length) / LENGTH_TOLERANCE
            penalty = 1 + stretch * stretch
            for joint in range(ELBOW, WRIST + 1):
                moved = minus(get(arm, joint), get(hypotheses[0], joint))
                penalty *= 1 + dot(moved, moved) / (error[joint] * error[joint])
            total = scores[h] - TRUST * math.log(penalty)
            if total > best:
                best, winner = total, h
    return winner
