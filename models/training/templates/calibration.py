"""Fit the readout to matches in frames that the templates were not trained on."""

from collections.abc import Iterable
from dataclasses import asdict

import numpy as np
from scipy.special import expit

from clavicle.core.skeleton import HEAD
from clavicle.core.templates.detector import RADII
from clavicle.core.templates.grid import PITCH, Pyramid
from clavicle.core.templates.model import Templates
from clavicle.core.templates.readout import JOINT_OF_PART, Readout, cue_count, cues, surface_depths
from clavicle.core.templates.search import search
from clavicle.models.data.example import Example
from clavicle.models.training.linear import fit_linear, logistic
from clavicle.models.training.templates.windows import SAME_PERSON, cells_of, joint_pixels

HEAD_PART = JOINT_OF_PART.tolist().index(HEAD)
FLOOR = -0.6  # the score from which matches are gathered
EXTRA = 3  # the most matches in a frame, beyond its head count
PRECISION = 0.9  # the share of reported matches that must be someone
RIDGE = 10.0
NEAR = 0.2  # metres: only a part this near to its joint teaches the shift to it
RADIUS, USUAL_ERROR = 0.06, 0.12  # metres: assumed where the labels say nothing


def calibrate(templates: Templates, examples: Iterable[Example]) -> dict[str, np.ndarray]:
    """The arrays of a `Readout`, and a `TemplateDetector`'s "threshold" and "least_score"."""
    rows, errors, seen = [], [], []
    for example in examples:
        pyramid, labels = Pyramid(example.frame, templates.appearance), example.labels
        joints, free = joint_pixels(example.frame, labels)[:, JOINT_OF_PART], np.ones(len(labels), bool)
        for found in search(templates, templates.evidence(pyramid), FLOOR, RADII, len(labels) + EXTRA):
            moved = cells_of(pyramid, found.grid, joints) - found.match.cells
            gaps = np.where(
                free, np.nan_to_num(np.linalg.norm(moved[:, HEAD_PART], axis=1), nan=np.inf), np.inf
            )
            error, visible = np.full((len(JOINT_OF_PART), 3), np.nan), np.zeros(len(JOINT_OF_PART), bool)
            if gaps.min(initial=np.inf) < SAME_PERSON:
                person = gaps.argmin()
                behind = labels.xyz[person, JOINT_OF_PART, 2] - surface_depths(found)
                error, visible = np.c_[moved[person] * PITCH, behind], labels.visible[person, JOINT_OF_PART]
                free[person] = False
            rows.append(cues(found))
            errors.append(error)
            seen.append(visible)
    size = cue_count(*templates.bias.shape)
    known, shape = np.reshape(rows, (-1, size)), (len(rows), len(JOINT_OF_PART))
    moves = np.reshape(errors, (*shape, 3))
    readout = _fit(known, moves, np.reshape(seen, shape))
    score = expit(known @ readout.person)
    least = least_score(score, np.isfinite(moves[:, HEAD_PART, 0]))
    reported = known[score >= least, 1]
    threshold = np.quantile(reported, 0.02) if len(reported) > 50 else FLOOR / 2
    return asdict(readout) | {"threshold": np.array(threshold), "least_score": np.array(least)}


def least_score(score: np.ndarray, someone: np.ndarray) -> float:
    """The lowest cut that gives `PRECISION`, but none under a half; a half too where matches are too few."""
    order = np.argsort(-score)
    precise = np.cumsum(someone[order]) >= PRECISION * np.arange(1, len(order) + 1)
    return max(float(score[order][precise][-1]), 0.5) if precise.sum() > 50 else 0.5


def _fit(known: np.ndarray, errors: np.ndarray, seen: np.ndarray) -> Readout:
    """From cues (N, C), each part's way to its joint (N, 9, 3), NaN if unknown, and its visibility (N, 9)."""
    one, match_score = np.eye(known.shape[1])[:2]
    someone = np.isfinite(errors[:, HEAD_PART, 0])
    shift, log_error, visible = [], [], []
    for error, sight in zip(errors.transpose(1, 0, 2), seen.T, strict=True):
        near = np.where(np.linalg.norm(error[:, :2], axis=1, keepdims=True) < NEAR, error, np.nan)
        near[np.abs(near[:, 2]) > 4 * NEAR] = np.nan
        shift.append([ridge(known, near[:, axis], one * usual) for axis, usual in enumerate((0, 0, RADIUS))])
        left = error - known @ np.transpose(shift[-1])
        distance = np.hypot(np.linalg.norm(left[:, :2], axis=1), np.nan_to_num(left[:, 2])).clip(0.01, 1)
        logs = ridge(known, np.log(distance), one * np.log(USUAL_ERROR))
        ratios = distance / np.exp(known @ logs)  # the mean of a log is less than the log of the mean
        log_error.append(logs + one * np.log((np.nansum(ratios) + 1) / (np.isfinite(ratios).sum() + 1)))
        visible.append(fit_linear(known[someone], logistic, sight[someone], RIDGE, one))
    person = fit_linear(known, logistic, someone, RIDGE, 4 * match_score)
    return Readout(person, np.array(shift), np.array(log_error), np.array(visible))


def ridge(inputs: np.ndarray, targets: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Least-squares weights (C,), drawn towards a prior, for the targets (N,) that are not NaN."""
    inputs, targets = inputs[np.isfinite(targets)], targets[np.isfinite(targets)]
    penalty = RIDGE * np.eye(len(prior))
    return prior + np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ (targets - inputs @ prior))
