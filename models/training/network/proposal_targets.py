"""What the crop network and the judge are asked for, on the proposals of the networks before them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from clavicle.core.detection import crops
from clavicle.core.detection.candidates import DEPTH, PRIOR
from clavicle.core.detection.network import Proposer
from clavicle.core.skeleton import MIRRORED
from clavicle.models.training.network.matching import DIFFERENT, SAME, match
from clavicle.models.training.samples import Sample

LEAST_LOGIT = -1.9  # lower than in use, for more mistakes to learn from
JITTER = 0.03  # metres by which the joints that place a second crop are moved
OUTSIDE = np.array([24, 24, 1.6])  # how far out of its crop a joint is still taught, in crop coordinates
HIDDEN_WEIGHT = 0.7


class CropTargets(NamedTuple):
    crop: np.ndarray  # (1, H, W)
    joints: np.ndarray  # (J, 3) crop coordinates; 0 where unknown
    weights: np.ndarray  # (J, 2) of each joint's position in the picture, and of its depth
    person: np.ndarray  # () 1 for a person and 0 for none

    def mirrored(self) -> "CropTargets":
        joints = self.joints[MIRRORED] * np.array([-1, 1, 1], "f4") + np.array([crops.WIDTH - 1, 0, 0], "f4")
        return CropTargets(self.crop[..., ::-1].copy(), joints, self.weights[MIRRORED], self.person)


class JudgeTargets(NamedTuple):
    tensors: dict[str, np.ndarray]  # its inputs, in float16
    miss: np.ndarray  # (J, C, 3) metres from each candidate to the true joint
    labelled: np.ndarray  # (J,) 1 or 0; all 0 for no one
    exact: np.ndarray  # (J,) the depth is known too
    visible: np.ndarray  # (J,)


def crop_targets(proposer: Proposer, sample: Sample, rng: Generator) -> list[CropTargets]:
    """Two for each proposal that is clearly someone or no one."""
    camera, _, proposals = proposer.propose(sample.frame, LEAST_LOGIT)
    xyz = camera.back_project(proposals.joints[..., :DEPTH], proposals.joints[..., DEPTH])
    matches, targets = match(xyz, sample, SAME), []
    weights = (
        np.dstack([matches.labelled, matches.exact]) * np.where(matches.visible, 1, HIDDEN_WEIGHT)[..., None]
    )
    for placed in xyz, rng.normal(xyz, JITTER):
        poses = crops.CropPoses.around(placed)
        joints = poses.to_crop(matches.xyz) * matches.labelled[..., None]
        joints = joints.clip(-OUTSIDE, OUTSIDE + np.array([crops.WIDTH, crops.HEIGHT, 0]))
        columns = crops.crop(sample.frame, poses), joints, weights, matches.is_person
        for row in np.flatnonzero(matches.is_person | matches.is_mistake):
            each = CropTargets(*(np.array(column[row], np.float32) for column in columns))
            targets.append(each.mirrored() if rng.random() < 0.5 else each)
    return targets


def judge_targets(proposer: Proposer, sample: Sample, rng: Generator) -> list[JudgeTargets]:
    if (found := proposer(sample.frame)) is None:
        return []
    proposed = found.proposals.joints
    matches = match(found.camera.back_project(proposed[..., :DEPTH], proposed[..., DEPTH]), sample, DIFFERENT)
    xyz = np.where(matches.labelled[..., None], matches.xyz, 1)
    miss = np.dstack([found.camera.project(xyz), xyz[..., 2]])[:, :, None] - found.candidates[..., :PRIOR]
    miss[..., :DEPTH] /= found.per_metre[:, None, None, None]
    return [
        JudgeTargets(
            {name: tensor[row].astype(np.float16) for name, tensor in found.tensors.items()},
            *(
                each[row].astype(np.float32)
                for each in (miss, matches.labelled, matches.exact, matches.visible)
            ),
        )
        for row in np.flatnonzero(matches.is_person | matches.is_mistake)
    ]
