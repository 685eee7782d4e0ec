"""Which labelled person, if any, each proposal is."""

from typing import NamedTuple

import numpy as np

from clavicle.core.skeleton import NECK, UPPER_JOINTS, per_joint
from clavicle.models.training.samples import Sample

MATCH_WEIGHTS = per_joint(head=0.35, neck=0.35, hip=0.15, shoulder=0, elbow=0, wrist=0, knee=0, ankle=0)
DEPTH_WEIGHT = 0.2  # of a difference in depth, against one across the view
SAME, DIFFERENT = (
    0.35,
    0.5,
)  # metres; a proposal within the first is surely someone, and one beyond the second no one
LEAST_AREA = 0.01  # square metres of readings, for someone to be found


class Matches(NamedTuple):
    xyz: np.ndarray  # (K, J, 3) the nearest person's joints in the camera's frame; 0 where unlabelled
    labelled: np.ndarray  # (K, J) bool; all False for a proposal that is no one
    exact: np.ndarray  # (K, J) bool: the depth is known too
    visible: np.ndarray  # (K, J) bool
    is_person: np.ndarray  # (K,) bool
    is_mistake: np.ndarray  # (K,) bool


def match(proposed: np.ndarray, sample: Sample, within: float) -> Matches:
    """`proposed` (K, J, 3) is in the camera's frame.

    A proposal is someone if it lies `within` so many metres.
    """
    camera, people = sample.frame.camera, sample.people
    people = people[(people.area > LEAST_AREA) & people.shown[:, UPPER_JOINTS].any(axis=1)]
    xy, known = camera.project(proposed), np.isfinite(people.xy[..., 0] + people.z)
    weights = MATCH_WEIGHTS * known
    across = (
        np.nan_to_num(np.linalg.norm(xy[:, None] - people.xy, axis=3)) * people.z[:, NECK, None] / camera.fx
    )
    gaps = (across * weights).sum(axis=2) / weights.sum(axis=1).clip(min=1e-6)
    gaps += DEPTH_WEIGHT * np.abs(proposed[:, None, NECK, 2] - people.z[:, NECK])
    gap = gaps.min(axis=1, initial=np.inf)
    is_person, is_mistake = gap < within, gap > DIFFERENT
    if sample.unlabelled is not None:
        u, v = xy[:, NECK].astype(int).clip(0, (camera.width - 1, camera.height - 1)).T
        is_mistake &= ~sample.unlabelled[v, u]
    if not len(people):
        nothing = np.zeros(proposed.shape[:2], bool)
        return Matches(np.zeros_like(proposed), nothing, nothing, nothing, is_person, is_mistake)
    who = gaps.argmin(axis=1)
    labelled, xyz = known[who] & is_person[:, None], np.nan_to_num(camera.back_project(people.xy, people.z))
    return Matches(
        xyz[who], labelled, labelled & people.exact[who], people.visible[who], is_person, is_mistake
    )
