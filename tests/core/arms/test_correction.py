import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from clavicle.core import skeleton as s
from clavicle.core.arms import correction as c

SURE = np.full(14, 0.02)


@pytest.fixture
def body():
    """Facing the camera, with the forearms held out toward it."""
    joints = np.full((14, 3), np.nan)
    joints[:2] = (0, -0.22, -0.02), (0, 0, 0)
    joints[2:10:2] = (0.177, 0, 0), (0.1, 0.465, 0), (0.23, 0.25, -0.03), (0.17, 0.27, -0.25)
    joints[3:10:2] = joints[2:10:2] * (-1, 1, 1)
    return joints + np.array([0.3, -0.2, 3])


@pytest.fixture
def pca(models):
    return [models[1][f"pca_{name}"] for name in ("mean", "components", "deviations")]


def doubting(joint):
    return np.where(np.arange(14) == joint, 0.2, SURE)


def angle(a, b):
    return math.acos(a @ b / np.linalg.norm(a) / np.linalg.norm(b))


def test_a_sound_pose_is_left_alone(body, pca, models):
    joints, lengths = body.copy(), models[1]["lengths"]
    c.project(joints, SURE, 1.0, *pca)
    c.correct_lengths(joints, SURE, 1.0, lengths)
    c.correct_angles(joints)
    np.testing.assert_allclose(joints, body, atol=0.003)


def test_the_pose_vector_ignores_place_turn_and_size(body):
    moved = 0.7 * body @ Rotation.from_rotvec([1, 2, 0.5]).as_matrix() + 1
    np.testing.assert_allclose(c.pose_vector(moved, 0.7), c.pose_vector(body, 1.0), atol=1e-9)
    np.testing.assert_allclose(c.body_axes(body), [(1, 0, 0), (0, -1, 0), (0, 0, -1)], atol=1e-9)


def test_a_child_is_smaller(body, models):
    adult, child = (c.body_size(scale * body, SURE, models[1]["lengths"]) for scale in (1, 0.7))
    assert adult == pytest.approx(1, abs=0.02)
    assert 0.7 < child < 0.8


def test_projection_matches_numpy_and_pulls_a_stray_joint_back(body, pca):
    mean, components, deviations = pca
    joints = body.copy()
    joints[s.LEFT_ELBOW, 2] += 0.7
    amounts = (components @ (c.pose_vector(joints, 1.0) - mean)).clip(-3 * deviations, 3 * deviations)
    expected = (mean + amounts @ components).reshape(-1, 3) @ np.array(c.body_axes(joints)) + joints[s.NECK]
    anyhow = joints.copy()
    c.project(anyhow, np.full(14, 1e3), 1.0, *pca)
    np.testing.assert_allclose(anyhow[s.UPPER_JOINTS], expected, atol=1e-6)

    c.project(joints, doubting(s.LEFT_ELBOW), 1.0, *pca)
    errors = np.linalg.norm(joints - body, axis=1)[s.UPPER_JOINTS]
    assert errors[s.LEFT_ELBOW] < 0.55
    assert np.delete(errors, s.LEFT_ELBOW).max() < 0.02


def test_a_long_forearm_gives_way_at_its_doubtful_end(body, models):
    joints = body.copy()
    joints[s.RIGHT_WRIST] += 1.5 * (body[s.RIGHT_WRIST] - body[s.RIGHT_ELBOW])
    c.correct_lengths(joints, doubting(s.RIGHT_WRIST), 1.0, models[1]["lengths"])
    np.testing.assert_allclose(joints, body, atol=0.06)


@pytest.mark.parametrize("side", [0, 1])
def test_impossible_angles_are_opened_without_changing_a_length(body, side):
    shoulder, elbow, wrist = s.LEFT_SHOULDER + side, s.LEFT_ELBOW + side, s.LEFT_WRIST + side
    folded = body.copy()
    folded[wrist] = body[shoulder] + (0, 0.03, -0.02)
    length = np.linalg.norm(folded[wrist] - folded[elbow])
    c.correct_angles(folded)
    assert angle(folded[shoulder] - folded[elbow], folded[wrist] - folded[elbow]) == pytest.approx(
        c.TIGHTEST_ELBOW
    )
    assert np.linalg.norm(folded[wrist] - folded[elbow]) == pytest.approx(length)

    across_the_back = np.array([2 * side - 1, 0, 1])
    body[elbow] = body[shoulder] + 0.18 * across_the_back + (0, 0.05, 0)
    c.correct_angles(body)
    assert angle(body[elbow] - body[shoulder], across_the_back) == pytest.approx(c.OUT_OF_REACH)
