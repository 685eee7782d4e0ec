"""What the judge is given, and its outputs as candidates in 3D."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from clavicle.core.camera import Camera
from clavicle.core.detection.candidates import DEPTH
from clavicle.core.detection.layout import TrunkOutput
from clavicle.core.detection.proposals import Proposals
from clavicle.core.detection.second_look import CropOutput
from clavicle.core.rows import Rows, column
from clavicle.core.skeleton import HEAD_AND_SHOULDERS, NECK, J

NEAREST = 0.2  # metres; no joint is put closer to the camera
BANDWIDTH = 0.1  # metres within which two candidates back each other up
USUAL_LOG_SCALE = -3.0  # of metres
# 1, the judge's logit, the anchor's, the scale of the head and shoulders, how much of the person mask lies on
# them, and the crop network's logit.
CUES = ("bias", "judge", "anchor", "scale", "mask", "crop")


class JudgeInput(NamedTuple):
    """A frame's proposals, ready to be judged. Pixels are those of `camera`."""

    camera: Camera
    trunk: TrunkOutput
    proposals: Proposals
    second_look: CropOutput | None
    candidates: np.ndarray  # see `find_candidates`
    tensors: dict[str, np.ndarray]  # by the names of the judge's inputs

    @property
    def per_metre(self) -> np.ndarray:
        """Pixels (K,) to a metre at each neck."""
        return self.trunk.focal / self.proposals.joints[:, NECK, DEPTH]


class JudgeOutput(NamedTuple):
    """Each joint is a mixture, with a component for each of its C candidates."""

    shift: np.ndarray  # (K, J, C, 3) metres across, down and deeper from the candidate
    log_weight: np.ndarray  # (K, J, C)
    log_scale: np.ndarray  # (K, J, C, 2) of its width in metres: across the line of sight, and along it
    visible: np.ndarray  # (K, J) logit
    person: np.ndarray  # (K,) logit


@dataclass(frozen=True, eq=False)
class Candidates(Rows):
    """The nodes of the pictorial structures, with a row for each possible person.

    Attributes
    ----------
    score : (N,)
        The probability that this is a person.
    cues : (N, CUES)
        What bears on that.
    appearance : (N, A)
        The networks' features of the proposal as a whole.
    xyz : (N, J, C, 3)
        Metres in the camera's frame.
    support : (N, J, C)
        The share of the joint's mixture that lies at each candidate or close to it.
    log_scale : (N, J, C, 2)
        As in `JudgeOutput`, less USUAL_LOG_SCALE.
    visible_logit : (N, J)
    """

    score: np.ndarray = column()
    cues: np.ndarray = column(-1)
    appearance: np.ndarray = column(-1, dtype=np.float32)
    xyz: np.ndarray = column(J, -1, 3)
    support: np.ndarray = column(J, -1)
    log_scale: np.ndarray = column(J, -1, 2)
    visible_logit: np.ndarray = column(J)

    def likeliest(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The index that picks each joint's best supported candidate out of an array (N, J, C, ...)."""
        return np.arange(len(self))[:, None], np.arange(J), self.support.argmax(axis=2)


def read_judge(given: JudgeInput, output: JudgeOutput, mask: np.ndarray) -> Candidates:
    """`mask` is half the size of the trunk's depth.

    One step of mean shift pools the components that agree.
    """
    camera, candidates, second_look = given.camera, given.candidates, given.second_look
    uv = candidates[..., :DEPTH] + output.shift[..., :DEPTH] * given.per_metre[:, None, None, None]
    xyz = camera.back_project(uv, np.maximum(candidates[..., DEPTH] + output.shift[..., DEPTH], NEAREST))
    apart = np.square(xyz[:, :, :, None] - xyz[:, :, None]).sum(axis=4)
    backing = np.exp(output.log_weight[:, :, None] - apart / (2 * BANDWIDTH**2)) + 1e-12
    support = backing.sum(axis=3)
    pooling, log_scale = backing / support[..., None], output.log_scale - USUAL_LOG_SCALE

    top = (
        np.arange(len(xyz))[:, None],
        HEAD_AND_SHOULDERS,
        output.log_weight[:, HEAD_AND_SHOULDERS].argmax(axis=2),
    )
    u, v = (uv[top] / 2).astype(int).clip(0, (mask.shape[1] - 1, mask.shape[0] - 1)).T
    cues = {
        "bias": np.ones(len(xyz)),
        "judge": output.person,
        "anchor": given.proposals.logit,
        "scale": log_scale[top].mean(axis=(1, 2)),
        "mask": expit(mask[v, u]).mean(axis=0),
        "crop": second_look.person if second_look else np.zeros(len(xyz)),
    }
    return Candidates(
        score=expit(output.person),
        cues=np.transpose([cues[name] for name in CUES]),
        appearance=second_look.appearance if second_look else given.tensors["context"],
        xyz=pooling @ xyz,
        support=support,
        log_scale=pooling @ log_scale,
        visible_logit=output.visible,
    )
