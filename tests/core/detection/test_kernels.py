import numpy as np
import pytest
from scipy.ndimage import map_coordinates, maximum_filter

from clavicle.core.detection import layout, tokens
from clavicle.core.detection.candidates import find_candidates
from clavicle.core.detection.heatmaps import JOINT_DEPTHS, peaks, surface_depth
from clavicle.core.detection.layout import UNIT, TrunkOutput
from clavicle.core.detection.proposals import propose
from clavicle.core.skeleton import HEAD, HIPS, LEFT_WRIST, NECK, RIGHT_WRIST, UPPER_JOINTS

FEATURES, FOCAL, STRIDE, MIDDLE = 48, 176.0, 4, 1.5


def output(depth, maps, features=None):
    features = np.zeros((24, 32, FEATURES), np.float32) if features is None else features
    return TrunkOutput(depth, features, maps, FOCAL, STRIDE)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def maps(rng):
    """One person, whose joints are all visible and level with their neck; and no peaks."""
    maps = np.full((24, 32, layout.CHANNELS), -9, np.float32)
    maps[10, 12, layout.ACROSS : layout.DEEPER] = rng.uniform(-2, 2, 28)
    maps[10, 12, layout.DEEPER : layout.VISIBLE], maps[10, 12, layout.VISIBLE : layout.MASK] = 0, 3
    maps[10, 12, [layout.ACROSS + NECK, layout.DOWN + NECK]] = 0
    maps[10, 12, layout.NECK_ANCHOR] = 2
    return maps


def wall(depth):
    return np.full((96, 128), depth, np.float32)


def test_peaks_match_a_maximum_filter(rng):
    maps = rng.normal(size=(20, 30, 3)).astype(np.float32)
    logit = maps[..., 1]
    expected = (logit == maximum_filter(logit, 3)) & (logit > 0.5)
    np.testing.assert_array_equal(peaks(maps, 1, 0.5), np.c_[np.argwhere(expected), logit[expected]])


@pytest.mark.parametrize(("u", "v"), [(10, 12), (0, 1), (29, 19), (-9, 5)])
def test_the_surface_is_the_median_within_reach(rng, u, v):
    z = np.float32(rng.uniform(1, 3, (20, 30)) * (rng.random((20, 30)) > 0.2))
    patch = z[max(v - 2, 0) : v + 3, max(u - 2, 0) : max(u + 3, 0)]
    near = patch[np.abs(patch - 2) < 0.7]
    assert surface_depth(z, float(u), float(v), 1.0, 2.0, 0.7) == pytest.approx(
        np.median(near) if len(near) > 3 else 0
    )


def test_a_proposal_takes_its_depth_from_all_its_joints_and_not_from_what_hides_the_neck(maps):
    z = wall(3)
    z[39:45, 47:53] = 2
    joints, depth = propose(output(z, maps)).joints[0], 3 + np.median(JOINT_DEPTHS[UPPER_JOINTS])
    offsets = maps[10, 12, layout.ACROSS : layout.DEEPER].reshape(2, 14).T * UNIT * FOCAL / joints[NECK, 2]
    assert joints[:, 2] == pytest.approx(depth, abs=0.021)
    assert joints[:, :2] == pytest.approx(np.array([12, 10]) * STRIDE + MIDDLE + offsets)


def test_a_neck_with_no_readings_near_has_no_proposal(maps):
    assert len(propose(output(wall(0), maps)).joints) == 0


def test_a_head_or_a_pelvis_proposes_only_someone_whom_no_neck_does(maps):
    for anchor, joints, cell in (layout.HEAD_ANCHOR, [HEAD], (6, 12)), (layout.PELVIS_ANCHOR, HIPS, (17, 12)):
        for start, steps in zip((layout.DOWN, layout.ACROSS), np.subtract(cell, (10, 12)), strict=True):
            maps[10, 12, start + np.array(joints)] = steps * STRIDE * 3.1 / FOCAL / UNIT
        maps[*cell, layout.ACROSS : layout.MASK], maps[*cell, anchor] = 0, 1
    assert propose(output(wall(3), maps)).anchor.tolist() == [0]
    maps[10, 12, layout.NECK_ANCHOR] = -9
    assert propose(output(wall(3), maps)).anchor.tolist() == [1, 2]


def test_candidates_are_the_proposal_then_its_own_peak_then_its_twins(maps):
    joints = propose(output(wall(3), maps)).joints
    column, row = np.rint((joints[0, LEFT_WRIST, :2] - MIDDLE) / STRIDE).astype(int)
    maps[row, column + 2, LEFT_WRIST] = maps[row + 1, column - 1, RIGHT_WRIST] = 2
    maps[23, 31, LEFT_WRIST] = 9  # someone else's, far away
    candidates = find_candidates(output(wall(3), maps), joints)[0, LEFT_WRIST]
    peak_pixels = np.array([[column + 2, row], [column - 1, row + 1]]) * STRIDE + MIDDLE
    assert candidates[:, :2] == pytest.approx(np.vstack([joints[0, LEFT_WRIST, :2], peak_pixels]))
    assert candidates[:, 2] == pytest.approx(3 + JOINT_DEPTHS[LEFT_WRIST])


def test_tokens_hold_the_interpolated_features_and_the_relief(rng, maps):
    z = np.float32(rng.uniform(2.8, 3.2, (96, 128)))
    features = rng.random((24, 32, FEATURES), np.float32)
    joints = propose(output(z, maps)).joints
    candidates = find_candidates(output(z, maps), joints)
    found, context = tokens.describe(output(z, maps, features), propose(output(z, maps)), candidates)
    steps = (np.mgrid[:7, :7].reshape(2, -1) - 3) * tokens.PITCH * FOCAL / joints[0, NECK, 2]
    for token, (u, v, depth, _) in zip(found[0, :, 0], candidates[0, :, 0], strict=True):
        at = np.broadcast_arrays((v - MIDDLE) / STRIDE, (u - MIDDLE) / STRIDE, np.arange(FEATURES))
        behind = map_coordinates(z, steps + np.array([[v], [u]]), order=0) - depth
        assert token[:FEATURES] == pytest.approx(map_coordinates(features, at, order=1), abs=1e-5)
        assert token[FEATURES : FEATURES + 49] == pytest.approx(1.4 * behind / (abs(behind) + 0.2), abs=1e-5)
    assert context[0, :FEATURES] == pytest.approx(features[10, 12])
