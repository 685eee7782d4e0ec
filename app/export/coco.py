"""COCO keypoint results, where a frame's number is its image's id."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from clavicle.app.files import atomically
from clavicle.app.log import Log
from clavicle.app.log.format import encode
from clavicle.app.progress import counted
from clavicle.core.skeleton import JOINTS, UPPER_JOINTS


def write_coco(chunks: Iterable[Log], path: Path, *, upper_body: bool = False) -> str:
    count = 0
    with atomically(path) as scratch, scratch.open("wb") as file:
        file.write(b"[")
        for chunk in chunks:
            for result in _results(chunk, UPPER_JOINTS if upper_body else np.arange(len(JOINTS))):
                file.write((b",\n" if count else b"\n") + result)
                count += 1
        file.write(b"\n]\n")
    return f"Wrote {counted(count, 'result')} to {path}."


def _results(log: Log, joints: np.ndarray) -> Iterator[bytes]:
    people = log.people
    keypoints = np.dstack([people.xy.round(2), 1 + people.visible])[:, joints]
    keypoints[np.isnan(keypoints).any(axis=2)] = 0  # COCO's mark for a joint that is not there
    columns = {
        "image_id": log.frame[log.row],
        "category_id": np.ones_like(people.ids),
        "track_id": people.ids,
        "score": people.score,
        "bbox": people.box,
        "keypoints": np.ascontiguousarray(keypoints.reshape(len(people), 3 * len(joints))),
        "keypoints_3d": np.ascontiguousarray(people.xyz[:, joints].round(4)),
        "keypoint_scores": np.ascontiguousarray(np.nan_to_num(people.confidence[:, joints])),
    }
    for row in zip(*columns.values(), strict=True):
        yield encode(dict(zip(columns, row, strict=True))).rstrip()
