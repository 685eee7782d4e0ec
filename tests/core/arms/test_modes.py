import numpy as np

from clavicle.core.arms.modes import THICKNESS, WINDOW, find_modes
from clavicle.core.skeleton import HEAD


def test_mean_shift_finds_the_nearby_peak_of_equation_1():
    rng, centre = np.random.default_rng(0), np.array([0.1, -0.5, 2.5])
    inside = np.concatenate(
        [centre + rng.normal(0, 0.04, (150, 3)), centre + 0.6 + rng.normal(0, 0.04, (300, 3))]
    )
    points = inside * (1 - THICKNESS[HEAD] / np.linalg.norm(inside, axis=1, keepdims=True))
    maps = np.zeros((len(points), 8), np.float32)
    maps[:, HEAD] = rng.uniform(0.5, 1, len(points))
    joints = np.tile(centre + 0.07, (14, 1))
    modes = find_modes(points.astype(np.float32), maps, joints)

    weights = maps[:, HEAD] * (1 - ((inside - modes[HEAD, :3]) ** 2).sum(axis=1) / WINDOW[HEAD] ** 2).clip(
        min=0
    )
    np.testing.assert_allclose(modes[HEAD, :3], np.average(inside, axis=0, weights=weights), atol=1e-3)
    np.testing.assert_allclose(modes[HEAD, :3], centre, atol=0.01)
    np.testing.assert_allclose(modes[HEAD, 3], weights.sum(), rtol=0.01)
    np.testing.assert_allclose(modes[HEAD, 4:], modes[HEAD, :3] - joints[HEAD])
    assert not modes[1:, 3:].any()  # the other maps are empty
