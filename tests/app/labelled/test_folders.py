import json
import shutil

import numpy as np
import pytest

from clavicle.app.labelled import open_labelled
from clavicle.core.errors import ClavicleError


def edit(path, change):
    file = json.loads(path.read_text())
    change(file)
    path.write_text(json.dumps(file))


def test_what_is_written_is_read(days, examples):
    dataset = open_labelled([days])
    assert dataset.days == ["monday", "tuesday"]
    assert [len(part) for part in dataset.leave_out("tuesday")] == [5, 3]
    for read, made in zip(dataset, examples, strict=True):
        assert read.frame.camera == made.frame.camera
        assert not read.frame.sequence
        np.testing.assert_array_equal(read.frame.depth, made.frame.depth)
        np.testing.assert_allclose(read.labels.xy, made.labels.xy, atol=0.01)
        inside = np.isfinite(made.labels.xy[..., 0])
        np.testing.assert_allclose(read.labels.xyz[inside], made.labels.xyz[inside], atol=1e-4)
        np.testing.assert_array_equal(read.labels.visible, made.labels.visible)
        np.testing.assert_array_equal(read.labels.difficult, made.labels.difficult)


@pytest.mark.parametrize("name", ["color/{:06}.jpg", "{:06}.jpg", "RGB\\frame_{}.png"])
def test_labels_made_on_colour_pictures_find_their_depth(days, examples, name):
    def rename(file):
        file["images"] = [{"id": n, "file_name": name.format(n)} for n in (4, 3, 2, 1, 0)]

    edit(days / "monday/labels.json", rename)
    np.testing.assert_array_equal(open_labelled([days / "monday"])[1].frame.depth, examples[3].frame.depth)


def test_a_missing_picture_is_named_at_once_and_a_damaged_one_when_read(days):
    (days / "tuesday/depth/000001.png").unlink()
    with pytest.raises(ClavicleError, match=r"image 1 \(depth/000001.png\) is missing"):
        open_labelled([days])
    (days / "monday/depth/000002.png").write_bytes(b"not a picture")
    dataset = open_labelled([days / "monday"])
    with pytest.raises(ClavicleError, match=r"image 2 \(depth/000002.png\) cannot be read"):
        dataset[2]


def test_labels_of_another_size_are_refused(days):
    edit(days / "monday/labels.json", lambda file: file["images"][3].update(width=640))
    with pytest.raises(ClavicleError, match=r"image 3 .* labelled at 640x120"):
        open_labelled([days])


def test_mvors_layout(days, examples, tmp_path):
    for day in (1, 2):
        shutil.copytree(days / "monday/depth", tmp_path / f"mvor/camma_mvor_dataset/day{day}/cam2/depth")
    lenses = [
        {"imagesize": [160, 120], "focallength": [f, f], "principalpoint": [80, 60]} for f in (130, 140)
    ]
    to_first = np.eye(4) + np.outer([500, 0, 0, 0], [0, 0, 0, 1])
    file = {
        "cameras_info": {
            "camParams": {"intrinsics": lenses, "extrinsics": [np.eye(4).tolist(), to_first.tolist()]}
        },
        "images": [
            {"id": day * 10**10, "file_name": f"day{day}/cam2/color/000003.png", "day_id": day, "cam_id": 2}
            for day in (1, 2)
        ],
        "annotations": [
            {"image_id": 10**10, "person_id": 0, "bbox": [0, 0, 9, 9], "keypoints": [5, 5, 2] * 10}
        ],
        "annotations3D": [
            {"image_ids": f"7_{10**10}", "person_id": 0, "keypoints3D": [600, 0, 2000, 2] * 12}
        ],
    }
    (tmp_path / "mvor/camma_mvor_2018.json").write_text(json.dumps(file))
    dataset = open_labelled([tmp_path / "mvor"])
    assert (dataset.days, dataset[0].frame.camera.fx) == (["1", "2"], 140)
    np.testing.assert_array_equal(dataset[1].frame.depth, examples[3].frame.depth)
    np.testing.assert_allclose(dataset[0].labels.xyz[0, 9], (0.1, 0, 2), atol=1e-9)
