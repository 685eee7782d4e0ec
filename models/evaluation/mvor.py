"""The protocol of the MVOR data set (Srivastav et al., 2018): its own PCK, and COCO's AP for boxes."""

import contextlib
import io

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from clavicle.core.skeleton import UPPER_JOINTS
from clavicle.models.data.example import Labels
from clavicle.models.evaluation.detections import Detections, Figures, Pair, extents, intersections

COLUMNS = ("head", "shoulder", "hip", "elbow", "wrist")  # two joints each; the head's second is the neck
COVERED = 0.3  # the share of a label's extent that a candidate must cover
TOLERANCE = 0.2  # of the longer side of that extent
WHOLE_PIXELS = np.array([0, 0, 1, 1])


def joint_hits(labels: Labels, found: Detections) -> np.ndarray:
    """Whether each upper-body joint is right (P, 10), for the P labels that have a pose.

    A label takes its best-scoring candidate, which may serve others too. Unlabelled joints are misses.
    """
    truth = labels.xy[:, UPPER_JOINTS]
    truth = truth[np.isfinite(truth).any(axis=(1, 2))]
    if not len(found):
        return np.zeros(truth.shape[:2], bool)
    found = found.best_first()
    extent = extents(truth) + WHOLE_PIXELS
    sides = extent[:, 2:] - extent[:, :2]
    candidates = intersections(extent, found.extent + WHOLE_PIXELS) / sides.prod(axis=1)[:, None] > COVERED
    error = np.linalg.norm(found.xy[candidates.argmax(axis=1)][:, UPPER_JOINTS] - truth, axis=2)
    return candidates.any(axis=1)[:, None] & (error <= TOLERANCE * sides.max(axis=1)[:, None])


def box_figures(pairs: list[Pair]) -> Figures:
    """COCO's average precision and recall of boxes, in per cent."""
    with contextlib.redirect_stdout(io.StringIO()):  # pycocotools prints as it goes
        truth = _as_coco([(labels.box, np.ones(len(labels))) for labels, _ in pairs])
        scorer = COCOeval(truth, _as_coco([(found.box, found.score) for _, found in pairs]), "bbox")
        scorer.params.areaRng, scorer.params.areaRngLbl = scorer.params.areaRng[:1], ["all"]
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    places = {"ap": 0, "ap50": 1, "ap75": 2, "ar1": 6, "ar10": 7, "ar100": 8}
    return {name: 100 * float(scorer.stats[place]) for name, place in places.items()}


def _as_coco(frames: list[tuple[np.ndarray, np.ndarray]]) -> COCO:
    """Each frame's boxes and scores. Entries count from 1, because pycocotools takes id 0 for no match."""
    entries = [
        {"image_id": image, "bbox": box, "area": box[2] * box[3], "score": score}
        for image, (boxes, scores) in enumerate(frames)
        for box, score in zip(boxes.tolist(), scores.tolist(), strict=True)
    ]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(frames))],
        "categories": [{"id": 1}],
        "annotations": [
            entry | {"id": n, "category_id": 1, "iscrowd": 0} for n, entry in enumerate(entries, 1)
        ],
    }
    coco.createIndex()
    return coco


def score_mvor(pairs: list[Pair]) -> Figures:
    """PCK if poses were found, and otherwise the figures of the boxes, in per cent."""
    if any(len(found) for _, found in pairs) and not any(np.isfinite(found.xy).any() for _, found in pairs):
        return box_figures(pairs)
    hits = np.concatenate([joint_hits(*pair) for pair in pairs])
    if not len(hits):
        return box_figures(pairs)
    columns = (100 * hits.mean(axis=0).reshape(-1, 2).mean(axis=1)).tolist()
    parts = {f"pck_{name}": value for name, value in zip(COLUMNS, columns, strict=True)}
    return {"people": len(hits), "pck": 100 * float(hits.mean())} | parts
