"""The paper's baseline for detection: a deformable part model, which gives boxes and no joints."""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.frame import Frame
from clavicle.core.templates.grid import Grid, Pyramid
from clavicle.core.templates.model import Match, Templates
from clavicle.core.templates.search import MOST_PEOPLE, search

THRESHOLD = -0.7
APART = 0.3  # metres between two people's roots
MOST_OVERLAP = 0.5  # of their boxes


class BoxDetector:
    """Finds upper bodies with the model that `train_dpm` made. It keeps no state."""

    def __init__(self, arrays: Mapping[str, np.ndarray], threshold: float = THRESHOLD) -> None:
        self.templates, self.corners, self.threshold = (
            Templates.from_arrays(arrays),
            arrays["corners"],
            threshold,
        )

    def __call__(self, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        """Scores (N,), and boxes (N, 4) as left, top, width and height in pixels."""
        return self.boxes(self.templates.evidence(Pyramid(frame, self.templates.appearance)), frame.camera)

    def boxes(
        self, evidence: Iterable[tuple[Grid, np.ndarray]], camera: Camera, most: int = MOST_PEOPLE
    ) -> tuple[np.ndarray, np.ndarray]:
        radii = np.full((len(self.templates.bias),) * 2, -1.0)
        radii[0, 0] = APART
        matches = search(self.templates, evidence, self.threshold, radii, most)
        scores, boxes = np.array([found.match.score for found in matches]), np.zeros((len(matches), 4))
        for row, found in enumerate(matches):
            corners = found.match.cells[0] + (
                self.corners[found.match.types[0]] @ layout(found.match)
            ).reshape(2, 2)
            low, high = camera.project(found.grid.camera.back_project(corners, np.ones(2)))
            boxes[row] = *low, *(high - low)
        kept = list(cv2.dnn.NMSBoxes(boxes.tolist(), (scores - self.threshold).tolist(), 0, MOST_OVERLAP))
        return scores[kept], boxes[kept]


def layout(match: Match) -> np.ndarray:
    """1, then each part's cell from the root's. A box's corners are linear in these."""
    return np.r_[1, (match.cells[1:] - match.cells[0]).ravel()]
