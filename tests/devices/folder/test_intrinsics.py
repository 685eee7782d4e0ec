"""Files laid out as each tool writes them, for a lens with fx 90, fy 91, cx 41 and cy 29."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clavicle.core.errors import ClavicleError
from clavicle.devices import open_source
from clavicle.devices.folder.intrinsics import parse_calibrations

OPEN3D = {"width": 80, "height": 60, "intrinsic_matrix": [90, 0, 0, 0, 91, 0, 41, 29, 1]}
ROS = """image_width: 80
image_height: 60
camera_name: depth_A00
camera_matrix:
  rows: 3
  cols: 3
  data: [90., 0., 41.,
         0., 91., 29., 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
"""
FILES = {
    "camera_intrinsic.json": json.dumps(OPEN3D),
    "camera.json": json.dumps(OPEN3D),
    "ost.yaml": ROS,
    "camera_info.txt": "header:\n  seq: 1\nheight: 60\nwidth: 80\nK: [90.0, 0, 41, 0, 91, 29, 0, 0, 1]\n---\n"
    * 2,
    "calibration.yml": "%YAML:1.0\n---\n" + ROS.replace("camera_matrix:", "camera_matrix: !!opencv-matrix"),
    "intrinsics.json": '{"color": {"fx": 70, "fy": 70, "ppx": 40, "ppy": 30},'
    '"depth": {"fx": 90, "fy": 91, "ppx": 41, "ppy": 29}}',
    "intrinsics.txt": "[ 80x60  p[41 29]  f[90 91]  Brown Conrady [0 0 0 0 0] ]",
    "a_Depth_metadata.csv": "Resolution x,80\nResolution y,60\n\nIntrinsic:,\nFx,90\nFy,91\nPPx,41\nPPy,29\n",
    "intrinsic/intrinsic_depth.txt": "90 0 41 0\n0 91 29 0\n0 0 1 0\n0 0 0 1\n",
}


@pytest.fixture
def folder(tmp_path):
    def make(files, depth=None):
        (tmp_path / "depth").mkdir()
        cv2.imwrite(
            tmp_path / "depth" / "0.png", np.full((60, 80), 2000, np.uint16) if depth is None else depth
        )
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
        return tmp_path

    return make


@pytest.mark.parametrize("name", FILES)
def test_each_tools_file(folder, name):
    info = open_source(folder({"notes.json": '{"fx": "effects"}', name: FILES[name]})).info
    assert list(vars(info.camera).values()) == [80, 60, 90, 91, 41, 29] and "fx" not in info.assumed


def test_open3d_states_its_unit_per_metre(folder):
    files = {"intrinsic.json": json.dumps(OPEN3D | {"depth_scale": 3999.999755859375})}
    assert open_source(folder(files)).info.depth_scale == pytest.approx(0.00025)


def test_distortion_is_undone(folder):
    depth = np.full((60, 80), 2000, np.uint16)
    depth[:, 73] = 1000  # where k1 = -0.5 shows the ray of column 41 + 90 * 0.384 on the middle row
    frame = open_source(folder({"ost.yaml": ROS.replace("data: [0, 0", "data: [-0.5, 0")}, depth)).read(0)
    assert np.flatnonzero(frame.depth[29] == 1000).mean() == pytest.approx(75.6, abs=0.7)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"intrinsic.json": json.dumps(OPEN3D | {"width": 160, "height": 120})}, "160x120"),
        ({"intrinsic.json": '{"focal": 90}'}, "Cannot find fx"),
        ({"ost.yaml": ROS.replace("  rows", "rows")}, "Cannot find fx"),
        ({"a.yaml": ROS, "b.yaml": ROS.replace("90.", "70.")}, "different lenses"),
    ],
)
def test_a_doubtful_file_is_refused_unless_the_lens_is_given(folder, files, cause):
    with pytest.raises(ClavicleError, match=cause):
        open_source(path := folder(files))
    assert open_source(path, fx=75).info.camera.fy == 75


@pytest.mark.parametrize(
    ("size", "focal", "name"),
    [
        ((640, 480), 576, "Kinect v1"),
        ((848, 480), 425, "D435"),
        ((512, 424), 365, "Kinect v2"),
        ((576, 640), 504, "Azure"),
    ],
)
def test_with_no_file_the_lens_is_that_of_the_camera_known_for_the_size(folder, size, focal, name):
    info = open_source(folder({}, np.full(size[::-1], 2000, np.uint16))).info
    assert info.camera.fx == pytest.approx(focal, abs=1) and name in " ".join(info.notes)


@given(
    st.sampled_from(list(FILES.values())),
    st.integers(0, 300),
    st.integers(0, 20),
    st.text("[]{}:,-&*!\n .0e", max_size=6),
)
def test_a_damaged_file_gives_lenses_or_none(text, start, length, patch):
    lenses = parse_calibrations(Path("a.txt"), text[:start] + patch + text[start + length :])
    assert all(lens.fields.keys() >= {"fx", "fy", "cx", "cy"} for lens in lenses)
