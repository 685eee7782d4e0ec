import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from clavicle.core.angles import ANGLES, joint_angles
from clavicle.core.skeleton import JOINTS

SEEN = np.ones(14, bool)


def seated(**changes):
    """Upright on a chair, with the left arm hanging and the right one held out and bent."""
    joints = {
        "head": (0, -0.7, 0),
        "neck": (0, -0.5, 0),
        "left_shoulder": (0.2, -0.5, 0),
        "right_shoulder": (-0.2, -0.5, 0),
        "left_hip": (0.2, 0, 0),
        "right_hip": (-0.2, 0, 0),
        "left_elbow": (0.2, -0.2, 0),
        "right_elbow": (-0.5, -0.5, 0),
        "left_wrist": (0.2, 0.1, 0),
        "right_wrist": (-0.3, -0.7, 0),
        "left_knee": (0.2, 0, -0.4),
        "right_knee": (-0.2, 0, -0.4),
        "left_ankle": (0.2, 0.4, -0.4),
        "right_ankle": (-0.2, 0.3, -0.7),
    } | changes
    return np.array([joints[name] for name in JOINTS], float)


@given(st.tuples(*[st.floats(-3, 3)] * 3))
def test_angles_are_the_same_from_any_side(turn):
    angles = joint_angles(Rotation.from_rotvec(turn).apply(seated()) + turn, SEEN)
    assert dict(zip(ANGLES, angles, strict=True)) == pytest.approx(
        {"left_elbow": 180, "right_elbow": 45, "left_shoulder": 0, "right_shoulder": 90}
        | {"left_hip": 90, "right_hip": 90, "left_knee": 90, "right_knee": 135},
        abs=1e-6,
    )


def unknown(xyz, visible):
    return {name for name, angle in zip(ANGLES, joint_angles(xyz, visible), strict=True) if np.isnan(angle)}


def test_an_angle_that_rests_on_a_hidden_joint_is_unknown():
    assert unknown(seated(), np.array(JOINTS) != "left_hip") == {"left_shoulder", "left_hip", "left_knee"}


def test_an_angle_without_two_segments_is_unknown():
    assert unknown(seated(right_ankle=(np.nan,) * 3, left_wrist=(0.2, -0.2, 0)), SEEN) == {
        "right_knee",
        "left_elbow",
    }
