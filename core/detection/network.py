"""Runs step 1's networks, on ONNX Runtime."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.detection.candidates import DEPTH, find_candidates
from clavicle.core.detection.crops import CropPoses, crop
from clavicle.core.detection.judge import Candidates, JudgeInput, JudgeOutput, read_judge
from clavicle.core.detection.layout import MASK, TrunkOutput, pad, resample
from clavicle.core.detection.proposals import LEAST_LOGIT, Proposals, propose
from clavicle.core.detection.second_look import CropOutput, crop_context, look_again
from clavicle.core.detection.tokens import describe
from clavicle.core.frame import Frame
from clavicle.core.runtime import Session


class Evidence(NamedTuple):
    candidates: Candidates
    mask: np.ndarray | None  # (h, w) the logit of "some person", over the frame


@dataclass(frozen=True)
class Proposer:
    """All that comes before the judge. The trunk sees every camera at one `focal` length, in pixels.

    A model may have no `crop` network, and then takes no second look.
    """

    trunk: Session
    crop: Session | None
    focal: float
    stride: int

    def propose(
        self, frame: Frame, least_logit: float = LEAST_LOGIT
    ) -> tuple[Camera, TrunkOutput, Proposals]:
        depth, camera = resample(frame, self.focal)
        features, outputs = self.trunk(z=(depth := pad(depth))[None, None])
        trunk = TrunkOutput(depth, features[0], outputs[0], self.focal, self.stride)
        return camera, trunk, propose(trunk, least_logit)

    def __call__(self, frame: Frame) -> JudgeInput | None:
        camera, trunk, proposals = self.propose(frame)
        if not len(proposals.logit):
            return None
        candidates, tensors, second_look = find_candidates(trunk, proposals.joints), {}, None
        if self.crop:
            poses = CropPoses.around(
                camera.back_project(proposals.joints[..., :DEPTH], proposals.joints[..., DEPTH])
            )
            second_look = CropOutput(*self.crop(z=crop(frame, poses)))
            candidates, tensors["crop_tokens"] = look_again(second_look, poses, camera, candidates)
            tensors["crop_context"] = crop_context(second_look, poses, proposals.anchor)
        tensors["tokens"], tensors["context"] = describe(trunk, proposals, candidates)
        return JudgeInput(camera, trunk, proposals, second_look, candidates, tensors)


@dataclass(frozen=True)
class Detector:
    proposer: Proposer
    judge: Session

    def __call__(self, frame: Frame) -> Evidence:
        if (found := self.proposer(frame)) is None:
            return Evidence(Candidates.empty(), None)
        mask = _person_mask(found.trunk, found.camera)
        return Evidence(read_judge(found, JudgeOutput(*self.judge(**found.tensors)), mask), mask)


def _person_mask(trunk: TrunkOutput, camera: Camera) -> np.ndarray:
    """The quarters of the cells as one image, without the padding."""
    height, width, _ = trunk.outputs.shape
    quarters = trunk.outputs[..., MASK : MASK + 4].reshape(height, width, 2, 2).transpose(0, 2, 1, 3)
    mask = quarters.reshape(2 * height, 2 * width)
    return np.ascontiguousarray(mask[: (camera.height + 1) // 2, : (camera.width + 1) // 2])
