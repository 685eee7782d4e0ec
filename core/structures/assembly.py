"""Step 2 on the network's evidence: each person's joints chosen among their candidates, in 3D."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit, log_expit

from clavicle.core.detection.judge import Candidates
from clavicle.core.detection.network import Evidence
from clavicle.core.frame import Frame
from clavicle.core.observations import LIKELY, Observations
from clavicle.core.perceptron import Perceptron
from clavicle.core.skeleton import LEG_JOINTS, NECK, PARENTS, J, joints_of
from clavicle.core.structures import Nodes, Pairwise, best_pose
from clavicle.core.structures.exclusion import taken
from clavicle.core.structures.suppression import suppress_duplicates

SEEN, HIDDEN = 0, 1  # a part's two types
KIND = "3d4"
LEAST_SCORE = 0.03  # of someone whom the tracker may yet want
BESIDE = 1.2  # metres between two necks
# A knee or ankle is not reported if its logit of being visible is under this, and its error over this.
HIDDEN_LEG, SURE_LEG = -2.0, 0.12
IS_LEG = np.isin(np.arange(J), LEG_JOINTS)
HEAD_AND_TORSO = joints_of("head", "shoulder", "hip")
AVERAGE_BONES, SIZES = 1.55, (0.5, 1.2)  # metres from the neck to all of those; and the range of multiples
EXCLUSION_COST = 1.0  # of hiding a joint where someone else shows one
FEATURES = ("bias", "log_scale_across", "log_scale_along", "log_support", "support", "visible", "log_score")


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


def at_average_size(people: Candidates) -> np.ndarray:
    """The candidates (N, J, C, 3), scaled about the camera so that one set of springs fits every body."""
    xyz = people.xyz[people.likeliest()]
    bones = np.linalg.norm(xyz[:, HEAD_AND_TORSO] - xyz[:, NECK, None], axis=2).sum(axis=1)
    return people.xyz / (bones / AVERAGE_BONES).clip(*SIZES)[:, None, None, None]


def type_scores(people: Candidates) -> np.ndarray:
    """(N, J, 2) for SEEN and HIDDEN."""
    return log_expit(people.visible_logit[..., None] * (1, -1))


def sure_in_a_still(people: Candidates, threshold: float) -> np.ndarray:
    """Which (N,) to report, by hysteresis: beside someone who passes, being hidden excuses a lower score."""
    necks = people.xyz[people.likeliest()][:, NECK]
    apart = np.linalg.norm(necks[:, None] - necks[people.score > threshold], axis=2)
    return (apart < BESIDE).any(axis=1) & (people.score > LIKELY)


class Assembler:
    """3D pictorial structures with ψ4, from the arrays of the part called "structure".

    Displacements in the image are scaled by the parent's depth, which puts them in metres.
    Without `springs`, each joint just takes its likeliest candidate. `empty_room` lowers the logit of one
    room's phantoms.
    """

    def __init__(
        self, arrays: Mapping[str, np.ndarray], springs: bool = True, empty_room: Perceptron | None = None
    ) -> None:
        self._empty_room, self._still_threshold = empty_room, float(arrays["still_threshold"])
        self._person, self._unary, self._gain = arrays["person"], arrays["unary"], arrays["gain"]
        self._error, self._elongation, self._springs = arrays["error"], arrays["elongation"], springs
        self._pairwise = Pairwise(KIND, PARENTS, arrays["anchors"], arrays["weights"], arrays["bias"])

    def __call__(self, frame: Frame, evidence: Evidence) -> Observations:
        """Likeliest first. In a sequence, the tracker decides who is reported."""
        people = self.scored(evidence.candidates)
        if not len(people):
            return Observations.empty(frame=frame)
        kept = (
            people.score > LEAST_SCORE if frame.sequence else sure_in_a_still(people, self._still_threshold)
        )
        order = np.argsort(-people.score, kind="stable")
        order = order[kept[order]]
        return self.pose(frame, people[order]) if len(order) else Observations.empty(frame=frame)

    def scored(self, candidates: Candidates) -> Candidates:
        """The judge is overconfident on clutter unlike its training's, so other cues are weighed in."""
        if not len(candidates):
            return candidates
        people = suppress_duplicates(candidates, LEAST_SCORE / 3)
        change = self._empty_room(people.appearance)[:, 0].clip(max=0) if self._empty_room else 0
        return replace(people, score=expit(people.cues @ self._person + change))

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
        unary = self._gain[:, None, None] * log_expit(features @ self._unary[..., None])
        scores, nodes = unary + type_scores(people)[:, :, None], at_average_size(people)
        chosen, count = people.likeliest(), features.shape[2]
        slots, seen, starts = chosen[2], np.zeros((len(people), J), bool), np.arange(J + 1) * count
        likely, charged = np.count_nonzero(people.score > LIKELY), np.zeros(scores.shape[:3], bool)
        unsolved = list(range(len(people)))
        while unsolved:
            for person in unsolved:
                xyz = nodes[person].reshape(-1, 3)
                pose = best_pose(
                    Nodes(starts, xyz[:, :2] / xyz[:, 2:], xyz, xyz[:, 2], scores[person].reshape(-1, 2)),
                    self._pairwise,
                )
                if pose.score > -np.inf:
                    slots[person], seen[person] = pose.nodes % count, pose.types == SEEN
                else:  # no choice is within reach, so none is trusted
                    seen[person] = False
            if likely < 2:
                break
            lost = (
                taken(people.xyz[:likely], slots[:likely], seen[:likely], scores[:likely, ..., SEEN].copy())
                & ~charged[:likely]
            )
            scores[:likely][lost] -= (np.inf, EXCLUSION_COST)
            charged[:likely] |= lost
            unsolved = np.flatnonzero(
                np.take_along_axis(lost, slots[:likely, :, None], 2).any(axis=(1, 2))
            ).tolist()
        return chosen, seen
