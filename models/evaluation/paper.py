"""PCK for each part and average precision, as the paper on 3D pictorial structures defines them."""

from collections.abc import Iterable

import numpy as np

from clavicle.models.data.example import Labels
from clavicle.models.data.keypoints import tight_boxes
from clavicle.models.evaluation.detections import Detections, Figures, Pair, overlaps

PAPER_PARTS = {"head": [0], "shoulder": [2, 3], "elbow": [6, 7], "wrist": [8, 9], "hip": [4, 5]}
TOLERANCE = 0.2  # of the longer side of a person's box
POSE_OVERLAP = 0.3  # of boxes, for a pose to count as an attempt at a person
BOX_OVERLAP = 0.5  # for a detection to be right


def part_hits(labels: Labels, found: Detections) -> tuple[np.ndarray, np.ndarray]:
    """For one frame, how many of each of the `PAPER_PARTS` are right (5,), and how many are labelled (5,).

    From the best score down, each pose goes to the free label that it overlaps most. Difficult people
    are not counted, and all joints of a person who gets no pose are wrong.
    """
    found = found.best_first()
    chosen = np.full(labels.xy.shape, np.nan)
    free = np.ones(len(labels), bool)
    by_joints = overlaps(tight_boxes(found.xy), tight_boxes(labels.xy))  # others draw their boxes otherwise
    for xy, overlap in zip(found.xy, np.maximum(overlaps(found.box, labels.box), by_joints), strict=True):
        if (overlap * free).max(initial=0) > POSE_OVERLAP:
            person = (overlap * free).argmax()
            chosen[person], free[person] = xy, False
    error = np.linalg.norm(chosen - labels.xy, axis=2)
    right = (error < TOLERANCE * labels.box[:, 2:].max(axis=1, keepdims=True))[~labels.difficult]
    labelled = np.isfinite(labels.xy[~labels.difficult, :, 0])
    hits, counts = (
        [table[:, joints].sum() for joints in PAPER_PARTS.values()] for table in (right, labelled)
    )
    return np.array(hits), np.array(counts)


def part_pck(hits: np.ndarray, counts: np.ndarray) -> Figures:
    """Per cent right for each part that has labels, and their mean as "pck", from sums of `part_hits`."""
    parts = zip(PAPER_PARTS, hits.tolist(), counts.tolist(), strict=True)
    figures = {f"pck_{part}": 100 * hit / count for part, hit, count in parts if count}
    return {"pck": sum(figures.values()) / len(figures)} | figures if figures else {}


def box_outcomes(labels: Labels, found: Detections, difficult: bool) -> tuple[np.ndarray, np.ndarray, int]:
    """For one frame, the scores (D,) of the detections that count, which are right (D,), and the people.

    A second detection of anyone is wrong. Unless `difficult` people count, the first detection of one is
    neither right nor wrong.
    """
    found = found.best_first()
    counted = np.ones(len(labels), bool) if difficult else ~labels.difficult
    free = np.ones(len(labels), bool)
    right, kept = np.zeros(len(found), bool), np.ones(len(found), bool)
    for row, overlap in enumerate(overlaps(found.box, labels.box)):
        if (overlap * free).max(initial=0) > BOX_OVERLAP:
            person = (overlap * free).argmax()
            right[row], kept[row], free[person] = True, counted[person], False
    return found.score[kept], right[kept], int(counted.sum())


def precision_recall(outcomes: Iterable[tuple[np.ndarray, np.ndarray, int]]) -> tuple[np.ndarray, np.ndarray]:
    """Precision and recall, from 0 to 1, at each score from the best down, from frames' `box_outcomes`."""
    scores, right, people = zip((np.zeros(0), np.zeros(0, bool), 0), *outcomes, strict=True)
    score = np.concatenate(scores)
    order = np.argsort(-score, kind="stable")
    ends = np.flatnonzero(np.diff(score[order], append=-np.inf))  # equal scores pass a threshold together
    found = np.cumsum(np.concatenate(right)[order])[ends]
    return found / (ends + 1), found / max(sum(people), 1)


def average_precision(precision: np.ndarray, recall: np.ndarray) -> float:
    """The area under the curve in per cent, with precision made to fall steadily, as in PASCAL VOC."""
    return 100 * float(np.maximum.accumulate(precision[::-1])[::-1] @ np.diff(recall, prepend=0))


def curves(pairs: list[Pair]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Precision and recall for "normal" people, and for "normal_and_difficult" ones."""
    return {
        name: precision_recall(box_outcomes(labels, found, difficult) for labels, found in pairs)
        for name, difficult in (("normal", False), ("normal_and_difficult", True))
    }


def score_paper(pairs: list[Pair]) -> Figures:
    """PCK, unless only boxes were found, and the two average precisions, in per cent."""
    figures: Figures = {}
    if any(np.isfinite(found.xy).any() for _, found in pairs) or not any(len(found) for _, found in pairs):
        totals = sum((np.array(part_hits(*pair)) for pair in pairs), np.zeros((2, len(PAPER_PARTS))))
        figures = part_pck(*totals)
    if any(len(labels) for labels, _ in pairs):
        figures |= {f"ap_{name}": average_precision(*curve) for name, curve in curves(pairs).items()}
    return figures
