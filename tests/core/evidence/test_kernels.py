import numpy as np
import pytest
from scipy.ndimage import map_coordinates, maximum_filter

from clavicle.core.evidence import layout, tokens
from clavicle.core.evidence.layout import FEATURES, FOCAL, MIDDLE, STRIDE, UNIT
from clavicle.core.evidence.places import find_places
from clavicle.core.evidence.sketch import RADII, peaks, sketch, surface
from clavicle.core.skeleton import LEFT_WRIST, NECK, RIGHT_WRIST

NECKS = np.array([[10.0, 12.0, 2.0]])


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
    assert surface(z, float(u), float(v), 1.0, 2.0, 0.7) == pytest.approx(
        np.median(near) if len(near) > 3 else 0
    )


def test_a_sketch_takes_its_depth_from_all_its_joints_and_not_from_what_hides_the_neck(maps):
    z = wall(3)
    z[39:45, 47:53] = 2
    joints, depth = sketch(z, maps, NECKS)[0], 3 + np.median(RADII[:10])
    offsets = maps[10, 12, layout.ACROSS : layout.DEEPER].reshape(2, 14).T * UNIT * FOCAL / joints[NECK, 2]
    assert joints[:, 2] == pytest.approx(depth, abs=0.021)
    assert joints[:, :2] == pytest.approx(np.array([12, 10]) * STRIDE + MIDDLE + offsets)


def test_a_neck_with_no_readings_near_has_no_sketch(maps):
    assert np.isnan(sketch(wall(0), maps, NECKS)[0, NECK, 2])


def test_places_are_the_sketch_then_its_own_peak_then_its_twins(maps):
    joints = sketch(wall(3), maps, NECKS)
    column, row = np.rint((joints[0, LEFT_WRIST, :2] - MIDDLE) / STRIDE).astype(int)
    maps[row, column + 2, LEFT_WRIST] = maps[row + 1, column - 1, RIGHT_WRIST] = 2
    maps[23, 31, LEFT_WRIST] = 9  # someone else's, far away
    places = find_places(wall(3), maps, joints)[0, LEFT_WRIST]
    peak_pixels = np.array([[column + 2, row], [column - 1, row + 1]]) * STRIDE + MIDDLE
    assert places[:, :2] == pytest.approx(np.vstack([joints[0, LEFT_WRIST, :2], peak_pixels]))
    assert places[:, 2] == pytest.approx(3 + RADII[LEFT_WRIST])


def test_tokens_hold_the_interpolated_features_and_the_relief(rng, maps):
    z = np.float32(rng.uniform(2.8, 3.2, (96, 128)))
    features = rng.random((24, 32, FEATURES), np.float32)
    joints = sketch(z, maps, NECKS)
    places = find_places(z, maps, joints)
    found, context = tokens.describe(z, features, maps, NECKS, joints, places)
    steps = (np.mgrid[:7, :7].reshape(2, -1) - 3) * tokens.PITCH * FOCAL / joints[0, NECK, 2]
    for token, (u, v, depth, _) in zip(found[0, :, 0], places[0, :, 0], strict=True):
        at = np.broadcast_arrays((v - MIDDLE) / STRIDE, (u - MIDDLE) / STRIDE, np.arange(FEATURES))
        behind = map_coordinates(z, steps + np.array([[v], [u]]), order=0) - depth
        assert token[:FEATURES] == pytest.approx(map_coordinates(features, at, order=1), abs=1e-5)
        assert token[FEATURES : FEATURES + 49] == pytest.approx(1.4 * behind / (abs(behind) + 0.2), abs=1e-5)
    assert context[0, :FEATURES] == pytest.approx(features[10, 12])
