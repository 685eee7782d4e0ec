"""Step 2 on the network's evidence: each person's joints chosen among their candidates, in 3D."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit, log_expit

from clavicle.core.detection.judge import Candidates
from clavicle.core.detection.network import Evidence
from clavicle.core.frame import Frame
from clavicle.core.observations import Observations
from clavicle.core.skeleton import HEAD_AND_NECK, LEG_JOINTS, MIRRORED, PARENTS, J
from clavicle.core.structures import Nodes, Pairwise, best_pose

SEEN, HIDDEN = 0, 1  # a part's two types
LEAST_SCORE = 0.4  # as low as keeps precision at 99% in generated theatres
SAME_PERSON = 0.2  # metres, on average, between two proposals' heads and necks
SAME_POINT = 0.06  # metres within which two people cannot both show the same kind of joint
# A knee or ankle is not reported if its logit of being visible is under this, and its error over this.
HIDDEN_LEG, SURE_LEG = -2.0, 0.12
JOINT_INDEX = np.arange(J)
IS_LEG = np.isin(JOINT_INDEX, LEG_JOINTS)
FEATURES = ("bias", "log_scale_across", "log_scale_along", "log_support", "support", "visible", "log_score")


def suppress_duplicates(candidates: Candidates, least_score: float) -> Candidates:
    """Non-maximum suppression: those that are likely enough and repeat no likelier one, likeliest first."""
    tops = candidates.xyz[candidates.likeliest()][:, HEAD_AND_NECK]
    apart = np.linalg.norm(tops[:, None] - tops, axis=3).mean(axis=2) > SAME_PERSON
    kept: list[int] = []
    for row in np.argsort(-candidates.score, kind="stable").tolist():
        if candidates.score[row] > least_score and apart[row, kept].all():
            kept.append(row)
    return candidates[kept]


def node_features(people: Candidates) -> np.ndarray:
    """What is known (N, J, C, FEATURES) of how good each candidate is."""
    features = np.empty((*people.support.shape, len(FEATURES)))
    bias, across, along, log_support, support, visible, log_score = features.transpose(3, 0, 1, 2)
    bias[:], across[:], along[:] = 1, people.log_scale[..., 0], people.log_scale[..., 1]
    log_support[:], support[:] = np.log(people.support + 0.01), people.support
    visible[:], log_score[:] = (
        np.tanh(people.visible_logit / 4)[..., None],
        np.log(people.score)[:, None, None],
    )
    return features


class Assembler:
    """3D pictorial structures with ψ4, from the arrays of the part called "structure".

    Displacements in the image are scaled by the parent's depth, which puts them in metres.
    Without `springs`, each joint just takes its likeliest candidate.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], springs: bool = True) -> None:
        self._person, self._unary = arrays["person"], arrays["unary"]
        self._error, self._elongation, self._springs = arrays["error"], arrays["elongation"], springs
        self._pairwise = Pairwise("3d4", PARENTS, arrays["anchors"], arrays["weights"], arrays["bias"])

    def __call__(self, frame: Frame, evidence: Evidence) -> Observations:
        """The judge is overconfident on clutter unlike its training's, so other cues are weighed in."""
        people = evidence.candidates
        if len(people):
            people = suppress_duplicates(
                replace(people, score=expit(people.cues @ self._person)), LEAST_SCORE
            )
        return self.pose(frame, people) if len(people) else Observations.empty(frame=frame)

    def pose(self, frame: Frame, people: Candidates) -> Observations:
        features = node_features(people)
        chosen, seen = (
            self._choose(people, features)
            if self._springs
            else (people.likeliest(), people.visible_logit > 0)
        )
        xyz, features = people.xyz[chosen], features[chosen]
        error, elongation = (
            np.exp((features * each).sum(axis=2)) for each in (self._error, self._elongation)
        )
        xyz[IS_LEG & (people.visible_logit < HIDDEN_LEG) & (error > SURE_LEG)] = np.nan
        return Observations.with_error(frame, people.score, xyz, error, seen, elongation)

    def _choose(self, people: Candidates, features: np.ndarray) -> tuple[tuple, np.ndarray]:
        """The index of each joint's candidate, and whether it is seen there (N, J)."""
        unary = log_expit(features @ self._unary[..., None])
        scores = unary + log_expit(people.visible_logit[..., None, None] * (1, -1))  # (N, J, C, types)
        chosen, count = people.likeliest(), features.shape[2]
        slots, seen, starts = chosen[2], np.zeros((len(people), J), bool), np.arange(J + 1) * count
        unsolved = list(range(len(people)))
        while unsolved:
            for person in unsolved:
                xyz = people.xyz[person].reshape(-1, 3)
                nodes = Nodes(starts, xyz[:, :2] / xyz[:, 2:], xyz, xyz[:, 2], scores[person].reshape(-1, 2))
                pose = best_pose(nodes, self._pairwise)
                if pose.score > -np.inf:
                    slots[person], seen[person] = pose.nodes % count, pose.types == SEEN
                else:  # no choice is within reach, so none is trusted
                    seen[person] = False
            unsolved = _settle_claims(people.xyz, scores, chosen, seen)
        return chosen, seen


def _settle_claims(nodes: np.ndarray, scores: np.ndarray, chosen: tuple, seen: np.ndarray) -> list[int]:
    """Where two people show the same part, bar it to the weaker claim, in `scores`. Returns who lost one."""
    if len(nodes) < 2:
        return []
    xyz, strength = nodes[chosen], scores[(*chosen, SEEN)]
    losers = set()
    for twin in JOINT_INDEX, MIRRORED:
        clash = ((xyz[:, None] - xyz[:, twin]) ** 2).sum(axis=3) < SAME_POINT**2
        for one, other, joint in zip(*np.nonzero(clash & seen[:, None] & seen[:, twin]), strict=True):
            if one != other and (strength[one, joint], other) < (strength[other, twin[joint]], one):
                taken = np.linalg.norm(nodes[one, joint] - xyz[other, twin[joint]], axis=1) < SAME_POINT
                scores[one, joint, taken, SEEN] = -np.inf
                losers.add(int(one))
    return sorted(losers)
