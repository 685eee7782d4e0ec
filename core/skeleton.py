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
J = len(JOINTS)
_PARENT_KINDS = {
    "head": "neck",
    "shoulder": "neck",
    "hip": "neck",
    "elbow": "shoulder",
    "wrist": "elbow",
    "knee": "hip",
    "ankle": "knee",
}


def _kind(name: str) -> str:
    """A joint's name without its side."""
    return name.rpartition("_")[2]


def joints_of(*kinds: str) -> np.ndarray:
    """The indices of the joints of these kinds, such as "head" or "wrist", each left before right."""
    names = (side + kind for kind in kinds for side in ("", "left_", "right_"))
    return np.array([JOINTS.index(name) for name in names if name in JOINTS])


def per_joint(**by_kind: float) -> np.ndarray:
    """A table (J,) from a value for each kind of joint."""
    return np.array([by_kind[_kind(name)] for name in JOINTS])


def _parent(name: str) -> int:
    if name == "neck":
        return -1
    kind = _PARENT_KINDS[_kind(name)]
    return JOINTS.index(kind if kind in JOINTS else name.replace(_kind(name), kind))


def _twin(name: str) -> int:
    return JOINTS.index(name.replace("left", "right") if "left" in name else name.replace("right", "left"))


HEAD, NECK = JOINTS.index("head"), JOINTS.index("neck")
SHOULDERS, ELBOWS, WRISTS = joints_of("shoulder"), joints_of("elbow"), joints_of("wrist")
HIPS, KNEES, ANKLES = joints_of("hip"), joints_of("knee"), joints_of("ankle")
LEFT_SHOULDER, RIGHT_SHOULDER = SHOULDERS.tolist()
LEFT_ELBOW, RIGHT_ELBOW = ELBOWS.tolist()
LEFT_WRIST, RIGHT_WRIST = WRISTS.tolist()
LEFT_HIP, RIGHT_HIP = HIPS.tolist()
LEFT_KNEE, RIGHT_KNEE = KNEES.tolist()
LEFT_ANKLE, RIGHT_ANKLE = ANKLES.tolist()

# In each of these groups, a limb's joints come after their parents.
HEAD_AND_NECK = joints_of("head", "neck")
HEAD_AND_SHOULDERS = joints_of("head", "neck", "shoulder")
ARM_JOINTS, LEG_JOINTS = joints_of("elbow", "wrist"), joints_of("knee", "ankle")
LIMB_JOINTS = np.concatenate([ARM_JOINTS, LEG_JOINTS])
ARMS = np.array([SHOULDERS, ELBOWS, WRISTS]).T.copy()  # (2, 3): left, then right
TORSO_CORNERS = joints_of("shoulder", "hip")
UPPER_JOINTS = joints_of("head", "neck", "shoulder", "hip", "elbow", "wrist")

PARENTS = np.array([_parent(name) for name in JOINTS])  # a tree rooted at the neck
BONES = np.array([(parent, joint) for joint, parent in enumerate(PARENTS) if parent >= 0])
MIRRORED = np.array([_twin(name) for name in JOINTS])  # each joint's twin on the other side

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
