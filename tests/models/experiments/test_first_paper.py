import numpy as np
import pytest

from clavicle.core.errors import ClavicleError
from clavicle.core.templates.grid import Pyramid
from clavicle.models.experiments import detection_table, pose_tables
from clavicle.models.experiments.cache import Cache, resamples
from clavicle.models.experiments.scenes import appearance_of, narrowed, trial_scenes


def test_a_cache_makes_each_thing_once_and_refuses_other_settings(tmp_path):
    assert Cache(tmp_path, size=1).kept("a", lambda: {"x": np.ones(1)})["x"] == 1
    assert Cache(tmp_path, size=1).kept("a", lambda: {"x": np.zeros(1)})["x"] == 1
    with pytest.raises(ClavicleError, match="other settings"):
        Cache(tmp_path, size=2)


def test_resampling_gives_a_means_standard_error():
    values = np.random.default_rng(0).normal(size=400)
    assert (resamples(400) @ values / 400).std() == pytest.approx(values.std() / 20, rel=0.1)


def test_features_computed_once_equal_each_models_own():
    frame, wanted = trial_scenes(1)[0].frame, appearance_of("ihog+honv")
    everything, own = (
        Pyramid(frame, appearance).grid(2.0, np.array([2, 2]), np.array([12, 12]))
        for appearance in (pose_tables.EVERYTHING, wanted)
    )
    assert (narrowed(everything, pose_tables.EVERYTHING, wanted).features == own.features).all()


def test_the_pose_tables_resume_to_the_same_text(tmp_path):
    text = pose_tables.run(tmp_path, scenes=4, test_scenes=2, sweeps=1)
    assert text.count(" ± ") == 7 * 6 + 6 * 4 + 3 * 5 and "(81.5)" in text
    (tmp_path / "hdd-3d4-2d.npz").unlink()
    assert pose_tables.run(tmp_path, scenes=4, test_scenes=2, sweeps=1) == text


@pytest.mark.slow
def test_the_detection_table_has_every_cell_and_its_curves(tmp_path, monkeypatch):
    monkeypatch.setattr(detection_table, "MINED_FRAMES", 1)
    monkeypatch.setattr(detection_table, "MOST_FOUND", 2)
    text = detection_table.run(tmp_path, scenes=5, test_scenes=1)
    assert text.count(" ± ") == 12 and "(89.7)" in text
    assert (tmp_path / "curves.png").stat().st_size
