"""Step 2 on the network's evidence: each person's joints chosen among their candidates, in 3D."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from clavicle.core.evidence.candidates import Candidates, chance
from clavicle.core.evidence.places import PLACES
from clavicle.core.people import J, Poses
from clavicle.core.skeleton import MIRRORED, NECK, PARENTS, UPPER_BODY
from clavicle.core.structures import Nodes, Pairwise, best_pose

SEEN, HIDDEN = 0, 1  # a part's two types
LEAST_SCORE = 0.4  # as low as keeps precision at 99% in generated theatres
SAME_PERSON = 0.2  # metres, on average, between two proposals' heads and necks
SAME_PLACE = 0.06  # metres within which two people cannot both show the same kind of joint
# A knee or ankle is not reported if its logit of being visible is under this, and its spread over this.
HIDDEN_LEG, SURE_LEG = -2.0, 0.12
JOINT_INDEX = np.arange(J)
STARTS = np.arange(J + 1) * PLACES


def distinct_people(candidates: Candidates, least: float) -> Candidates:
    """Those that are likely enough and do not repeat a likelier one, likeliest first."""
    if not len(candidates):
        return candidates
    tops = candidates.xyz[candidates.likeliest()][:, : NECK + 1]
    apart = np.linalg.norm(tops[:, None] - tops, axis=3).mean(axis=2) > SAME_PERSON
    kept: list[int] = []
    for row in np.argsort(-candidates.score, kind="stable").tolist():
        if candidates.score[row] > least and apart[row, kept].all():
            kept.append(row)
    return candidates[kept]


def place_features(people: Candidates) -> np.ndarray:
    """What is known (N, J, PLACES, 7) of how good each place is."""
    features = np.empty((*people.support.shape, 7))
    features[..., 0] = 1
    features[..., 1:3] = people.scale + 3
    features[..., 3] = np.log(people.support + 0.01)
    features[..., 4] = people.support
    features[..., 5] = np.tanh(people.visible / 4)[..., None]
    features[..., 6] = np.log(people.score)[:, None, None]
    return features


class Assembler:
    """3D pictorial structures with ψ4, from the arrays of the model called "structure".

    Displacements in the image are scaled by the parent's depth, which puts them in metres.
    Without `springs`, each joint just takes its likeliest place.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], springs: bool = True) -> None:
        self._person, self._merit, self._spread = arrays["person"], arrays["merit"], arrays["spread"]
        self._springs = springs
        self._pairwise = Pairwise("3d4", PARENTS, arrays["anchors"], arrays["weights"], arrays["bias"])

    def __call__(self, candidates: Candidates) -> Poses:
        """The judge is too sure of clutter that it has never seen, so other cues are weighed in."""
        people = distinct_people(
            replace(candidates, score=chance(candidates.cues @ self._person)), LEAST_SCORE
        )
        return self.pose(people) if len(people) else Poses.nobody()

    def pose(self, people: Candidates) -> Poses:
        features = place_features(people)
        chosen, seen = (
            self._choose(people, features) if self._springs else (people.likeliest(), people.visible > 0)
        )
        xyz, spread = people.xyz[chosen], np.exp((features[chosen] * self._spread).sum(axis=2))
        xyz[:, UPPER_BODY:][((people.visible < HIDDEN_LEG) & (spread > SURE_LEG))[:, UPPER_BODY:]] = np.nan
        return Poses(people.score, xyz, spread, seen)

    def _choose(self, people: Candidates, features: np.ndarray) -> tuple[tuple, np.ndarray]:
        """The index of each joint's place, and whether it is seen there (N, J)."""
        merit = -np.logaddexp(0, -features @ self._merit[..., None])
        scores = merit - np.logaddexp(0, people.visible[..., None, None] * (-1, 1))  # (N, J, PLACES, 2)
        chosen = people.likeliest()
        slots, seen = chosen[2], np.zeros((len(people), J), bool)
        unsolved = list(range(len(people)))
        while unsolved:
            for person in unsolved:
                xyz = people.xyz[person].reshape(-1, 3)
                nodes = Nodes(STARTS, xyz[:, :2] / xyz[:, 2:], xyz, xyz[:, 2], scores[person].reshape(-1, 2))
                pose = best_pose(nodes, self._pairwise)
                if pose.score > -np.inf:
                    slots[person], seen[person] = pose.nodes % PLACES, pose.types == SEEN
                else:  # no choice is within reach, so none is trusted
                    seen[person] = False
            unsolved = _settle_claims(people.xyz, scores, chosen, seen)
        return chosen, seen


def _settle_claims(places: np.ndarray, scores: np.ndarray, chosen: tuple, seen: np.ndarray) -> list[int]:
    """Where two people show the same part, bar it to the weaker claim, in `scores`. Returns who lost one."""
    if len(places) < 2:
        return []
    xyz, strength = places[chosen], scores[(*chosen, SEEN)]
    losers = set()
    for twin in JOINT_INDEX, MIRRORED:
        clash = ((xyz[:, None] - xyz[:, twin]) ** 2).sum(axis=3) < SAME_PLACE**2
        for one, other, joint in zip(*np.nonzero(clash & seen[:, None] & seen[:, twin]), strict=True):
            if one != other and (strength[one, joint], other) < (strength[other, twin[joint]], one):
                taken = np.linalg.norm(places[one, joint] - xyz[other, twin[joint]], axis=1) < SAME_PLACE
                scores[one, joint, taken, SEEN] = -np.inf
                losers.add(int(one))
    return sorted(losers)
