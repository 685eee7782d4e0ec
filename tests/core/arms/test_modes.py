import numpy as np

from clavicle.core.arms.modes import HEAD, THICKNESS, WINDOW, find_modes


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

    mode = joints[0] + modes.shift[HEAD]
    weights = maps[:, HEAD] * (1 - ((inside - mode) ** 2).sum(axis=1) / WINDOW[HEAD] ** 2).clip(min=0)
    np.testing.assert_allclose(mode, np.average(inside, axis=0, weights=weights), atol=1e-3)
    np.testing.assert_allclose(mode, centre, atol=0.01)
    np.testing.assert_allclose(modes.response[HEAD], weights.sum(), rtol=0.01)
    assert not (modes.shift[1:].any() or modes.response[1:].any())  # the other maps are empty
