"""Trains step 4: the average bones, the PCA of poses, and the blends that weigh a fit against step 2."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from clavicle.core import skeleton as s
from clavicle.core.arms.correction import body_size, pose_vector
from clavicle.core.arms.features import TORSO_JOINTS
from clavicle.core.arms.fitting import Fitter
from clavicle.core.arms.refinement import ELBOWS_AND_WRISTS
from clavicle.core.errors import ClavicleError
from clavicle.core.forest.trees import Forest
from clavicle.core.frame import Frame
from clavicle.core.observations import Observations
from clavicle.core.rows import Rows, column
from clavicle.core.segmentation.samples import sample_people
from clavicle.core.tracking.assignment import best_pairs
from clavicle.models.data.example import GeneratedExample, Labels
from clavicle.models.training.arms_blend import train_blend
from clavicle.models.training.noisy_truth import noisy_truth

FindPeople = Callable[[Frame], tuple[Observations, np.ndarray | None]]

PRIOR_PEOPLE = 2000  # the bones and the PCA come from the first scenes that hold so many
FEWEST_PEOPLE = 50
TOO_FEW = "Step 2 finds too few people in these scenes to learn the arms from. Ask for more scenes."
PCA_VARIANCE = 0.999
MATCH = 0.2  # metres, on average over the head, neck and shoulders
NOISY_SHARE = 0.5  # of the scenes are also fitted from the stand-in for step 2, half of them roughly


@dataclass(frozen=True, eq=False)
class Fits(Rows):
    """For each person: the features, the way from step 2 to the truth, and step 2's expected errors."""

    torso: np.ndarray = column(-1, dtype=np.float32)
    arms: np.ndarray = column(2, -1, dtype=np.float32)
    miss: np.ndarray = column(s.J, 3)
    error: np.ndarray = column(s.J)


def train_arms(
    examples: Iterable[GeneratedExample],
    forest: dict[str, np.ndarray],
    find_people: FindPeople,
    seed: int = 0,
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
    fits = collect(
        chain(early, examples), Forest.from_arrays(forest), Fitter(prior["lengths"]), find_people, seed
    )
    return prior | learn_blends(fits, seed)


def learn_prior(bodies: np.ndarray) -> dict[str, np.ndarray]:
    """The average bones and the principal components of true poses (N, 14, 3)."""
    bones = np.linalg.norm(bodies - bodies[:, s.PARENTS], axis=2).mean(axis=0) * (s.PARENTS >= 0)
    lengths = (bones + bones[s.MIRRORED]) / 2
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


def match(people: Observations, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the people and of the labels that show the same ones."""
    gaps = np.linalg.norm(people.xyz[:, None] - labels.xyz, axis=3)[..., s.HEAD_AND_SHOULDERS].mean(axis=2)
    true = best_pairs(np.nan_to_num(MATCH - gaps))
    return np.flatnonzero(true >= 0), true[true >= 0]


def collect(
    examples: Iterable[GeneratedExample], forest: Forest, fitter: Fitter, find_people: FindPeople, seed: int
) -> Fits:
    rng, batches = np.random.default_rng(seed), []
    for example in examples:
        attempts = [find_people(example.frame)]
        if rng.random() < NOISY_SHARE:
            attempts.append(noisy_truth(example, rng.random() < 0.5, rng)[:2])
        for people, mask in attempts:
            found, true = match(people, example.labels)
            if len(found):
                torsos, arms = fitter(people, forest(sample_people(people, mask)))
                arms, miss = arms.reshape(len(people), 2, -1), example.labels.xyz[true] - people.xyz[found]
                batches.append(Fits(torsos[found], arms[found], miss, people.error[found]))
    if sum(map(len, batches)) < FEWEST_PEOPLE:
        raise ClavicleError(TOO_FEW)
    return Fits.concatenate(batches)


def learn_blends(fits: Fits, seed: int) -> dict[str, np.ndarray]:
    torso = train_blend(fits.torso, fits.miss[:, TORSO_JOINTS], fits.error[:, TORSO_JOINTS], seed)
    arm = train_blend(
        fits.arms.reshape(2 * len(fits), -1),
        fits.miss[:, ELBOWS_AND_WRISTS].reshape(-1, 2, 3),
        fits.error[:, ELBOWS_AND_WRISTS].reshape(-1, 2),
        seed,
    )
    return torso.perceptron.arrays("torso") | arm.perceptron.arrays("arm")
