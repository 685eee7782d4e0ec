"""The judge's outputs, as candidates in 3D."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from clavicle.core.camera import Camera
from clavicle.core.detection.candidates import DEPTH
from clavicle.core.rows import Rows, column
from clavicle.core.skeleton import HEAD_AND_SHOULDERS, J

NEAREST = 0.2  # metres; no joint is put closer to the camera
BANDWIDTH = 0.1  # metres within which two candidates back each other up
USUAL_LOG_SCALE = -3.0  # of metres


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
    cues : (N, 5)
        What bears on that: 1, the judge's logit, the anchor's logit, the scale of the head and shoulders,
        and how much of the person mask lies on them.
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
    xyz: np.ndarray = column(J, -1, 3)
    support: np.ndarray = column(J, -1)
    log_scale: np.ndarray = column(J, -1, 2)
    visible_logit: np.ndarray = column(J)

    def likeliest(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The index that picks each joint's best supported candidate out of an array (N, J, C, ...)."""
        return np.arange(len(self))[:, None], np.arange(J), self.support.argmax(axis=2)


def read_judge(
    output: JudgeOutput,
    candidates: np.ndarray,
    per_metre: np.ndarray,
    anchor_logit: np.ndarray,
    camera: Camera,
    mask: np.ndarray,
) -> Candidates:
    """`per_metre` (K,) is pixels at each neck.

    `camera` is that of the trunk's depth, and `mask` half its size.

    One step of mean shift pools those of a joint's components that agree.
    """
    uv = candidates[..., :DEPTH] + output.shift[..., :DEPTH] * per_metre[:, None, None, None]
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
    cues = [
        np.ones(len(xyz)),
        output.person,
        anchor_logit,
        log_scale[top].mean(axis=(1, 2)),
        expit(mask[v, u]).mean(axis=0),
    ]
    return Candidates(
        expit(output.person), np.transpose(cues), pooling @ xyz, support, pooling @ log_scale, output.visible
    )
