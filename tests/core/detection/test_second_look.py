import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates
from scipy.special import log_softmax

from clavicle.core.detection import crops
from clavicle.core.detection.crops import CropPoses
from clavicle.core.detection.layout import UNIT
from clavicle.core.detection.second_look import CROP_TOKEN, CropOutput, look_again
from clavicle.core.skeleton import HEAD, HIPS, LEFT_WRIST, NECK, J

ROWS, COLUMNS = crops.HEIGHT // crops.STRIDE, crops.WIDTH // crops.STRIDE


@given(st.integers(0, 2**32))
def test_any_torso_is_upright_in_its_crop_and_points_come_back(seed):
    rng = np.random.default_rng(seed)
    xyz = rng.normal((0, 0, 4), 0.3, (2, J, 3)) + rng.normal(0, 0.5, (2, 1, 3))
    xyz[:, HEAD], xyz[:, HIPS] = (
        xyz[:, NECK],
        (xyz[:, NECK] + 0.5 * np.array([np.sin(seed), np.cos(seed), 0]))[:, None],
    )
    poses = CropPoses.around(xyz)
    points = poses.to_crop(xyz)
    np.testing.assert_allclose(points[:, NECK], [[*crops.NECK_PIXEL, 0]] * 2, atol=1e-6)
    across, down = (points[:, HIPS[0]] - points[:, NECK])[:, :2].T
    assert (down > 4 * np.abs(across)).all()
    np.testing.assert_allclose(poses.to_camera(points), xyz, atol=1e-6)


def test_each_pixel_of_a_crop_is_the_frames_own_point(crowd):
    frame, poses = crowd[0].frame, CropPoses.around(crowd[1].xyz)
    cut = crops.crop(frame, poses).reshape(len(poses.axes), -1)
    pixels = np.indices((crops.WIDTH, crops.HEIGHT)).T.reshape(1, -1, 2).repeat(len(cut), axis=0)
    xyz = poses.to_camera(np.dstack([pixels, np.where(cut > crops.NEAREST, cut - crops.DISTANCE, 0)]))
    readings = map_coordinates(
        frame.metres(), frame.camera.project(xyz).T[::-1], order=0, mode="grid-constant", cval=-1
    ).T
    assert (readings <= 0).any()
    assert (
        np.mean(np.abs(np.where(cut > 0, xyz[..., 2], cut) - readings)[cut != crops.NEAREST] < 1e-4) > 0.999
    )


def test_a_heatmaps_two_modes_become_candidates_with_their_tokens(crowd):
    people, rng = crowd[1][:1], np.random.default_rng(0)
    camera, poses = people.frame.camera, CropPoses.around(people.xyz)
    outputs, features = (
        np.zeros((1, ROWS, COLUMNS, 4 * J), np.float32),
        rng.random((1, ROWS, COLUMNS, 5), np.float32),
    )
    outputs[0, 9, 4, LEFT_WRIST::J], outputs[0, 15, 11, LEFT_WRIST::J] = (20, 0.25, 0, 1), (19, 0, -0.5, -1)
    trunks = np.dstack([camera.project(people.xyz), people.xyz[..., 2], np.ones((1, J))])[:, :, None]
    candidates, tokens = look_again(CropOutput(features, outputs, None, None), poses, camera, trunks)

    points = np.array([[18.5, 37.5, UNIT], [45.5, 59.5, -UNIT]])
    xyz = poses.to_camera(points[None])[0]
    shares = np.exp(log_softmax([20, 19]))
    np.testing.assert_allclose(
        candidates[0, LEFT_WRIST, 1:], np.c_[camera.project(xyz), xyz[:, 2], shares], rtol=1e-5
    )
    assert tokens[0, LEFT_WRIST, 1, :5] == pytest.approx(
        0.75 * features[0, 9, 4] + 0.25 * features[0, 9, 5], abs=1e-4
    )
    record = tokens[0, LEFT_WRIST, 1, 5:].view(CROP_TOKEN)[0]
    assert record["heatmap"] == pytest.approx(0.75 * (2 + np.log(shares[0]) / 2) - 0.5, abs=1e-3)
    assert record["twin_heatmap"] == pytest.approx(2 - np.log(ROWS * COLUMNS) / 2, abs=1e-3)
