"""What the crop network sees in each proposal's crop: two more candidates a joint, and more for the judge."""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.camera import Camera
from clavicle.core.detection.candidates import DEPTH, PRIOR
from clavicle.core.detection.crops import PITCH, STRIDE, CropPoses
from clavicle.core.detection.heatmaps import cell_centre
from clavicle.core.detection.layout import ANCHORS, UNIT
from clavicle.core.detection.tokens import flattened
from clavicle.core.skeleton import MIRRORED, J

CROP_CANDIDATES = 2
# Where each group of J output channels starts: logits over the cells, and offsets from each cell to the
# joint.
HEATMAPS, ACROSS, DOWN, DEEPER = range(0, 4 * J, J)
FAINTEST = -8.0  # the least log probability of a cell that is heeded
NEAREST = 0.2  # metres
CROP_TOKEN = np.dtype([("heatmap", "f4"), ("twin_heatmap", "f4"), ("offset", "f4", 3), ("outside", "f4")])
CROP_CONTEXT = np.dtype([("person", "f4"), ("anchor", "f4", len(ANCHORS)), ("down", "f4", 3)])
OFFSET_GAIN, LONGEST_OFFSET, PERSON_GAIN = 10, 0.3, 0.4  # gains bring a field to about unit size


class CropOutput(NamedTuple):
    features: np.ndarray  # (K, h, w, F) float32: the last hidden layer
    outputs: np.ndarray  # (K, h, w, 4 J) float32
    person: np.ndarray  # (K,) logit
    appearance: np.ndarray  # (K, A) the features from which that comes


def look_again(
    output: CropOutput, poses: CropPoses, camera: Camera, candidates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The trunk's candidates (K, J, C, 4) in a camera's pixels, and then the crop's; and a token for each."""
    count = len(candidates)
    peaks, log_totals = _peaks(output.outputs)
    xyz = poses.to_camera(peaks[..., :PRIOR].reshape(count, -1, 3)).reshape(count, J, -1, 3)
    xyz[..., 2] = xyz[..., 2].clip(min=NEAREST)
    peaks[..., :DEPTH], peaks[..., DEPTH] = camera.project(xyz), xyz[..., 2]
    candidates = np.concatenate([candidates, peaks], axis=2)

    xyz = camera.back_project(candidates[..., :DEPTH], candidates[..., DEPTH])
    points = poses.to_crop(xyz.reshape(count, -1, 3)).reshape(xyz.shape)
    tokens = np.zeros(candidates.shape[:3], CROP_TOKEN)
    features = _fill_tokens(output.features, output.outputs, log_totals, points, poses.axes, tokens)
    return candidates, flattened(features, tokens)


def crop_context(output: CropOutput, poses: CropPoses, anchor: np.ndarray) -> np.ndarray:
    """(K, CROP_CONTEXT) float32."""
    context = np.zeros(len(anchor), CROP_CONTEXT)
    context["person"], context["down"] = PERSON_GAIN * output.person, poses.axes[:, 1]
    context["anchor"][np.arange(len(anchor)), anchor] = 1
    return context[:, None].view(np.float32)


@numba.njit(cache=True, nogil=True)
def _peaks(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each heatmap's modes (K, J, CROP_CANDIDATES, 4) in crop coordinates, and its log normaliser (K, J).

    A mode takes the cells round the likeliest one left. With none left, it repeats the one before.
    """
    count, rows, columns, _ = outputs.shape
    peaks, log_totals = np.zeros((count, J, CROP_CANDIDATES, 4)), np.empty((count, J))
    weights = np.empty((rows, columns))
    for k in range(count):
        for j in range(J):
            highest, total = -np.inf, 0.0
            for r in range(rows):
                for c in range(columns):
                    highest = max(highest, outputs[k, r, c, HEATMAPS + j])
            for r in range(rows):
                for c in range(columns):
                    below = outputs[k, r, c, HEATMAPS + j] - highest
                    weights[r, c] = math.exp(below) if below > FAINTEST else 0.0
                    total += weights[r, c]
            log_totals[k, j] = highest + math.log(total)
            for slot in range(CROP_CANDIDATES):
                peak = peaks[k, j, slot]
                mass = _take_mode(outputs[k], j, weights, peak)
                for axis in range(3):
                    peak[axis] = peak[axis] / mass if mass else peaks[k, j, slot - 1, axis]
                peak[PRIOR] = mass / total
    return peaks, log_totals


@register_jitable
def _take_mode(outputs: np.ndarray, j: int, weights: np.ndarray, sums: np.ndarray) -> float:
    """Add up the votes of the cells round the heaviest, and clear their weights.

    Returns what they weighed.
    """
    row = column = 0
    for r in range(weights.shape[0]):
        for c in range(weights.shape[1]):
            if weights[r, c] > weights[row, column]:
                row, column = r, c
    mass = 0.0
    for r in range(max(row - 1, 0), min(row + 2, weights.shape[0])):
        for c in range(max(column - 1, 0), min(column + 2, weights.shape[1])):
            for axis, vote in enumerate(_vote(outputs, r, c, j)):
                sums[axis] += weights[r, c] * vote
            mass, weights[r, c] = mass + weights[r, c], 0.0
    return mass


@register_jitable
def _vote(outputs: np.ndarray, r: int, c: int, j: int) -> tuple[float, float, float]:
    """Where a cell puts a joint, in crop coordinates."""
    across, down = c + outputs[r, c, ACROSS + j], r + outputs[r, c, DOWN + j]
    return cell_centre(across, STRIDE), cell_centre(down, STRIDE), UNIT * outputs[r, c, DEEPER + j]


@numba.njit(cache=True, nogil=True)
def _fill_tokens(
    features: np.ndarray,
    outputs: np.ndarray,
    log_totals: np.ndarray,
    points: np.ndarray,
    axes: np.ndarray,
    tokens: np.ndarray,
) -> np.ndarray:
    """For candidates at `points` (K, J, C, 3) in crop coordinates.

    Returns the features (K, J, C, F) there.
    """
    sampled = np.zeros((*tokens.shape, features.shape[3]), np.float32)
    rows, columns = outputs.shape[1:3]
    for k, j, slot in np.ndindex(tokens.shape):
        token: Any = tokens[k, j, slot]
        point, own = points[k, j, slot], sampled[k, j, slot]
        free_x, free_y = (point[0] + 0.5) / STRIDE - 0.5, (point[1] + 0.5) / STRIDE - 0.5
        x, y = min(max(free_x, 0.0), columns - 1.0), min(max(free_y, 0.0), rows - 1.0)
        token.outside = min(math.hypot(free_x - x, free_y - y), 2.0)
        for r in range(int(y), min(int(y) + 2, rows)):
            for c in range(int(x), min(int(x) + 2, columns)):
                weight = np.float32((1 - abs(y - r)) * (1 - abs(x - c)))
                token.heatmap += weight * _heat(outputs[k, r, c], log_totals[k], j)
                token.twin_heatmap += weight * _heat(outputs[k, r, c], log_totals[k], MIRRORED[j])
                for along, vote in enumerate(_vote(outputs[k], r, c, j)):
                    metres = (vote - point[along]) * (1.0 if along == DEPTH else PITCH)
                    pull = weight * OFFSET_GAIN * min(max(metres, -LONGEST_OFFSET), LONGEST_OFFSET)
                    for axis in range(3):  # in the camera's axes
                        token.offset[axis] += pull * axes[k, along, axis]
                for i in range(len(own)):
                    own[i] += weight * features[k, r, c, i]
    return sampled


@register_jitable
def _heat(cell: np.ndarray, log_totals: np.ndarray, j: int) -> float:
    """A cell's log probability, from −2 for the faintest to 2 for certainty."""
    return 2 - 4 * max(cell[HEATMAPS + j] - log_totals[j], FAINTEST) / FAINTEST
