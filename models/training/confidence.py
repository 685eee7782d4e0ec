"""Calibrates the confidence of joints, on scenes that no part has learned from."""

from collections.abc import Iterable

import numpy as np

from clavicle.core.confidence import Calibration
from clavicle.core.pipeline import Pipeline, Steps
from clavicle.models.data.example import Example
from clavicle.models.evaluation.clavicle import PCK_TOLERANCE, match, relative_errors
from clavicle.models.evaluation.detections import Detections
from clavicle.models.training.linear import fit_linear, logistic

RIDGE = 1.0  # towards the calibration that the steps have, which serves where people are few


def calibrate_confidence(steps: Steps, examples: Iterable[Example]) -> Calibration:
    pipeline, errors, right = Pipeline(steps), [np.zeros(0)], [np.zeros(0, bool)]
    for example in examples:
        estimate = pipeline.estimate(example.frame)
        found = Detections.of(pipeline.follow(example.frame, estimate))
        rows, _ = match(example.labels, found)
        misses = relative_errors(example.labels[rows >= 0], found.xy[rows[rows >= 0]])
        errors.append(estimate.observations.error[rows[rows >= 0]][np.isfinite(misses)])
        right.append(misses[np.isfinite(misses)] <= PCK_TOLERANCE)
    log_errors, known = np.log(np.concatenate(errors)), steps.confidence
    prior = known.sharpness * np.array([np.log(known.median_error), 1])
    bias, sharpness = fit_linear(
        np.c_[np.ones_like(log_errors), -log_errors], logistic, np.concatenate(right), RIDGE, prior
    )
    return (
        Calibration(round(np.exp(bias / sharpness).item(), 4), round(sharpness.item(), 3))
        if sharpness > 0
        else known
    )
