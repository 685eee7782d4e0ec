"""Gives each pixel to one person, and samples each person at a fixed metric pitch."""

import math
from dataclasses import dataclass

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core import skeleton as s
from clavicle.core.frame import Frame
from clavicle.core.people import Poses

PITCH = 0.02  # metres between samples
SIDE = 128  # a patch is SIDE × SIDE cells, centred on its person
CELLS = SIDE * SIDE
BACKGROUND = 127  # a cell that is not the person's; the others hold centimetres behind their centre
DEEPEST = 100  # centimetres

# A body as capsules: part, two joints, where on the line between them it starts and ends, and radius.
CAPSULES = np.array(
    [
        (s.PARTS.index("head"), s.NECK, s.HEAD, 0.8, 1.1, 0.09),
        (s.PARTS.index("torso"), s.LEFT_SHOULDER, s.RIGHT_SHOULDER, 0.4, 0.6, 0.09),
        (s.PARTS.index("torso"), s.NECK, s.LEFT_HIP, 0.3, 0.9, 0.13),
        (s.PARTS.index("torso"), s.NECK, s.RIGHT_HIP, 0.3, 0.9, 0.13),
        (s.PARTS.index("left_shoulder"), s.NECK, s.LEFT_SHOULDER, 0.8, 1.0, 0.07),
        (s.PARTS.index("right_shoulder"), s.NECK, s.RIGHT_SHOULDER, 0.8, 1.0, 0.07),
        (s.PARTS.index("left_upper_arm"), s.LEFT_SHOULDER, s.LEFT_ELBOW, 0.3, 0.95, 0.05),
        (s.PARTS.index("right_upper_arm"), s.RIGHT_SHOULDER, s.RIGHT_ELBOW, 0.3, 0.95, 0.05),
        (s.PARTS.index("left_forearm"), s.LEFT_ELBOW, s.LEFT_WRIST, 0.05, 1.5, 0.045),
        (s.PARTS.index("right_forearm"), s.RIGHT_ELBOW, s.RIGHT_WRIST, 0.05, 1.5, 0.045),
        (s.LOWER_BODY, s.LEFT_HIP, s.LEFT_KNEE, 0.1, 1.0, 0.09),
        (s.LOWER_BODY, s.RIGHT_HIP, s.RIGHT_KNEE, 0.1, 1.0, 0.09),
        (s.LOWER_BODY, s.LEFT_KNEE, s.LEFT_ANKLE, 0.0, 1.1, 0.06),
        (s.LOWER_BODY, s.RIGHT_KNEE, s.RIGHT_ANKLE, 0.0, 1.1, 0.06),
    ]
)
PART, FROM, TO = CAPSULES[:, :3].T.astype(np.int64, order="C")
START, END, RADIUS = CAPSULES[:, 3:].T.copy()
CLASSES = s.LOWER_BODY + 1

REACH_IN_MASK, REACH_UNMASKED = 0.3, 0.18  # metres outside the capsules that a person's pixel may lie
MASK_LOGIT = -1.0  # lenient, because a coarse mask thins the arms
NO_MASK = np.zeros((1, 1), np.float32)
NEAREST = 0.2  # metres; no depth camera reads closer

# A sample's context says where it lies among step 2's bones. Its columns, in centimetres:
GAPS = 1  # to each part's capsules (column 0 is zero)
LEADS = GAPS + CLASSES  # each gap, less the smallest of the other parts' gaps
ALONG = LEADS + CLASSES  # along each of GUIDES
GUIDES = np.array([2, 3, 6, 7, 8, 9])  # the capsules of the flanks and arms
SPREADS = ALONG + len(GUIDES)  # of the elbows and wrists
CONTEXT = SPREADS + 4


@dataclass(frozen=True, eq=False)
class Samples:
    """The pixels that belong to someone, in the order of their owners.

    Attributes
    ----------
    patches : (N, CELLS) int8
        Each person alone, as a flattened depth picture with PITCH between cells.
    place : (K, 2) int32
        The owner, and the cell of their patch.
    context : (K, CONTEXT) int8
    pixel : (K, 3) int32
        u, v, and the side in pixels of the square that the sample stands for.
    xyz : (K, 3) float32
    """

    patches: np.ndarray
    place: np.ndarray
    context: np.ndarray
    pixel: np.ndarray
    xyz: np.ndarray


def sample_people(frame: Frame, poses: Poses, mask: np.ndarray | None) -> Samples:
    """Sample the pixels that lie within reach of a person's bones, and nearer to them than to another's.

    Parameters
    ----------
    mask : (h, w) float32 or None
        The logit that a pixel shows some person, over the frame's extent at any resolution.
    """
    camera, reach = frame.camera, REACH_UNMASKED if mask is None else REACH_IN_MASK
    lens = (float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy))
    depth = np.require(frame.depth, requirements=["C", "W"])
    logits = NO_MASK if mask is None else np.require(mask, np.float32, ["C", "W"])
    capsules, bounds = _capsules(np.ascontiguousarray(poses.xyz, np.float64))
    spread = np.ascontiguousarray(poses.spread, np.float64)

    room = len(poses) * CELLS
    patches = np.full((len(poses), CELLS), BACKGROUND, np.int8)
    place, context = np.empty((room, 2), np.int32), np.empty((room, CONTEXT), np.int8)
    pixel, xyz = np.empty((room, 3), np.int32), np.empty((room, 3), np.float32)
    count = 0
    for person in range(len(poses)):
        found = _scan(depth, float(frame.depth_scale), lens, logits, bounds[person], reach)
        count = _claim(
            person, capsules, bounds, spread, reach, *found, count, patches, place, context, pixel, xyz
        )
    return Samples(patches, place[:count], context[:count], pixel[:count], xyz[:count])


@numba.njit(cache=True, nogil=True)
def _capsules(joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each capsule's two ends (N, C, 2, 3), and the low and high corners (N, 2, 3) of a box round them."""
    capsules = np.empty((len(joints), len(PART), 2, 3), np.float32)
    bounds = np.empty((len(joints), 2, 3))
    for person in range(len(joints)):
        for axis in range(3):
            low, high = np.inf, -np.inf
            for c in range(len(PART)):
                a, b = joints[person, FROM[c], axis], joints[person, TO[c], axis]
                for end, share in enumerate((START[c], END[c])):
                    at = capsules[person, c, end, axis] = a + share * (b - a)
                    if not math.isnan(at):
                        low, high = min(low, at - RADIUS[c]), max(high, at + RADIUS[c])
            bounds[person, 0, axis], bounds[person, 1, axis] = low, high
    return capsules, bounds


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _scan(
    depth: np.ndarray,
    depth_scale: float,
    lens: tuple[float, float, float, float],
    mask: np.ndarray,
    bounds: np.ndarray,
    reach: float,
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """The cells of one patch that are in the mask and within reach of the person's box.

    Returns their points (3, CELLS); their cell, u and v (CELLS, 3); their number; and the step in pixels.
    """
    fx, fy, cx, cy = lens
    height, width = depth.shape
    points, cells = np.empty((3, CELLS), np.float32), np.empty((CELLS, 3), np.int32)
    left, top, near = bounds[0, 0] - reach, bounds[0, 1] - reach, bounds[0, 2] - reach
    right, bottom, far = bounds[1, 0] + reach, bounds[1, 1] + reach, bounds[1, 2] + reach
    middle = (near + far) / 2
    if not middle > NEAREST:
        return points, cells, 0, 1
    near = max(near, NEAREST)
    centre_u, centre_v = cx + fx * (left + right) / 2 / middle, cy + fy * (top + bottom) / 2 / middle
    step_u, step_v = fx * PITCH / middle, fy * PITCH / middle
    first_u = max(0.0, cx + fx * min(left / near, left / far))
    last_u = min(width - 1.0, cx + fx * max(right / near, right / far))
    first_v = max(0.0, cy + fy * min(top / near, top / far))
    last_v = min(height - 1.0, cy + fy * max(bottom / near, bottom / far))
    half = SIDE // 2
    first_column = max(1, math.ceil((first_u - centre_u) / step_u) + half)
    last_column = min(SIDE - 2, math.floor((last_u - centre_u) / step_u) + half)
    first_row = max(1, math.ceil((first_v - centre_v) / step_v) + half)
    last_row = min(SIDE - 2, math.floor((last_v - centre_v) / step_v) + half)

    mask_u, mask_v = mask.shape[1] / width, mask.shape[0] / height
    count = 0
    for row in range(first_row, last_row + 1):
        v = int(centre_v + (row - half) * step_v + 0.5)
        logits, depths, down = mask[int((v + 0.5) * mask_v)], depth[v], (v - cy) / fy
        for column in range(first_column, last_column + 1):
            u = int(centre_u + (column - half) * step_u + 0.5)
            if logits[int((u + 0.5) * mask_u)] < MASK_LOGIT:
                continue
            z = depths[u] * depth_scale
            x, y = (u - cx) / fx * z, down * z
            if near < z < far and left < x < right and top < y < bottom:
                points[0, count], points[1, count], points[2, count] = x, y, z
                cells[count, 0], cells[count, 1], cells[count, 2] = row * SIDE + column, u, v
                count += 1
    return points, cells, count, math.ceil(max(step_u, step_v))


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _close_gaps(
    points: np.ndarray, ends: np.ndarray, radius: float, gaps: np.ndarray, along: np.ndarray
) -> None:
    """Lower each point's gap to its distance outside a finite capsule, and note how far along it lies."""
    ax, ay, az = ends[0, 0], ends[0, 1], ends[0, 2]
    dx, dy, dz = ends[1, 0] - ax, ends[1, 1] - ay, ends[1, 2] - az
    length = np.float32(math.sqrt(dx * dx + dy * dy + dz * dz) + 1e-6)
    dx, dy, dz = dx / length, dy / length, dz / length
    for i in range(len(gaps)):
        x, y, z = points[0, i] - ax, points[1, i] - ay, points[2, i] - az
        along[i] = x * dx + y * dy + z * dz
        t = min(max(along[i], np.float32(0)), length)
        x, y, z = x - t * dx, y - t * dy, z - t * dz
        gaps[i] = min(gaps[i], math.sqrt(x * x + y * y + z * z) - np.float32(radius))


@register_jitable
def _centimetres(metres: np.float32) -> np.int8:
    return np.int8(min(max(metres * np.float32(100), np.float32(-DEEPEST)), np.float32(DEEPEST)))


@numba.njit(cache=True, nogil=True)
def _claim(
    person: int,
    capsules: np.ndarray,
    bounds: np.ndarray,
    spread: np.ndarray,
    reach: float,
    points: np.ndarray,
    cells: np.ndarray,
    found: int,
    step: int,
    count: int,
    patches: np.ndarray,
    place: np.ndarray,
    context: np.ndarray,
    pixel: np.ndarray,
    xyz: np.ndarray,
) -> int:
    """Append the scanned cells that are this person's to the samples, and return the new count."""
    gaps, along = np.empty((CLASSES + 1, found), np.float32), np.empty((len(PART) + 1, found), np.float32)
    gaps.fill(1.0)
    along.fill(0.0)
    for other in range(len(capsules)):
        touching = True
        for axis in range(3):
            touching &= bounds[other, 0, axis] < bounds[person, 1, axis] + 2 * reach
            touching &= bounds[person, 0, axis] < bounds[other, 1, axis] + 2 * reach
        for c in range(len(PART) if touching else 0):
            if not math.isnan(capsules[other, c, 0, 2]):
                part, row = (PART[c], c) if other == person else (-1, -1)  # the last rows are for rivals
                _close_gaps(points, capsules[other, c], RADIUS[c], gaps[part], along[row])

    middle = np.float32((bounds[person, 0, 2] + bounds[person, 1, 2]) / 2)
    for i in range(found):
        best = second = np.float32(1.0)
        for part in range(CLASSES):
            second, best = min(second, max(best, gaps[part, i])), min(best, gaps[part, i])
        if best > reach or best >= gaps[CLASSES, i]:
            continue
        patches[person, cells[i, 0]] = _centimetres(points[2, i] - middle)
        place[count, 0], place[count, 1] = person, cells[i, 0]
        pixel[count, 0], pixel[count, 1], pixel[count, 2] = cells[i, 1], cells[i, 2], step
        xyz[count, 0], xyz[count, 1], xyz[count, 2] = points[0, i], points[1, i], points[2, i]
        context[count, 0] = 0
        for part in range(CLASSES):
            gap = gaps[part, i]
            context[count, GAPS + part] = _centimetres(gap)
            context[count, LEADS + part] = _centimetres(gap - (second if gap == best else best))
        for g in range(len(GUIDES)):
            context[count, ALONG + g] = _centimetres(along[GUIDES[g], i])
        for j in range(4):
            context[count, SPREADS + j] = _centimetres(np.float32(spread[person, s.LEFT_ELBOW + j]))
        count += 1
    return count
