"""The joints, bones and body parts. Left is the person's own left."""

import numpy as np

JOINTS = (
    "head",
    "neck",
    "left_shoulder",
    "right_shoulder",
    "left_hip",
    "right_hip",
    "left_elbow",
    "right_elbow",
    "left_wrist",
    "right_wrist",
    "left_knee",
    "right_knee",
    "left_ankle",
    "right_ankle",
)
HEAD, NECK = 0, 1
LEFT_SHOULDER, RIGHT_SHOULDER, LEFT_HIP, RIGHT_HIP = 2, 3, 4, 5
LEFT_ELBOW, RIGHT_ELBOW, LEFT_WRIST, RIGHT_WRIST = 6, 7, 8, 9
LEFT_KNEE, RIGHT_KNEE, LEFT_ANKLE, RIGHT_ANKLE = 10, 11, 12, 13
UPPER_BODY = 10  # the first ten joints

PARENTS = np.array([1, -1, 1, 1, 1, 1, 2, 3, 6, 7, 4, 5, 10, 11])  # a tree rooted at the neck
BONES = np.array([(parent, joint) for joint, parent in enumerate(PARENTS) if parent >= 0])
MIRRORED = np.array([0, 1, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12])  # each joint's twin on the other side

# The forest's eight upper-body parts. A forearm includes its hand.
PARTS = (
    "head",
    "torso",
    "left_shoulder",
    "right_shoulder",
    "left_upper_arm",
    "right_upper_arm",
    "left_forearm",
    "right_forearm",
)
LOWER_BODY = len(PARTS)  # in a picture of part labels: hips and legs
NO_PART = 255  # in a picture of part labels: not a person
