"""Learns step 2's terms: who is real, how good each candidate is, and the springs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.special import expit

from clavicle.core.camera import Camera
from clavicle.core.detection.judge import Candidates
from clavicle.core.detection.network import Detector
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.core.skeleton import HEAD_AND_NECK, MIRRORED, PARENTS, J
from clavicle.core.structures import displacement, psi
from clavicle.core.structures.assembly import (
    FEATURES,
    HIDDEN,
    SEEN,
    Assembler,
    node_features,
    suppress_duplicates,
)
from clavicle.models.data.example import GeneratedExample
from clavicle.models.training.linear import exponential, fit_linear, logistic

RIGHT = 0.1  # metres
MATCH, PHANTOM = 0.25, 0.4  # metres, on average, from the nearest true head and neck
LEAST_SCORE = 0.02  # by the judge, of the candidates to learn from
LEAST_PEOPLE = 20
NO_FRAME = Frame(np.zeros((1, 1), np.uint16), Camera(1, 1, 1, 1, 0, 0))
# The network already knows much of what the springs know, so they count for this share of their likelihood.
STIFFNESSES = (0.05, 0.1, 0.2)
DIRECTION = 0.2  # and this much of that for a bone's direction in the image, or rare poses suffer


def train_structure(examples: Iterable[GeneratedExample], network: Detector) -> dict[str, np.ndarray]:
    """The arrays of the model called "structure"."""
    found, gaps, truth, visible, difficult = _collect(examples, network)
    real, phantom = gaps < MATCH, gaps > PHANTOM
    if real.sum() < LEAST_PEOPLE:
        raise ClavicleError(
            f"The network finds only {real.sum()} people in these scenes. Ask for more scenes."
        )
    clear = phantom | real & ~difficult  # whether someone barely seen is reported does not matter
    person = fit_linear(found.cues[clear], logistic, real[clear])
    people = replace(found, score=expit(found.cues @ person))[real]
    return _learn(people, truth[real], visible[real], person)


def _collect(examples: Iterable[GeneratedExample], network: Detector) -> tuple:
    """All candidates; and for each, the metres to the nearest person, and their labels."""
    found, rows = [], []
    for example in examples:
        people, labels = suppress_duplicates(network(example.frame).candidates, LEAST_SCORE), example.labels
        found.append(people)
        for top in people.xyz[people.likeliest()][:, HEAD_AND_NECK]:
            gaps = np.linalg.norm(top - labels.xyz[:, HEAD_AND_NECK], axis=2).mean(axis=1)
            if len(labels):
                who = gaps.argmin()
                rows.append((gaps[who], labels.xyz[who], labels.visible[who], labels.difficult[who]))
            else:
                rows.append((np.inf, np.zeros((J, 3)), np.zeros(J, bool), False))
    return Candidates.concatenate(found), *(np.array([row[column] for row in rows]) for column in range(4))


def _learn(
    people: Candidates, truth: np.ndarray, visible: np.ndarray, person: np.ndarray
) -> dict[str, np.ndarray]:
    errors = np.linalg.norm(misses := people.xyz - truth[:, :, None], axis=3)
    features, likeliest = node_features(people), people.likeliest()
    along = np.abs((misses[likeliest] * truth).sum(axis=2)) / np.linalg.norm(truth, axis=2)
    distances = errors[likeliest], along, np.sqrt(np.maximum(errors[likeliest] ** 2 - along**2, 0))
    unary, *log_means = np.zeros((4, J, features.shape[3]))
    for joint in np.flatnonzero(np.arange(J) <= MIRRORED):  # left and right share their weights
        twins = [joint, MIRRORED[joint]]
        unary[twins] = fit_linear(features[:, twins], logistic, errors[:, twins] < RIGHT)
        for fitted, metres in zip(log_means, distances, strict=True):
            fitted[twins] = fit_linear(
                features[likeliest][:, twins], exponential, metres[:, twins].clip(max=1) / RIGHT
            )
    error, elongation = log_means[0], log_means[1] - log_means[2]
    error[:, FEATURES.index("bias")] += np.log(RIGHT)
    anchors, weights, bias = _springs(people.xyz[(*likeliest[:2], errors.argmin(axis=2))], visible)

    def model(stiffness: float) -> dict[str, np.ndarray]:
        springs = {"anchors": anchors, "weights": stiffness * weights, "bias": stiffness * bias}
        return {"person": person, "unary": unary, "error": error, "elongation": elongation} | springs

    def joints_right(stiffness: float) -> int:
        assembler = Assembler(model(stiffness))
        xyz = np.concatenate([assembler.pose(NO_FRAME, people[[row]]).xyz for row in range(len(people))])
        return int((np.linalg.norm(xyz - truth, axis=2) < RIGHT).sum())

    return model(max(STIFFNESSES, key=joints_right))


def _springs(xyz: np.ndarray, visible: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """ψ4's anchors, weights and co-occurrence biases, from poses (N, J, 3).

    Length follows a Laplace distribution, and each axis of the image a Gaussian.
    """
    anchors, weights, bias = np.zeros((J, 2, 6)), np.zeros((J, 2, 1, 5)), np.zeros((J, 2, 2))
    uv, types = xyz[..., :2] / xyz[..., 2:], np.where(visible, SEEN, HIDDEN)
    for joint in np.flatnonzero(PARENTS >= 0):
        parent = PARENTS[joint]
        steps = displacement(uv[:, joint] - uv[:, parent], xyz[:, joint] - xyz[:, parent], xyz[:, parent, 2])
        for kind in SEEN, HIDDEN:
            own = steps[types[:, joint] == kind]
            own = own if len(own) >= LEAST_PEOPLE else steps
            anchors[joint, kind] = own.mean(axis=0)
            length, _, across, _, down = psi("3d4", own - anchors[joint, kind]).mean(axis=0)
            weights[joint, kind, 0] = -1 / length, 0, -0.5 * DIRECTION / across, 0, -0.5 * DIRECTION / down
        pairs = 1 + np.bincount(2 * types[:, joint] + types[:, parent], minlength=4).reshape(2, 2)
        bias[joint] = np.log(pairs * pairs.sum() / np.outer(pairs.sum(axis=1), pairs.sum(axis=0)))
    return anchors, weights, bias
