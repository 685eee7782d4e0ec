import shutil
from dataclasses import replace

import numpy as np
import pytest

from clavicle.app.labelled import write_labelled
from clavicle.app.loop import Result
from clavicle.core.forest.maps import PartMaps
from clavicle.core.people import People
from clavicle.devices import SourceInfo
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import XTION

RECIPE = Recipe(
    camera=XTION.resized(160, 120), people=3, still_life=0, theatre=0, overhead=0, posture="standing"
)


@pytest.fixture(scope="session")
def examples():
    return [generate(2_000_000 + seed, RECIPE) for seed in range(8)]


@pytest.fixture(scope="session")
def _days(tmp_path_factory, examples):
    root = tmp_path_factory.mktemp("days")
    write_labelled(root / "monday", examples[:5])
    write_labelled(root / "tuesday", examples[5:])
    return root


@pytest.fixture
def days(_days, tmp_path):
    """A folder with the labelled folders monday and tuesday, to change at will."""
    return shutil.copytree(_days, tmp_path / "days")


@pytest.fixture
def write_log(stage):
    """Logs a list of `Labels`, one for each frame, as if they had been found."""

    def write(path, frames, camera=RECIPE.camera, sequence=False):
        results = []
        for index, found in enumerate(frames):
            score = np.linspace(0.9, 0.6, len(found))
            people = People(
                found.ids,
                score,
                found.box,
                found.xy,
                found.xyz,
                found.xyz,
                found.visible * 1.0,
                found.visible,
            )
            frame = replace(stage.frame(index), sequence=sequence)
            results.append(Result(frame, people, PartMaps.empty(), None, {"all": 1.0}, 0.0))
        path.parent.mkdir(exist_ok=True)
        return stage.write_log(path, results, SourceInfo(path.stem, camera, sequence=sequence))

    return write
