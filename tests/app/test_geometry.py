"""The real pipeline, on the demo's first seconds with their geometry spoilt."""

import json
import re
from dataclasses import asdict

import cv2
import numpy as np
import pytest

from clavicle.app.geometry import WrongGeometry, check_geometry
from clavicle.app.log import read_log
from clavicle.core.plausibility import find_contradiction
from clavicle.devices import open_source
from clavicle.models import load_pipeline
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import XTION


@pytest.fixture(scope="module")
def demo():
    with open_source("demo", color=False) as source:
        return source.preview(4)


@pytest.fixture(scope="module")
def pipeline():
    return load_pipeline()


def write(folder, depths, camera):
    (folder / "depth").mkdir(parents=True)
    for index, depth in enumerate(depths):
        cv2.imwrite(folder / "depth" / f"{index}.png", np.minimum(depth, 65535).astype(np.uint16))
    lens = {key: value for key, value in asdict(camera).items() if key not in ("width", "height")}
    (folder / "camera.json").write_text(json.dumps(lens | {"sequence": False}))
    return folder


@pytest.mark.parametrize(
    ("spoil", "mend"),
    [
        (lambda depth: depth * 5.0, "--depth-scale 0.0002"),
        (lambda depth: depth // 10, "--depth-scale 0.01"),
        (lambda depth: depth[::2, ::2], "--fx"),
        (lambda depth: depth[::-1, ::-1], "--rotate 180"),
    ],
)
def test_the_run_stops_and_the_options_that_it_names_mend_it(command, demo, pipeline, tmp_path, spoil, mend):
    folder = write(tmp_path / "frames", [spoil(frame.depth) for frame in demo], demo[0].camera)
    words = folder, "--no-gui", "--log", tmp_path / "out.jsonl"
    done = command(*words)
    assert done.status == 1 and f"Try {mend}" in done.err and not (tmp_path / "out.jsonl").exists()

    assert command(*words, *re.search(r"Try (.*)\. If", done.err)[1].split()).status == 0
    heads, truth = (
        read_log(tmp_path / "out.jsonl", end=0).people.xyz[:, 0],
        pipeline.find_people(demo[0])[0].xyz[:, 0],
    )
    assert np.linalg.norm(heads - truth[0], axis=1).min() < 0.1
    assert command(*words, "--overwrite", "--no-geometry-check").status == 0


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_wrong_focal_length_is_estimated_from_people(demo, pipeline, tmp_path, factor):
    folder = write(tmp_path, [frame.depth for frame in demo], demo[0].camera)
    with pytest.raises(WrongGeometry, match="focal length") as error:
        check_geometry(
            open_source(folder, fx=factor * demo[0].camera.fx, fy=factor * demo[0].camera.fy), pipeline
        )
    assert error.value.mend["fx"] == pytest.approx(demo[0].camera.fx, rel=0.15)


def test_only_the_start_is_checked(command, demo, tmp_path):
    depths = [frame.depth for frame in demo] + [demo[0].depth[::-1]] * 4
    assert command(write(tmp_path, depths, demo[0].camera), "--no-gui", "--fps", 0.5).status == 0


@pytest.mark.parametrize(
    "kind",
    [
        {"still_life": 1},
        {"overhead": 1},
        {"children": 1, "theatre": 0},
        {"posture": "fallen", "theatre": 0},
        {"ward": 1, "theatre": 0},
    ],
)
@pytest.mark.parametrize("background", [True, False])
def test_unusual_scenes_pass(pipeline, kind, background):
    for seed in range(8):
        example = generate(seed, Recipe(XTION.resized(320, 240), **kind))
        if not background:
            example.frame.depth[example.owner < 0] = 0
        if not example.frame.is_blind:
            assert (
                find_contradiction([example.frame], lambda frame: pipeline.find_people(frame)[0], False)
                is None
            )


def test_every_evaluation_set_passes(data, pipeline):
    folders = [file.parent for file in data.glob("evaluation/*/*/camera.json")]
    assert len(folders) > 20
    for folder in folders:
        with open_source(folder, color=False) as source:
            check_geometry(source, pipeline)
