"""Trains step 4: the average bones, the PCA of poses, and the blends that weigh a fit against step 2."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from itertools import chain

import numpy as np
from scipy.optimize import linear_sum_assignment

from clavicle.core import skeleton as s
from clavicle.core.arms.correction import body_size, pose_vector
from clavicle.core.arms.evidence import TRUNK
from clavicle.core.arms.fitting import Fitter
from clavicle.core.arms.refiner import ELBOWS_AND_WRISTS
from clavicle.core.errors import ClavicleError
from clavicle.core.forest.ownership import sample_people
from clavicle.core.forest.trees import Forest
from clavicle.core.frame import Frame
from clavicle.core.people import Poses, Rows
from clavicle.models.data.example import GeneratedExample, Labels
from clavicle.models.training.arms_blend import train_blend
from clavicle.models.training.forest_guesses import guess

Detector = Callable[[Frame], tuple[Poses, np.ndarray | None]]

PRIOR_PEOPLE = 2000  # the bones and the PCA come from the first scenes that hold so many
FEWEST_PEOPLE = 50
TOO_FEW = "Step 2 finds too few people in these scenes to learn the arms from. Ask for more scenes."
PCA_VARIANCE = 0.999
MATCH = 0.2  # metres, on average over the head, neck and shoulders
GUESS_SHARE = 0.5  # of the scenes are also fitted from the stand-in for step 2, half of them roughly


@dataclass(frozen=True, eq=False)
class Lessons(Rows):
    """For each fitted person: the descriptions, and step 2's error (14, 3) and spread (14,)."""

    trunk: np.ndarray
    arms: np.ndarray
    miss: np.ndarray
    spread: np.ndarray


def train_arms(
    examples: Iterable[GeneratedExample], forest: dict[str, np.ndarray], detector: Detector, seed: int = 0
) -> dict[str, np.ndarray]:
    """The arrays of the model called "arms", for a forest and a step 2. Use scenes that neither has seen."""
    examples, early = iter(examples), []
    bodies: list[np.ndarray] = []
    for example in examples:
        early.append(example)
        bodies.extend(example.labels.xyz)
        if len(bodies) >= PRIOR_PEOPLE:
            break
    if len(bodies) < FEWEST_PEOPLE:
        raise ClavicleError(TOO_FEW)
    prior = learn_prior(np.array(bodies))
    lessons = collect(
        chain(early, examples), Forest.from_arrays(forest), Fitter(prior["lengths"]), detector, seed
    )
    return prior | learn_blends(lessons, seed)


def learn_prior(bodies: np.ndarray) -> dict[str, np.ndarray]:
    """The average bones and the principal components of true poses (N, 14, 3)."""
    upper = np.arange(s.UPPER_BODY)
    bones = np.linalg.norm(bodies[:, upper] - bodies[:, s.PARENTS[upper]], axis=2) * (upper != s.NECK)
    lengths = (bones.mean(axis=0) + bones.mean(axis=0)[s.MIRRORED[upper]]) / 2
    exact = np.zeros(len(s.JOINTS))
    bodies = np.ascontiguousarray(np.concatenate([bodies, bodies[:, s.MIRRORED] * (-1, 1, 1)]))
    poses = np.array([pose_vector(joints, body_size(joints, exact, lengths)) for joints in bodies])
    variances, components = np.linalg.eigh(np.cov(poses.T))
    kept = np.cumsum(variances) > (1 - PCA_VARIANCE) * variances.sum()
    return {
        "lengths": lengths,
        "pca_mean": poses.mean(axis=0),
        "pca_components": np.ascontiguousarray(components.T[kept]),
        "pca_deviations": np.sqrt(variances[kept]),
    }


def match(poses: Poses, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the poses and of the labels that show the same people."""
    gaps = np.linalg.norm(poses.xyz[:, None, :4] - labels.xyz[None, :, :4], axis=3).mean(axis=2)
    found, true = linear_sum_assignment(np.fmin(gaps, 2 * MATCH))
    close = gaps[found, true] < MATCH
    return found[close], true[close]


def collect(
    examples: Iterable[GeneratedExample], forest: Forest, fitter: Fitter, detector: Detector, seed: int
) -> Lessons:
    rng, batches = np.random.default_rng(seed), []
    for example in examples:
        frame, labels = example.frame, example.labels
        attempts = [detector(frame)]
        if rng.random() < GUESS_SHARE:
            attempts.append(guess(example, rng.random() < 0.5, rng)[:2])
        for poses, mask in attempts:
            found, true = match(poses, labels)
            if len(found):
                trunks, arms = fitter(frame, poses, forest(sample_people(frame, poses, mask)))
                arms, miss = arms.reshape(len(poses), 2, -1), labels.xyz[true] - poses.xyz[found]
                batches.append(Lessons(trunks[found], arms[found], miss, poses.spread[found]))
    if sum(map(len, batches)) < FEWEST_PEOPLE:
        raise ClavicleError(TOO_FEW)
    return Lessons(*(np.concatenate([getattr(b, field.name) for b in batches]) for field in fields(Lessons)))


def learn_blends(lessons: Lessons, seed: int) -> dict[str, np.ndarray]:
    trunk = train_blend(lessons.trunk, lessons.miss[:, TRUNK], lessons.spread[:, TRUNK], seed)
    arm = train_blend(
        lessons.arms.reshape(2 * len(lessons), -1),
        lessons.miss[:, ELBOWS_AND_WRISTS].reshape(-1, 2, 3),
        lessons.spread[:, ELBOWS_AND_WRISTS].reshape(-1, 2),
        seed,
    )
    return trunk.arrays("trunk") | arm.arrays("arm")
