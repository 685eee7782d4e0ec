import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace

import numpy as np
import pytest

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.floor import room_from_floor
from clavicle.core.frame import Frame
from clavicle.core.people import People
from clavicle.core.skeleton import ARM_JOINTS
from clavicle.models import load_pipeline
from clavicle.models.data.example import Labels
from clavicle.models.evaluation.clavicle import PCK_TOLERANCE, match, relative_errors, score_clavicle
from clavicle.models.evaluation.detections import Detections
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.bodies import HELD_OUT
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


@pytest.fixture(scope="module")
def unseen(pipeline):
    """The labels, and the people with and without steps 3 and 4, of bodies that no model learned from."""
    recipe, plain = Recipe(VGA.resized(320, 240), bodies=HELD_OUT), load_pipeline(without={"arms"})
    rows = []
    for example in (generate(SEED + index, recipe) for index in range(300)):
        estimate = pipeline.estimate(example.frame)
        people, rough = pipeline.follow(example.frame, estimate), plain(example.frame)
        matched, _ = match(example.labels, Detections.of(people))
        found = matched[matched >= 0]
        if len(people) == len(rough) == len(estimate.observations):
            rows.append(
                (example.labels[matched >= 0], people[found], rough[found], estimate.observations[found])
            )
    labels, people, rough, observations = zip(*rows, strict=True)
    errors = [
        np.concatenate([getattr(each, name) for each in observations])
        for name in ("error_across", "error_along")
    ]
    return Labels.concatenate(labels), People.concatenate(people), People.concatenate(rough), *errors


@pytest.mark.slow
def test_steps_3_and_4_cut_the_error_of_visible_arms(unseen):
    labels, *both = unseen[:3]
    refined, rough = (np.linalg.norm(each.xyz - labels.xyz, axis=2)[:, ARM_JOINTS] for each in both)
    visible = labels.visible[:, ARM_JOINTS]
    assert np.median(refined[visible]) < 0.9 * np.median(rough[visible])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("low", "high", "slack"), [(0, 0.7, 0.12), (0.7, 0.9, 0.07), (0.9, 0.98, 0.03), (0.98, 1, 0.01)]
)
def test_confidence_is_the_share_of_joints_that_are_right(unseen, low, high, slack):
    labels, people = unseen[:2]
    errors = relative_errors(labels, people.xy)
    chosen = np.isfinite(errors) & (low < people.confidence) & (people.confidence <= high)
    assert chosen.sum() > 100
    assert np.mean(errors[chosen] <= PCK_TOLERANCE) == pytest.approx(
        people.confidence[chosen].mean(), abs=slack
    )


@pytest.mark.slow
def test_the_stated_errors_across_and_along_the_line_of_sight_are_the_real_ones(unseen):
    labels, people, _, across, along = unseen
    miss, ray = (
        (people.xyz - labels.xyz).clip(-1, 1),
        labels.xyz / np.linalg.norm(labels.xyz, axis=2, keepdims=True),
    )
    known = np.isfinite(miss[..., 0])
    assert np.abs((miss * ray).sum(axis=2))[known].mean() == pytest.approx(along[known].mean(), rel=0.35)
    assert np.linalg.norm(np.cross(miss, ray), axis=2)[known].mean() == pytest.approx(
        across[known].mean(), rel=0.35
    )


def test_ids_and_joints_hold_when_the_floor_is_found_late(crowd):
    pipeline, frames = (
        load_pipeline(),
        [replace(crowd, sequence=True, time=index / 30) for index in range(12)],
    )
    floors = iter([None] * 10 + [room_from_floor(np.array([0, -0.8, -0.6, 2.5]))] * 2)
    pipeline._floor = lambda *_: next(floors)
    *_, before, after, _ = map(pipeline, frames)
    assert after.ids.tolist() == before.ids.tolist()
    np.testing.assert_allclose(after.xyz, before.xyz, atol=0.01)


def test_unknown_switches_and_devices_are_refused():
    with pytest.raises(ValueError, match="legs"):
        load_pipeline(without={"legs"})
    with pytest.raises(ClavicleError, match="cpu or cuda"):
        load_pipeline(device="tpu")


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
import clavicle.core.detection.network
print(*seen)
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "1"
