"""Steps 1 and 2 of `--method paper`."""

from collections.abc import Mapping
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from clavicle.core.frame import Frame
from clavicle.core.observations import Observations
from clavicle.core.templates.grid import Grid, Pyramid
from clavicle.core.templates.model import Templates
from clavicle.core.templates.readout import Readout
from clavicle.core.templates.search import search

# Metres within which one person's part (a column) leaves no room for another's (a row): a part excludes
# itself and its twin, and no head lies on someone else's body.
RADII = np.full((9, 9), -1.0)
RADII[1:, 1:] = np.where(np.kron(np.eye(4), np.ones((2, 2))), 0.07, -1.0)
RADII[0] = 0.26, 0.16, 0.16, 0.2, 0.2, 0.12, 0.12, 0.1, 0.1


class Evidence(NamedTuple):
    levels: list[tuple[Grid, np.ndarray]]  # each grid, with its appearance scores
    mask: None = None  # templates do not segment


class TemplateDetector:
    """Finds upper bodies with the templates that `train_templates` made. It keeps no state.

    Attributes
    ----------
    threshold : float
        The least score of a match; the lower it is, the less the search can prune.
    least_score : float
        The least probability of being someone, for a match to be reported.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.templates = Templates.from_arrays(arrays)
        self.readout = Readout(*(arrays[field.name] for field in fields(Readout)))
        self.threshold, self.least_score = float(arrays["threshold"]), float(arrays["least_score"])

    def detect(self, frame: Frame) -> Evidence:
        return Evidence(self.templates.evidence(Pyramid(frame, self.templates.appearance)))

    def assemble(self, frame: Frame, evidence: Evidence) -> Observations:
        people = self.readout(frame, search(self.templates, evidence.levels, self.threshold, RADII))
        return people[people.score >= self.least_score]
