"""COCO result files: a list of the people that any detector found."""

from pathlib import Path

import numpy as np

from clavicle.models.data import coco
from clavicle.models.data.entries import Entry, read_json
from clavicle.models.data.keypoints import to_joints
from clavicle.models.evaluation.detections import Detections, extents


def read_results(path: Path, labels: coco.LabelFile) -> list[Detections]:
    """What was found in each of the labelled pictures. Results for other pictures are left out."""
    loaded = read_json(path)
    file = Entry({"annotations": loaded} if isinstance(loaded, list) else loaded, "the top level", path)
    results = coco.only_people(file.entries("annotations", "result"), labels.categories)
    ids = [picture.id for picture in labels.pictures]
    known = set(ids)
    if results and not any(result.text("image_id") in known for result in results):
        raise results[0].fault(
            f"is for an image that {labels.path} lacks, as are all the others. Check the files"
        )
    results = [result for result in results if result.text("image_id") in known]

    key = "coco_keypoints" if any(result.has("coco_keypoints") for result in results) else "keypoints"
    names = coco.usual_names(results, key, labels.keypoint_names)
    points = coco.image_points(results, key, names)[..., :2]
    xy = to_joints(points, names)
    for result in results:
        if not (result.has(key) or result.has("bbox")):
            raise result.fault('has neither "keypoints" nor a "bbox". Give it one of them')
    found = Detections(
        ids=coco.track_ids(results),
        score=np.array([result.number("score", 1.0) for result in results]),
        box=np.nan_to_num(coco.boxes(results, xy)),
        xy=xy,
        xyz=coco.space_points(results, names, coco.file_unit(file)),
        extent=extents(points),
    )
    return [found[rows] for rows in coco.rows_by_image(results, ids, labels.path).values()]
