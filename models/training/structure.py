"""Learns step 2's terms: who is real, how good each candidate is, and the springs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, log_expit

from clavicle.core.detection.judge import Candidates
from clavicle.core.detection.network import Detector
from clavicle.core.errors import ClavicleError
from clavicle.core.observations import LIKELY
from clavicle.core.skeleton import HEAD_AND_NECK, MIRRORED, NECK, J
from clavicle.core.structures.assembly import FEATURES, at_average_size, node_features, type_scores
from clavicle.core.structures.suppression import suppress_duplicates
from clavicle.core.tracking.assignment import best_pairs
from clavicle.models.data.example import Example, Labels
from clavicle.models.training.linear import exponential, fit_linear, logistic
from clavicle.models.training.springs import learn_springs

RIGHT = 0.1  # metres
MATCH, PHANTOM = 0.25, 0.4  # metres, on average, from the nearest true head and neck
LEAST_SCORE = 0.01  # by the judge, of the proposals to learn from
LEAST_PEOPLE = 20
DIFFICULT_WEIGHT = 0.3  # of someone who is mostly hidden, since clutter looks most like them
CLUTTER = 0.5  # metres from a phantom's neck to every true joint, for it to be no one's second report
CLUTTER_RATE = 0.01  # such phantoms in a still, on average


def train_structure(examples: Iterable[Example], detect: Detector) -> dict[str, np.ndarray]:
    """The arrays of the part called "structure"."""
    found, matched, outcomes, scenes = [], [], [], 0
    for example in examples:
        scenes += 1
        if len(candidates := detect(example.frame).candidates):
            found.append(suppress_duplicates(candidates, LEAST_SCORE))
            rows, counts = match(found[-1], example.labels)
            matched.append(example.labels[rows[rows >= 0]])
            outcomes.append(np.c_[rows >= 0, counts, _is_clutter(found[-1], example.labels)])
    labels, people = Labels.concatenate(matched), Candidates.concatenate(found)
    if len(labels) < LEAST_PEOPLE:
        raise ClavicleError(
            f"The network finds only {len(labels)} people in these scenes. Ask for more scenes."
        )
    real, counts, is_clutter = np.concatenate(outcomes).T
    weights = counts.astype(float)
    weights[real] = np.where(labels.difficult, DIFFICULT_WEIGHT, 1)
    person = fit_linear(people.cues, logistic, real, weights=weights)
    people = replace(people, score=expit(people.cues @ person))
    threshold = still_threshold(people.score[is_clutter], scenes)
    return {"person": person, "still_threshold": np.array(threshold)} | _learn_joints(people[real], labels)


def still_threshold(phantoms: np.ndarray, scenes: int) -> float:
    """The score, of at least LIKELY, that these phantoms' scores pass at no more than CLUTTER_RATE."""
    return np.sort(phantoms)[::-1][int(CLUTTER_RATE * scenes) :].max(initial=LIKELY)


def _is_clutter(people: Candidates, labels: Labels) -> np.ndarray:
    necks = people.xyz[people.likeliest()][:, NECK]
    return cdist(necks, labels.xyz.reshape(-1, 3)).min(axis=1, initial=np.inf) > CLUTTER


def match(people: Candidates, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """Each proposal's row of the labels, or -1; and whether it is clearly wanted or clearly not."""
    tops = people.xyz[people.likeliest()][:, None, HEAD_AND_NECK]
    gaps = np.linalg.norm(tops - labels.xyz[:, HEAD_AND_NECK], axis=3).mean(axis=2)
    rows = best_pairs(MATCH - gaps)
    free = ~np.isin(np.arange(len(labels)), rows)
    is_phantom = gaps[:, free].min(axis=1, initial=np.inf) > PHANTOM  # as is a second report of someone
    return rows, (rows >= 0) | is_phantom


def _learn_joints(people: Candidates, labels: Labels) -> dict[str, np.ndarray]:
    errors = np.linalg.norm(misses := people.xyz - labels.xyz[:, :, None], axis=3)
    features, likeliest = node_features(people), people.likeliest()
    along = np.abs((misses[likeliest] * labels.xyz).sum(axis=2)) / np.linalg.norm(labels.xyz, axis=2)
    distances = errors[likeliest], along, np.sqrt(np.maximum(errors[likeliest] ** 2 - along**2, 0))
    unary, *log_means = np.zeros((4, J, len(FEATURES)))
    for joint in np.flatnonzero(np.arange(J) <= MIRRORED):  # left and right share their weights
        twins = [joint, MIRRORED[joint]]
        unary[twins] = fit_linear(features[:, twins], logistic, errors[:, twins] < RIGHT)
        for fitted, metres in zip(log_means, distances, strict=True):
            fitted[twins] = fit_linear(
                features[likeliest][:, twins], exponential, metres[:, twins].clip(max=1) / RIGHT
            )
    error, elongation = log_means[0], log_means[1] - log_means[2]
    error[:, FEATURES.index("bias")] += np.log(RIGHT)
    scores = log_expit(features @ unary[..., None])[..., 0]
    springs = learn_springs(at_average_size(people), scores, type_scores(people), errors, labels.visible)
    return {"unary": unary, "error": error, "elongation": elongation} | springs
