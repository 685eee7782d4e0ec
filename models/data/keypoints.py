"""From the keypoints of a COCO file, whatever their names and order, to our 14 joints."""

import re
from collections.abc import Sequence

import numpy as np

from clavicle.core.skeleton import JOINTS, UPPER_JOINTS

_PAIRS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
COCO_JOINTS = ("nose", *(f"{side}_{joint}" for joint in _PAIRS for side in ("left", "right")))
MVOR_JOINTS = tuple(JOINTS[joint] for joint in UPPER_JOINTS)
USUAL_NAMES = {len(names): names for names in (MVOR_JOINTS, JOINTS, COCO_JOINTS)}

# What stands in for a joint that a layout lacks: the mean of the first group that is complete, as in MVOR.
STAND_INS = {
    "head": [
        "left_eye right_eye",
        "left_ear right_ear",
        "nose",
        "right_eye",
        "left_eye",
        "right_ear",
        "left_ear",
    ],
    "neck": ["left_shoulder right_shoulder", "right_shoulder", "left_shoulder"],
}


def plain_name(name: str) -> str:
    """Our spelling of a name: Left Shoulder, leftShoulder, LShoulder and shoulder_l give left_shoulder."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", name)]
    words = [{"l": "left", "r": "right"}.get(word, word) for word in words]
    return "_".join(sorted(words, key=lambda word: word not in ("left", "right")))


def to_joints(values: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Values (N, K, C) of the named keypoints as (N, 14, C). NaN marks what is missing, in both."""
    joints = np.full((len(values), len(JOINTS), values.shape[2]), np.nan)
    for column, joint in zip(joints.swapaxes(0, 1), JOINTS, strict=True):
        for group in map(str.split, [joint] if joint in names else STAND_INS.get(joint, [])):
            if set(group) <= set(names):
                missing = np.isnan(column[:, 0])
                column[missing] = values[missing][:, [names.index(name) for name in group]].mean(axis=1)
    return joints


def tight_boxes(xy: np.ndarray) -> np.ndarray:
    """Left, top, width and height (N, 4) round the upper bodies of joints (N, 14, 2); NaN for none."""
    low, high = np.fmin.reduce(xy[:, UPPER_JOINTS], axis=1), np.fmax.reduce(xy[:, UPPER_JOINTS], axis=1)
    return np.hstack([low, high - low])
