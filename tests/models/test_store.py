import json

import numpy as np
import pytest

from clavicle.core.confidence import Calibration
from clavicle.core.errors import ClavicleError
from clavicle.devices import open_source
from clavicle.models import load_pipeline
from clavicle.models.store import SHIPPED, ModelFolder


@pytest.fixture
def folder(tmp_path):
    return ModelFolder().copy_to(tmp_path / "model")


def test_the_shipped_models_are_under_25_megabytes():
    assert sum(file.stat().st_size for file in SHIPPED.glob("*.*")) < 25e6


def test_a_copy_has_the_same_hash_until_a_weight_changes(folder):
    assert folder.hash() == ModelFolder().hash()
    arrays = folder.arrays("structure")
    folder.write("structure", arrays | {"bias": arrays["bias"] + 1}, {})
    assert folder.hash() != ModelFolder().hash()
    assert np.array_equal(folder.arrays("structure")["bias"], arrays["bias"] + 1)


def test_a_pickle_is_never_loaded(folder):
    np.savez(folder.path / "structure.npz", unary=np.array([print], object))
    (folder.path / "model.json").write_text('{"format": "clavicle-model", "version": 1}')
    with pytest.raises(ClavicleError, match="not plain arrays"):
        load_pipeline(model=folder.path)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder.path / "model.json").write_text(json.dumps({"format": "clavicle-model", "version": 3}))
    with pytest.raises(ClavicleError, match=r"version 3.*Upgrade"):
        ModelFolder(folder.path)


def test_another_folder_is_not_a_model(tmp_path):
    with pytest.raises(ClavicleError, match="not a model folder"):
        load_pipeline(model=tmp_path)


@pytest.mark.parametrize("name", ["trunk.onnx", "judge.onnx", "forest.npz", "structure.npz"])
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_missing_empty_or_cut_file_is_a_clear_error(folder, name, kept):
    content = (folder.path / name).read_bytes()
    (folder.path / name).unlink()
    if kept is not None:
        (folder.path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(ClavicleError, match="train it again"):
        load_pipeline(model=folder.path)


@pytest.mark.parametrize("name", ["trunk.onnx", "judge.onnx", "arms.npz"])
def test_one_changed_byte_is_noticed(folder, name):
    content = bytearray((folder.path / name).read_bytes())
    content[len(content) // 2] ^= 1
    (folder.path / name).write_bytes(content)
    with pytest.raises(ClavicleError, match=f"{name} .* is damaged"):
        load_pipeline(model=folder.path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"skeleton": {"neck": None, "head": "neck"}}, "another skeleton"),
        ({"focal": 0}, "must be positive"),
        ({"confidence": {}}, "model.json is damaged"),
        ({"parts": {"arms": {"files": {"../arms.npz": ""}, "trained_behind": {}}}}, "unknown part or file"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(folder, change, cause):
    path = folder.path / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ClavicleError, match=cause):
        load_pipeline(model=folder.path)


def test_the_confidence_is_the_folders_own(folder):
    folder.describe(confidence=folder.manifest.confidence | {"default": Calibration(0.001, 9.0)})
    assert np.nanmax(load_pipeline(model=folder.path)(open_source("demo").read(60)).confidence) < 0.01


def test_a_part_knows_what_it_was_trained_behind(folder):
    assert folder.manifest.with_dependents(["forest"]) == ["forest", "arms"]
    assert folder.manifest.with_dependents(["judge"]) == ["judge", "structure", "arms"]
    folder.write("arms", folder.arrays("arms"), {})
    folder.write("forest", folder.arrays("forest") | {"more": np.ones(1)}, {})
    with pytest.raises(ClavicleError, match=r"arms\.npz .* was trained behind other parts"):
        load_pipeline(model=folder.path)
