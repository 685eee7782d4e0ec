import copy
import gzip
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clavicle.core.errors import ClavicleError
from clavicle.core.skeleton import JOINTS
from clavicle.models.data.coco import read_labels
from clavicle.models.data.keypoints import COCO_JOINTS

XY = np.arange(1.0, 21).reshape(10, 2)
XYZ = np.c_[XY / 100, np.full(10, 2.5)]
LABELS = {
    "info": {"unit": "m"},
    "categories": [{"id": 1, "name": "person", "keypoints": list(JOINTS[:10])}],
    "images": [{"id": 4, "file_name": "depth/000004.png"}, {"id": 5, "file_name": "depth/000005.png"}],
    "annotations": [
        {
            "id": 17,
            "image_id": 4,
            "category_id": 1,
            "bbox": [0, 0, 20, 30],
            "keypoints": np.c_[XY, [2] * 8 + [1, 0]].ravel().tolist(),
            "keypoints_3d": XYZ.tolist(),
            "difficult": False,
            "track_id": 3,
        }
    ],
}


@pytest.fixture
def read(tmp_path):
    def changed(annotation=(), encoding="utf-8", **top):
        file = copy.deepcopy(LABELS) | top
        file["annotations"][0].update(annotation)
        (tmp_path / "labels.json").write_text(json.dumps(file), encoding)
        return read_labels(tmp_path / "labels.json").pictures

    return changed


def assert_usual(pictures):
    first, second = (picture.labels for picture in pictures)
    assert (len(first), len(second), str(pictures[0].name)) == (1, 0, "depth/000004.png")
    np.testing.assert_allclose(first.xy[0, :9], XY[:9])
    np.testing.assert_allclose(first.xyz[0, :9], XYZ[:9])
    assert np.isnan(first.xy[0, 9:]).all()
    assert first.visible[0].tolist() == [True] * 8 + [False] * 6
    assert not first.difficult[0]


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16"},
        {"categories": []},
        {"annotation": {"image_id": "4", "difficult": "false", "track_id": "nurse"}},
        {"annotation": {"keypoints_3d": (XYZ * 1000).ravel().tolist()}, "info": {"unit": "Millimeters"}},
        {"annotation": {"keypoints_3d": (XYZ * 100).tolist(), "units": "cm"}},
        {"images": [{"id": 4.0, "file_name": "depth\\000004.png"}, {"id": 5}]},
    ],
)
def test_labels_as_people_write_them(read, change):
    assert_usual(read(**change))


def test_keypoints_are_matched_by_name(read):
    names = [name.replace("left_", "L ").replace("right_", "Right").title() for name in JOINTS[:10]]
    names = [name.replace("Right", "Right-") for name in names]
    keypoints = np.reshape(LABELS["annotations"][0]["keypoints"], (10, 3))
    backwards = {"keypoints": keypoints[::-1].tolist(), "keypoints_3d": XYZ[::-1].tolist()}
    assert_usual(read(backwards, categories=[{"id": 1, "keypoints": names[::-1]}]))


def test_cocos_own_joints_give_a_head_and_a_neck(read):
    keypoints = np.c_[np.arange(1.0, 35).reshape(17, 2), [2, 0] + [2] * 15]
    category = {"id": 1, "keypoints": COCO_JOINTS}
    xy = read({"keypoints": keypoints.tolist(), "keypoints_3d": None}, categories=[category])[0].labels.xy[0]
    assert xy[[0, 1, 4, 13]].tolist() == [[8, 9], [12, 13], [23, 24], [33, 34]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"annotation": {"keypoints": [1, 1, 2] * 9}}, r"annotation 17 \(image 4\) has 9 joints.*10 joints"),
        ({"annotation": {"keypoints_3d": [[1, 1, 2]] * 14}}, "annotation 17.* 14 joints.*keypoints_3d"),
        ({"annotation": {"image_id": 9}}, r"annotation 17 \(image 9\) refers to an image that is missing"),
        ({"annotation": {"unit": "furlong"}}, 'annotation 17.* unknown unit "furlong"'),
        ({"info": {"unit": "in"}}, '"info" has the unknown unit "in"'),
        ({"annotation": {"keypoints_3d": (XYZ * 1000).tolist()}}, "annotation 17.* 2500 metres.*unit"),
        ({"annotation": {"bbox": [0, 0, -1, 5]}}, "annotation 17.*bbox"),
        ({"annotation": {"keypoints": "none"}}, "annotation 17.*list of numbers"),
        ({"images": [{"id": 4}, {"id": 4}]}, "image 4 shares the id"),
        ({"categories": [{"id": 1, "keypoints": list(range(10))}]}, "category 1 does not name"),
    ],
)
def test_a_fault_names_its_entry(read, change, message):
    with pytest.raises(ClavicleError, match=message):
        read(**change)


def test_a_cut_file_is_refused(tmp_path):
    (tmp_path / "labels.json.gz").write_bytes(gzip.compress(json.dumps(LABELS).encode())[:-20])
    with pytest.raises(ClavicleError, match="Cannot read"):
        read_labels(tmp_path / "labels.json.gz")


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["id", "unit"]), inner),
    max_leaves=6,
)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([None, "categories", "images", "annotations"]), st.data(), ANY_JSON)
def test_any_value_anywhere_is_read_or_explained(tmp_path, section, data, value):
    file = copy.deepcopy(LABELS)
    entry = file[section][0] if section else file
    entry[data.draw(st.sampled_from([*entry, "cameras_info"]))] = value
    (tmp_path / "labels.json").write_text(json.dumps(file))
    with suppress(ClavicleError):
        assert all(
            each.labels.xy.shape[1:] == (14, 2) for each in read_labels(tmp_path / "labels.json").pictures
        )


def test_mvors_3d_poses_project_onto_its_2d_ones(data):
    pictures = read_labels(data / "mvor/camma_mvor_2018.json.gz").pictures
    assert (len(pictures), sum(len(picture.labels) for picture in pictures)) == (2196, 4699)
    assert {picture.day for picture in pictures} == {"1", "2", "3", "4"}
    gaps = [np.linalg.norm(p.camera.project(p.labels.xyz) - p.labels.xy, axis=2).ravel() for p in pictures]
    assert 7 < np.nanmedian(np.concatenate(gaps)) < 10
