import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clavicle.core.errors import ClavicleError
from clavicle.models.synthesis import bodies
from clavicle.models.synthesis.mocap import load_mocap, read_bvh

BVH = """HIERARCHY
ROOT root { OFFSET 0 0 0 CHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation
  JOINT arm { OFFSET 1 0 0 CHANNELS 3 Zrotation Yrotation Xrotation End Site { OFFSET 1 0 0 } } }
MOTION
Frames: 2
Frame Time: 0.1
0 0 0 0 0 0 0 0 0
5 5 5 90 0 0 0 90 0
"""


def test_rotations_chain_from_the_root():
    assert read_bvh(BVH)[0]["arm"].apply([0, 0, 1]) == pytest.approx(np.array([[0, 0, 1], [0, 1, 0]]))


def test_the_root_keeps_its_places():
    _, places, seconds = read_bvh(BVH)
    assert (places.tolist(), seconds) == ([[0, 0, 0], [5, 5, 5]], 0.1)


def test_a_dense_clip_is_thinned_and_a_fall_has_low_poses(data, tmp_path):
    shutil.copyfile(data / "mocap-floor/90_16.bvh", tmp_path / "fall.bvh")  # 108 frames at 30 fps
    poses = load_mocap(tmp_path)
    assert 50 < sum(map(len, poses.values())) <= 72
    assert len(poses["standing"]) and len(poses["fallen"]) + len(poses["falling"])


@given(st.integers(0, len(BVH)), st.integers(0, 40))
def test_a_foreign_or_broken_file_is_named(tmp_path_factory, start, length):
    folder = tmp_path_factory.mktemp("mocap")
    (folder / "clip.bvh").write_text(BVH[:start] + BVH[start + length :])
    with pytest.raises(ClavicleError, match=r"clip\.bvh"):
        load_mocap(folder)


def test_a_walk_is_upright_with_hanging_arms(data, tmp_path):
    shutil.copyfile(data / "mocap/07_01.bvh", tmp_path / "walk.BVH")
    poses, rest = load_mocap(tmp_path)["standing"], bodies.load_bodies()
    heads = np.array([bodies.bone_heads(rest.joints[0], rest.parents, pose.astype(float)) for pose in poses])
    assert len(poses) > 40
    assert (heads[:, bodies.HEAD, 1] - heads[:, bodies.FEET[0], 1]).min() > 1.1
    assert np.median(heads[:, bodies.UPPER_ARMS, 1] - heads[:, bodies.HANDS, 1]) > 0.4
