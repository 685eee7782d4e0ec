import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clavicle.core.camera import Camera
from clavicle.devices.optics import Alignment, Lens, rigid

DEPTH = Camera(160, 120, 140, 141, 80.5, 58)
COLOR = Lens(Camera(320, 180, 150, 151, 161, 92), (0.33, -2.5, -2e-4, -1e-4, 1.45, 0.21, -2.3, 1.38))
TURN, SHIFT = np.array([-0.09, 0.01, 0.002]), np.array([-0.032, -0.002, 0.004])
ALIGNMENT = Alignment.between(DEPTH, COLOR, rigid(cv2.Rodrigues(TURN)[0], SHIFT))


def projected(lens, point, turn=0 * TURN, shift=0 * SHIFT):
    c = lens.camera
    matrix = np.array([[c.fx, 0, c.cx], [0, c.fy, c.cy], [0, 0, 1]], float)
    return cv2.projectPoints(point[None], turn, shift, matrix, np.array(lens.distortion, float))[0].ravel()


def in_color(u, v, z):
    return projected(COLOR, DEPTH.back_project(np.array([u, v]), z), TURN, SHIFT)


@given(st.integers(0, 159), st.integers(0, 119), st.floats(0.5, 8))
def test_alignment_matches_exact_projection(u, v, z):
    assert ALIGNMENT.far[v, u] + ALIGNMENT.parallax[v, u] / z == pytest.approx(in_color(u, v, z), abs=0.2)


def test_a_depth_pixel_takes_the_colour_of_its_own_point():
    color = np.zeros((180, 320, 3), np.uint8)
    u, v = in_color(100, 40, 0.6).round().astype(int)
    color[v - 2 : v + 3, u - 2 : u + 3] = 255
    assert ALIGNMENT(color, np.full((120, 160), 6000, np.uint16), 0.0001)[40, 100].tolist() == [255] * 3
    assert not ALIGNMENT(color, np.full((120, 160), 6000, np.uint16), 0.001)[40, 100].any()


def test_fitting_recovers_a_drivers_conversion():
    fitted = Alignment.fitted_to(
        160, 120, lambda u, v, mm: tuple(in_color(u, v, mm / 1000).round()) if u > 20 else None
    )
    for u, v, z in [(30, 20, 1.0), (80, 60, 3.0), (150, 110, 0.8)]:
        assert fitted.far[v, u] + fitted.parallax[v, u] / z == pytest.approx(in_color(u, v, z), abs=1)
    assert Alignment.fitted_to(160, 120, lambda *_: None) is None


def test_undistorting_moves_a_point_to_its_pinhole_pixel_and_invents_no_depth():
    lens = Lens(DEPTH, (0.55, -0.02, 0, 0, -0.003, 0.89, 0.086, -0.014))
    point = DEPTH.back_project(np.array([150, 110]), 2.0)
    u, v = projected(lens, point).round().astype(int)
    depth = np.full((120, 160), 4000, np.uint16)
    depth[v, u] = 2000
    flat = lens.undistorted(depth)
    assert u < 145
    assert flat[110, 150] == 2000
    assert set(np.unique(flat)) == {2000, 4000}
