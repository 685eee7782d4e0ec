"""Scoring what was found against labels, by three protocols.

Each takes `(labels, found)` pairs, one for each frame, and gives its figures by name.
"""

from clavicle.models.evaluation.clavicle import score_clavicle
from clavicle.models.evaluation.detections import Detections, Pair
from clavicle.models.evaluation.mvor import score_mvor
from clavicle.models.evaluation.paper import (
    PAPER_PARTS,
    average_precision,
    box_outcomes,
    part_hits,
    part_pck,
    precision_recall,
    score_paper,
)

__all__ = [
    "PAPER_PARTS",
    "Detections",
    "Pair",
    "average_precision",
    "box_outcomes",
    "part_hits",
    "part_pck",
    "precision_recall",
    "score_clavicle",
    "score_mvor",
    "score_paper",
]
