import numpy as np

from clavicle.app.gui.views.cloud import draw_cloud
from clavicle.core.camera import Camera
from clavicle.core.frame import Frame
from clavicle.core.limits import LEVEL_CAMERA, to_room


def test_cloud_matches_painting_the_points_from_far_to_near():
    rng = np.random.default_rng(0)
    depth = (rng.integers(500, 4000, (30, 40)) * (rng.random((30, 40)) > 0.2)).astype(np.uint16)
    colors = rng.integers(1, 2**32, depth.shape, np.uint32)
    frame = Frame(depth, Camera(40, 30, 200, 200, 19.3, 14.6))
    view = np.array([[30.0, 0, 0, 8.0001], [0, -5, 0, 19.0001], [0, 0, -1, 0], [0, 0, 0, 1]])

    v, u = np.nonzero(depth)
    points = to_room(frame.camera.back_project(np.column_stack([u, v]), depth[v, u] / 1000), None)
    expected = np.zeros((16, 16), np.uint32)
    for index in np.argsort(points[:, 2]):
        x, y = (view @ [*points[index], 1])[:2]
        if 0 <= x < 16 and 0 <= y < 16 and -0.1 <= points[index, 2] <= 0.2:
            expected[int(y), int(x)] = colors[v[index], u[index]]

    assert np.count_nonzero(expected) > 100
    np.testing.assert_array_equal(
        draw_cloud(frame, colors, LEVEL_CAMERA, view, (16, 16), (-0.1, 0.2)), expected
    )
