import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace

import numpy as np
import pytest

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.models import load_pipeline
from clavicle.models.evaluation.clavicle import score_clavicle
from clavicle.models.evaluation.detections import Detections
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import UPRIGHT

SEED = 3_000_000
VGA = Recipe().camera


@pytest.fixture(scope="module")
def pipeline():
    return load_pipeline()


@pytest.fixture(scope="module")
def crowd():
    return generate(SEED + 1, Recipe(people=5, theatre=0, overhead=0, still_life=0)).frame


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe(),
        Recipe(Camera(320, 240, 269, 269, 159.5, 119.5)),
        Recipe(Camera(1280, 720, 640, 640, 639.5, 359.5)),
        Recipe(Camera(480, 640, 538, 538, 239.5, 319.5)),
        Recipe(overhead=1),
    ],
    ids=["vga", "qvga", "wide", "portrait", "ceiling"],
)
def test_people_are_found_by_any_camera(pipeline, recipe):
    examples = (generate(SEED + index, replace(recipe, posture=UPRIGHT)) for index in range(25))
    figures = score_clavicle([(each.labels, Detections.of(pipeline(each.frame))) for each in examples])
    assert figures["people"] >= 20
    assert figures["precision"] > 92
    assert figures["pck"] > 82
    assert figures["within_10cm"] > 70


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("value", [0, 1, 2000, 65535])
def test_a_blank_or_flat_frame_has_no_people(method, value):
    people = load_pipeline(method)(Frame(np.full((480, 640), value, np.uint16), VGA))
    assert people.xyz.shape == (0, 14, 3)


@pytest.mark.parametrize("size", [(1, 1), (7, 300), (300, 7)])
def test_a_sliver_of_a_frame_has_no_people(pipeline, size):
    depth = np.random.default_rng(0).integers(0, 5000, size[::-1], np.uint16)
    assert len(pipeline(Frame(depth, Camera(*size, 200, 200, 0, 0), sequence=False))) == 0


def test_focal_lengths_in_millimetres_are_refused(pipeline, crowd):
    with pytest.raises(ClavicleError, match="intrinsics"):
        pipeline(replace(crowd, camera=replace(VGA, fx=1.9, fy=1.9)))


def test_the_same_frame_gives_the_same_people_on_any_thread(pipeline, crowd):
    expected = load_pipeline()(crowd)
    assert len(expected) >= 2
    with ThreadPoolExecutor(3) as pool:
        for estimate in pool.map(pipeline.estimate, [crowd] * 6):
            np.testing.assert_equal(astuple(pipeline.follow(crowd, estimate)), astuple(expected))


def test_the_depth_unit_changes_nothing(pipeline, crowd):
    fine = replace(crowd, depth=crowd.depth * 4, depth_scale=0.00025)
    np.testing.assert_allclose(pipeline(fine).xyz, pipeline(crowd).xyz, atol=0.005)


def test_steps_3_and_4_move_the_reported_arms(pipeline, crowd):
    moves = np.linalg.norm(pipeline(crowd).xyz - load_pipeline(without={"arms"})(crowd).xyz, axis=2)
    assert np.median(moves[:, 6:10]) > 0.005


def test_warming_up_spends_no_id_and_finds_no_floor(crowd):
    pipeline = load_pipeline()
    pipeline.warm_up()
    assert pipeline.room is None
    assert pipeline(replace(crowd, sequence=True)).ids.min() == 1


def test_telemetry_is_off_before_onnx_runtime_loads():
    script = """
import os, sys
seen = []
sys.addaudithook(lambda event, args: event == "import" and args[0] == "onnxruntime"
                 and seen.append(os.environ.get("ORT_DISABLE_TELEMETRY")))
import clavicle.core.evidence.network
print(*seen)
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "1"
