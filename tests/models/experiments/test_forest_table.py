from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.errors import ClavicleError
from clavicle.models.experiments import forest_table
from clavicle.models.experiments.forest_table import Experiment, tabulate


@pytest.mark.slow
def test_a_stopped_run_goes_on_to_the_same_table(tmp_path, monkeypatch):
    experiment = Experiment(tmp_path, images=90, test_images=6, mocap=None)
    table = experiment.run()
    means = [float(line.split("**")[1]) for line in table.splitlines() if "**" in line]
    assert len(means) == 4
    assert min(means) > 0.3  # chance is 1 in 9
    assert "30 + 60 images, against 90" in table

    (tmp_path / "second-1.npz").unlink()
    monkeypatch.delattr(forest_table, "silhouette")  # no image is made twice
    assert experiment.run() == table
    with pytest.raises(ClavicleError, match="other settings"):
        replace(experiment, images=60).run()


def test_the_mean_is_over_parts_and_its_interval_is_over_images():
    counts = np.zeros((400, 9, 2))
    counts[..., 1] = np.arange(1, 10)
    counts[:, :4, 0] = counts[:, :4, 1]
    counts[::2, 4:, 0] = counts[::2, 4:, 1]
    row = tabulate(dict.fromkeys(forest_table.PAPER, counts), 30).splitlines()[2]
    mean, interval = row.split("|")[-3].replace("*", "").split("±")
    assert float(mean) == 0.75
    assert float(interval) == pytest.approx(1.96 * 0.25 / 400**0.5, abs=0.003)
