"""What the trunk is asked for in a sample."""

from typing import NamedTuple

import cv2
import numpy as np

from clavicle.core.detection.heatmaps import cell_centre
from clavicle.core.detection.layout import ANCHORS, HEATMAPS, UNIT
from clavicle.core.skeleton import HEAD, HIPS, NECK, SHOULDERS, UPPER_JOINTS, J, per_joint
from clavicle.models.training.network.unet import STRIDE
from clavicle.models.training.samples import Sample, Truth

IMPORTANCE = per_joint(head=1, neck=1, shoulder=1, hip=1, elbow=1.5, wrist=1.5, knee=0.6, ankle=0.6)
PEAK_WIDTH, PEAK_PIXELS = 0.06, (3.5, 9)  # a peak's standard deviation in metres, and its limits in pixels
LEAST_AREA = 0.015  # square metres of readings, for someone to be proposed
ANCHOR_WEIGHTS = np.array([1.0, 0.5, 0.5], np.float32)  # neck, head and pelvis
HEATMAP_WEIGHTS = np.r_[IMPORTANCE / 10, ANCHOR_WEIGHTS / 2].astype(np.float32)
POSE_CELLS = 160  # the most cells of a sample that learn a pose
LEAST_POSE_WEIGHT = 0.4  # of an anchor's peak
HEATMAP_CHANNELS = [*range(HEATMAPS, HEATMAPS + J), *ANCHORS]
FARTHEST_OFFSET = 8  # in multiples of UNIT


class TrunkTargets(NamedTuple):
    depth: np.ndarray  # (1, H, W) metres
    heatmaps: np.ndarray  # (h, w, J + 3) the joints', then the anchors'
    heatmap_weights: np.ndarray  # the same shape
    people: np.ndarray  # () how many there are
    cells: np.ndarray  # (POSE_CELLS,) flat indices of those that learn a pose
    poses: np.ndarray  # (POSE_CELLS, 4 J) offsets across, down and deeper, and visibility
    pose_weights: np.ndarray  # the same shape
    mask: np.ndarray  # (h, w, 4) the share of each quarter of a cell that is a person
    mask_weight: np.ndarray  # ()


def proposed_at(people: Truth) -> np.ndarray:
    """Whether enough of each person shows (N, 3) for a proposal at their neck, head and pelvis."""
    shown, upper = people.shown, people.shown[:, UPPER_JOINTS].sum(axis=1)
    shoulders = shown[:, [NECK, *SHOULDERS]].sum(axis=1)
    neck = np.where(shown[:, HEAD], upper >= 2, (upper >= 3) & (shoulders >= 2))
    pelvis = shown[:, HIPS].any(axis=1) & (upper >= 3)
    return np.c_[neck, shown[:, HEAD], pelvis] & (people.area > LEAST_AREA)[:, None]


def trunk_targets(sample: Sample) -> TrunkTargets:
    people, depth, focal = sample.people, sample.frame.metres(), sample.frame.camera.fx
    rows, columns = (cell_centre(np.arange(side // STRIDE, dtype=np.float32), STRIDE) for side in depth.shape)
    shape = len(rows), len(columns)
    labelled = np.isfinite(people.xy[..., 0])
    xy = np.concatenate([people.xy, people.xy[:, [NECK, HEAD]], people.xy[:, HIPS].mean(1, keepdims=True)], 1)
    z = np.c_[people.z, people.z[:, [NECK, HEAD, HIPS[0]]]]
    width = (PEAK_WIDTH * focal / z).clip(*PEAK_PIXELS) * np.r_[np.ones(J), np.full(3, 2**0.5)]
    u, v, width = (
        np.nan_to_num(a, nan=1e4).astype(np.float32)[..., None] for a in (*xy.transpose(2, 0, 1), width)
    )
    across, down = (
        np.exp(-0.5 * np.square(offset / width).clip(max=40)) for offset in (columns - u, rows - v)
    )
    peaks = down[..., None] * across[..., None, :]  # (N, J + 3, h, w)

    wanted = proposed_at(people)
    kept = peaks * np.c_[wanted.any(axis=1, keepdims=True).repeat(J, axis=1), wanted][..., None, None]
    anchors, heatmaps = kept[:, J:], kept.max(axis=0, initial=0)
    # Whether someone barely seen shows in the heatmaps does not matter.
    weights = HEATMAP_WEIGHTS[:, None, None] * (1 + heatmaps - peaks.max(axis=0, initial=0))
    if sample.mask is None and len(people):  # a joint that no one has a label for may still be there
        weights[:J] *= labelled.any(axis=0)[:, None, None]
    if sample.unlabelled is not None:
        weights *= ~sample.unlabelled[::STRIDE, ::STRIDE] | (heatmaps[J] > 0.1)

    cells, poses, pose_weights = _pose_targets(people, anchors, (rows, columns), focal)
    mask = np.zeros(depth.shape, np.float32) if sample.mask is None else sample.mask.astype(np.float32)
    quarters = cv2.resize(mask, (2 * shape[1], 2 * shape[0]), interpolation=cv2.INTER_AREA)
    return TrunkTargets(
        depth[None],
        np.ascontiguousarray(heatmaps.transpose(1, 2, 0)),
        np.ascontiguousarray(weights.transpose(1, 2, 0)),
        np.array(wanted[:, 0].sum(), np.float32),
        cells,
        poses.reshape(POSE_CELLS, -1),
        pose_weights.reshape(POSE_CELLS, -1),
        quarters.reshape(shape[0], 2, shape[1], 2).transpose(0, 2, 1, 3).reshape(*shape, 4),
        np.array(sample.mask is not None, np.float32),
    )


def _pose_targets(
    people: Truth, anchors: np.ndarray, centres: tuple[np.ndarray, np.ndarray], focal: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell near a peak of the anchors (N, 3, h, w) learns the pose of whoever peaks highest."""
    cells, (rows, columns) = np.zeros(POSE_CELLS, np.int64), centres
    poses, weights = np.zeros((2, POSE_CELLS, 4, J), np.float32)
    nearness = anchors.max(axis=(0, 1), initial=0).ravel()
    near = np.flatnonzero(nearness > LEAST_POSE_WEIGHT)
    near = near[np.argsort(-nearness[near])[:POSE_CELLS]]
    if count := len(near):
        who, anchor = np.divmod(anchors.reshape(-1, nearness.size)[:, near].argmax(axis=0), len(ANCHORS))
        pixels, neck_depth = (
            np.c_[columns[near % len(columns)], rows[near // len(columns)]],
            people.z[who, NECK, None],
        )
        offsets = (people.xy[who] - pixels[:, None]) * (neck_depth / focal)[..., None]
        offsets = np.dstack([offsets, people.z[who] - neck_depth]).transpose(0, 2, 1) / UNIT
        cells[:count], poses[:count, 3] = near, people.visible[who]
        poses[:count, :3] = np.nan_to_num(offsets).clip(-FARTHEST_OFFSET, FARTHEST_OFFSET)
        labelled = np.isfinite(people.xy[who, :, 0])
        weights[:count] = (labelled * (nearness[near] * ANCHOR_WEIGHTS[anchor])[:, None])[:, None]
        weights[:count, :3] *= IMPORTANCE
        weights[:count, 2] *= people.exact[who]
    return cells, poses, weights
