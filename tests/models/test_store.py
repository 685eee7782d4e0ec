import json

import numpy as np
import pytest

from clavicle.core.errors import ClavicleError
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
    np.savez(folder.path / "structure.npz", merit=np.array([print], object))
    with pytest.raises(ClavicleError, match="not plain arrays"):
        load_pipeline(model=folder.path)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder.path / "model.json").write_text(json.dumps({"format": "clavicle-model", "version": 2}))
    with pytest.raises(ClavicleError, match=r"version 2.*Upgrade"):
        ModelFolder(folder.path)


def test_another_folder_is_not_a_model(tmp_path):
    with pytest.raises(ClavicleError, match="not a model folder"):
        load_pipeline(model=tmp_path)


@pytest.mark.parametrize("name", ["trunk.onnx", "judge.onnx", "forest.npz", "structure.npz"])
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_missing_empty_or_cut_file_is_a_clear_error(folder, name, kept):
    content = folder.read(name)
    (folder.path / name).unlink()
    if kept is not None:
        folder.write_bytes(name, content[: int(kept * len(content))])
    with pytest.raises(ClavicleError, match="train it again"):
        load_pipeline(model=folder.path)
