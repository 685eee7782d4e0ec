"""Gives each pixel to one person, and samples each person at a fixed metric pitch."""

import math
from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core import skeleton as s
from clavicle.core.frame import DepthImage
from clavicle.core.observations import LIKELY, Observations
from clavicle.core.segmentation.capsules import CLASSES, FAR, RIVALS, TO, Distances, bodies_of, distances

PITCH = 0.02  # metres between samples
SIDE = 128  # a patch is SIDE × SIDE cells, centred on its person
CELLS = SIDE * SIDE
BACKGROUND = 127  # a cell that is not the person's; the others hold centimetres behind their centre
DEEPEST = 100  # centimetres

REACH_IN_MASK, REACH_UNMASKED = 0.3, 0.18  # metres outside the capsules that a person's pixel may lie
MASK_LOGIT = -1.0  # lenient, because a coarse mask thins the arms
NO_MASK = np.zeros((1, 1), np.float32)
NEAREST = 0.2  # metres; no depth camera reads closer

# A sample's context says where it lies among step 2's bones. Its columns, in centimetres:
GAPS = 1  # to each part's capsules (column 0 is zero)
LEADS = GAPS + CLASSES  # each gap, less the smallest of the other parts' gaps
ALONG = LEADS + CLASSES  # along each of GUIDES
GUIDES = np.flatnonzero(np.isin(TO, s.joints_of("hip", "elbow", "wrist")))  # the flanks' and arms' capsules
ERRORS = ALONG + len(GUIDES)  # of the elbows and wrists
CONTEXT = ERRORS + len(s.ARM_JOINTS)


class Samples(NamedTuple):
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


class _Scan(NamedTuple):
    """The cells of one person's patch that may be theirs."""

    points: np.ndarray  # (3, CELLS) metres
    cells: np.ndarray  # (CELLS, 3) the cell, u and v
    found: int  # how many of those are filled
    step: int  # pixels between cells
    middle: float  # the person's depth


def sample_people(people: Observations, mask: np.ndarray | None) -> Samples:
    """Sample the pixels that lie within reach of a likely person's bones, and nearest to those.

    Parameters
    ----------
    mask : (h, w) float32 or None
        The logit that a pixel shows some person, over the frame's extent at any resolution.
    """
    reach = REACH_UNMASKED if mask is None else REACH_IN_MASK
    logits = NO_MASK if mask is None else np.require(mask, np.float32, ["C", "W"])
    joints = np.where((people.score > LIKELY)[:, None, None], people.xyz, np.nan)
    return _sample(people.frame.depth_image(), logits, joints, people.error, reach)


@numba.njit(cache=True, nogil=True)
def _sample(
    image: DepthImage, mask: np.ndarray, joints: np.ndarray, error: np.ndarray, reach: float
) -> Samples:
    bodies, most, count = bodies_of(joints), len(joints) * CELLS, 0
    patches, place = np.empty((len(joints), CELLS), np.int8), np.empty((most, 2), np.int32)
    context, pixel = np.empty((most, CONTEXT), np.int8), np.empty((most, 3), np.int32)
    xyz = np.empty((most, 3), np.float32)
    patches.fill(BACKGROUND)
    for person in range(len(joints)):
        scan = _scan(image, mask, bodies.bounds[person], reach)
        apart = distances(scan.points, scan.found, bodies, person, reach)
        rest = Samples(patches, place[count:], context[count:], pixel[count:], xyz[count:])
        count += _claim(person, scan, apart, error[person], reach, rest)
    return Samples(patches, place[:count], context[:count], pixel[:count], xyz[:count])


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _scan(image: DepthImage, mask: np.ndarray, bounds: np.ndarray, reach: float) -> _Scan:
    """The cells that are in the mask and within reach of a person's box."""
    depth, depth_scale, fx, fy, cx, cy = image
    height, width = depth.shape
    points, cells = np.empty((3, CELLS), np.float32), np.empty((CELLS, 3), np.int32)
    left, top, near = bounds[0, 0] - reach, bounds[0, 1] - reach, bounds[0, 2] - reach
    right, bottom, far = bounds[1, 0] + reach, bounds[1, 1] + reach, bounds[1, 2] + reach
    middle = (near + far) / 2
    if not middle > NEAREST:
        return _Scan(points, cells, 0, 1, middle)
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
    return _Scan(points, cells, count, math.ceil(max(step_u, step_v)), middle)


@numba.njit(cache=True, nogil=True)
def _claim(person: int, scan: _Scan, apart: Distances, error: np.ndarray, reach: float, out: Samples) -> int:
    """Write the scanned cells that are this person's at the start of `out`, and return how many they are."""
    (gaps, along), (points, cells), (patches, place, context, pixel, xyz), count = apart, scan[:2], out, 0
    for i in range(scan.found):
        best = second = np.float32(FAR)
        for part in range(CLASSES):
            second, best = min(second, max(best, gaps[part, i])), min(best, gaps[part, i])
        if best > reach or best >= gaps[RIVALS, i]:
            continue
        patches[person, cells[i, 0]] = _centimetres(points[2, i] - np.float32(scan.middle))
        place[count, 0], place[count, 1] = person, cells[i, 0]
        pixel[count, 0], pixel[count, 1], pixel[count, 2] = cells[i, 1], cells[i, 2], scan.step
        xyz[count, 0], xyz[count, 1], xyz[count, 2] = points[0, i], points[1, i], points[2, i]
        context[count, 0] = 0
        for part in range(CLASSES):
            gap = gaps[part, i]
            context[count, GAPS + part] = _centimetres(gap)
            context[count, LEADS + part] = _centimetres(gap - (second if gap == best else best))
        for g in range(len(GUIDES)):
            context[count, ALONG + g] = _centimetres(along[GUIDES[g], i])
        for j in range(len(s.ARM_JOINTS)):
            context[count, ERRORS + j] = _centimetres(np.float32(error[s.ARM_JOINTS[j]]))
        count += 1
    return count


@register_jitable
def _centimetres(metres: np.float32) -> np.int8:
    return np.int8(min(max(metres * np.float32(100), np.float32(-DEEPEST)), np.float32(DEEPEST)))
