import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clavicle.core.camera import Camera
from clavicle.core.frame import Frame
from clavicle.core.people import People, upper_body_boxes

focal, centre = st.floats(100, 1000), st.floats(0, 400)
cameras = st.builds(Camera, st.integers(2, 800), st.integers(2, 800), focal, focal, centre, centre)
points = st.tuples(st.floats(-3, 3), st.floats(-3, 3), st.floats(0.3, 9)).map(np.array)


@given(cameras, points)
def test_back_projection_undoes_projection(camera, point):
    assert camera.back_project(camera.project(point), point[2]) == pytest.approx(point)


@given(cameras, points)
def test_a_mirrored_camera_sees_the_mirrored_point_in_the_flipped_column(camera, point):
    u, v = camera.project(point)
    assert camera.mirrored().project(point * (-1, 1, 1)) == pytest.approx((camera.width - 1 - u, v), abs=1e-6)


@given(cameras, points)
def test_a_quarter_turn_is_clockwise(camera, point):
    (u, v), (x, y, z) = camera.project(point), point
    turned = camera.rotated(90).project(np.array([-y, x, z]))
    assert turned == pytest.approx((camera.height - 1 - v, u), abs=1e-6)


@given(cameras, points, st.integers(1, 900), st.integers(1, 900))
def test_resizing_keeps_a_point_at_the_same_share_of_the_image(camera, point, width, height):
    share = (camera.project(point) + 0.5) / (camera.width, camera.height)
    assert (camera.resized(width, height).project(point) + 0.5) / (width, height) == pytest.approx(share)


@pytest.mark.parametrize("depth", [np.zeros((4, 6), np.float32), np.zeros((6, 4), np.uint16)])
def test_a_frame_refuses_depth_that_does_not_fit_its_camera(depth):
    with pytest.raises(ValueError, match="uint16"):
        Frame(depth, Camera(6, 4, 5, 5, 3, 2))


def test_a_box_is_the_upper_body_and_a_decimetre():
    xyz = np.full((1, 14, 3), (0.0, 0.0, 2.0))
    xyz[0, 0, 1], xyz[0, 8, 0], xyz[0, 9], xyz[0, 13, 1] = -0.5, 0.3, np.nan, 1.5
    box = upper_body_boxes(xyz, Camera(640, 480, 500, 500, 320, 240))
    assert box[0] == pytest.approx([320 - 25, 240 - 125 - 25, 75 + 50, 125 + 50])


def test_nobody_is_an_ordinary_value():
    assert len(People.empty()) == 0
    assert People.empty()[[]].xyz.shape == (0, 14, 3)
