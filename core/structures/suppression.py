"""Which proposals are people: non-maximum suppression, and how far each is explained by likelier ones."""

from dataclasses import replace

import numpy as np

from clavicle.core.detection.judge import CUES, Candidates
from clavicle.core.skeleton import HEAD, HEAD_AND_NECK, MIRRORED, TORSO_CORNERS

SAME_PERSON = 0.2  # metres, on average, between two proposals' heads and necks
NEAR_HEAD, NEAR_TORSO, NEAR_JOINT = 0.15, 0.2, 0.12  # metres: the standard deviations of the overlaps
OVERLAPS = ("head", "torso", "visible_joints")
PERSON_CUES = len(CUES) + len(OVERLAPS)


def suppress_duplicates(candidates: Candidates, least_score: float) -> Candidates:
    """Those that the judge finds likely enough and that repeat no likelier one, likeliest first.

    Their `cues` gain the OVERLAPS: how much of each lies where a likelier one has the same.
    """
    xyz, kept = candidates.xyz[candidates.likeliest()], list[int]()
    squared = np.square(xyz[:, None] - xyz).sum(axis=3)  # (N, N, J)
    apart = np.sqrt(squared[..., HEAD_AND_NECK]).mean(axis=2) > SAME_PERSON
    for row in np.argsort(-candidates.score, kind="stable").tolist():
        if candidates.score[row] > least_score and apart[row, kept].all():
            kept.append(row)
    people, overlaps = candidates[kept], np.zeros((len(kept), len(OVERLAPS)))
    if len(kept) > 1:
        xyz, squared, visible = xyz[kept], squared[kept][:, kept], people.visible_logit > 0
        torsos = xyz[:, TORSO_CORNERS].mean(axis=1)
        either_side = np.minimum(squared, np.square(xyz[:, None] - xyz[:, MIRRORED]).sum(axis=3))
        shared = (np.exp(either_side / (-2 * NEAR_JOINT**2)) * visible[:, None]).sum(axis=2)
        pairs = [
            np.exp(squared[..., HEAD] / (-2 * NEAR_HEAD**2)),
            np.exp(np.square(torsos[:, None] - torsos).sum(axis=2) / (-2 * NEAR_TORSO**2)),
            shared / visible.sum(axis=1, keepdims=True).clip(min=1),
        ]
        overlaps = (pairs * (np.tri(len(kept), k=-1) * people.score)).max(axis=2).T
    return replace(people, cues=np.hstack([people.cues, overlaps]))
