import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import feature

from clavicle.core.descriptors import SIZES, describe
from clavicle.core.descriptors.gradients import gradient, hog
from clavicle.core.descriptors.hdd import EDGES, SCALES, hdd

SHAPE, FOCAL = (24, 36), 200.0
EVERY = np.ones(SHAPE, bool)
PAPERS_KERNELS = [  # its figure 3
    [[0, 0, 0], [-1, 0, 1], [0, 0, 0]],
    [[-1, 0, 0], [0, 0, 0], [0, 0, 1]],
    [[0, -1, 0], [0, 0, 0], [0, 1, 0]],
    [[0, 0, -1], [0, 0, 0], [1, 0, 0]],
]


def landscape(seed):
    rng = np.random.default_rng(seed)
    depth = 2 + 0.4 * ndimage.gaussian_filter(rng.normal(size=SHAPE), 2)
    depth[5:15, 10:22] -= rng.uniform(0, 1)
    return depth.astype(np.float32)


def test_hog_matches_scikit_image():
    image = np.random.default_rng(0).uniform(0, 255, (48, 60))
    blocks = feature.hog(image, 9, (6, 6), (2, 2), block_norm="L2-Hys", feature_vector=False)
    shares = blocks[1:, 1:, 0, 0], blocks[1:, :-1, 0, 1], blocks[:-1, 1:, 1, 0], blocks[:-1, :-1, 1, 1]
    ours = hog(*gradient(image), floor=1e-5)[1:-1, 1:-1, :9]
    # The two differ in the gradient on the image's border, which reaches the first inner cell.
    np.testing.assert_allclose(ours[1:-1, 1:-1], np.mean(shares, axis=0)[1:-1, 1:-1], atol=1e-4)


def test_hdd_matches_the_papers_convolutions():
    depth, counted = landscape(1), np.random.default_rng(1).random(SHAPE) < 0.9
    expected = np.zeros((4, 6, 3, 4, 10))
    for scale, step in enumerate(SCALES):
        for index, kernel in enumerate(PAPERS_KERNELS):
            wide = np.zeros((2 * step + 1,) * 2)
            wide[::step, ::step] = kernel
            slope = ndimage.correlate(depth, wide, mode="nearest") / depth * FOCAL / (2 * step)
            level = np.digitize(np.abs(slope), EDGES) + 5 * (slope < 0)
            for y, x in np.argwhere(counted):
                expected[y // 6, x // 6, scale, index, level[y, x]] += (
                    4 * (x % 2) * (y % 2) if scale else 1
                ) / 36
    expected = expected.reshape(4, 6, 120)
    length = np.linalg.norm(expected, axis=2, keepdims=True)
    clipped = np.minimum(expected / np.hypot(length, 0.5), 0.2)
    expected = clipped / np.linalg.norm(clipped, axis=2, keepdims=True) * length / np.hypot(length, 0.5)
    np.testing.assert_allclose(hdd(depth, FOCAL, counted), expected, atol=1e-5)


@given(st.integers(0, 10**6), st.floats(0.2, 8))
def test_hdd_is_the_same_for_the_same_view_at_any_distance(seed, factor):
    depth = landscape(seed)
    near, far = hdd(depth, FOCAL, EVERY), hdd(depth * np.float32(factor), FOCAL, EVERY)
    assert np.abs(near - far).sum() < 0.002 * near.sum()  # rounding may move a vote on a level's edge
    assert np.abs(near - hdd(depth + 3, FOCAL, EVERY)).sum() > 0.1 * near.sum()  # a flatter view differs


def test_honv_gives_a_plane_the_bin_of_its_normal():
    rows, columns = np.indices(SHAPE)
    azimuth, zenith = np.radians(100), np.radians(50)
    depth = 2 * np.exp(np.tan(zenith) * (columns * np.cos(azimuth) + rows * np.sin(azimuth)) / FOCAL)
    (cells,) = describe(["honv"], depth.astype(np.float32), depth, FOCAL, EVERY)
    assert np.unique(np.nonzero(cells)[2]).tolist() == [100 // 45 * 6 + 50 // 15]


@pytest.mark.parametrize("name", SIZES)
def test_only_counted_pixels_vote(name):
    depth, counted = landscape(2), np.indices(SHAPE)[1] < 18
    (cells,) = describe([name], depth, (depth * 100).astype(np.uint8), FOCAL, counted)
    assert cells.shape == (4, 6, SIZES[name])
    assert cells[:, :3].any(axis=2).all() and not cells[:, 3:].any() and cells.max() <= 1
