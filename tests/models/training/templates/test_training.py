from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.errors import ClavicleError
from clavicle.core.skeleton import LEG_JOINTS, NECK, UPPER_JOINTS
from clavicle.core.structures import KINDS, weight_limits
from clavicle.core.templates import TemplateDetector
from clavicle.core.templates.boxes import BoxDetector
from clavicle.core.templates.grid import Appearance, Pyramid
from clavicle.models.data.example import Example
from clavicle.models.evaluation.detections import overlaps
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import XTION
from clavicle.models.training.templates import train_templates
from clavicle.models.training.templates.calibration import least_score
from clavicle.models.training.templates.dpm import train_dpm
from clavicle.models.training.templates.learner import sweep
from clavicle.models.training.templates.mixtures import assign_types, first_pose_model
from clavicle.models.training.templates.ssvm import StructuredSvm
from clavicle.models.training.templates.windows import mirrored, pose_windows

ALONE = Recipe(
    XTION.resized(240, 180), theatre=0, overhead=0, still_life=0, people=1, posture="standing", clutter=0
)
DEPTH_HOG = Appearance(("dhog",))


@pytest.fixture(scope="module")
def examples():
    scenes = (generate(10_000_000 + seed, ALONE) for seed in range(70))
    return [scene for scene in scenes if (~scene.labels.difficult).any()]


@pytest.fixture(scope="module")
def people(examples):
    return [
        window for example in examples for window in pose_windows(Pyramid(example.frame, DEPTH_HOG), example)
    ]


def without(example, *names):
    blank = {name: np.full_like(getattr(example.labels, name), np.nan) for name in names}
    return Example(example.frame, replace(example.labels, **blank))


def test_a_mirror_image_keeps_labels_and_camera_in_step(examples):
    example, flipped = examples[0], mirrored(examples[0])
    seen = np.isfinite(flipped.labels.xy)
    np.testing.assert_allclose(
        flipped.frame.camera.project(flipped.labels.xyz)[seen], flipped.labels.xy[seen]
    )
    np.testing.assert_allclose(flipped.labels.xyz[0, 2], example.labels.xyz[0, 3] * (-1, 1, 1))
    np.testing.assert_allclose(mirrored(flipped).labels.box, example.labels.box)


@pytest.mark.parametrize(("kind", "clustering"), [*((kind, "2d") for kind in KINDS), ("3d4", "3d")])
def test_every_pairwise_model_learns_its_poses_and_keeps_its_springs_pulling(people, kind, clustering):
    rng = np.random.default_rng(0)
    typed = assign_types(people[:24], clustering, rng)
    svm = StructuredSvm(first_pose_model(typed, DEPTH_HOG, kind), [window.grid for window in typed])

    def error(model):
        matches = [model.best(window.grid, model.scores(window.grid, window.near_root())) for window in typed]
        return np.mean(
            [np.linalg.norm(m.cells - w.places, axis=1) for m, w in zip(matches, typed, strict=True)]
        )

    before = error(svm.templates())
    for _ in range(4):
        sweep(svm, typed, rng)
    assert error(svm.templates()) < 0.5 * before
    assert (svm.templates().pairwise.weights < weight_limits(kind)).all()


def test_a_push_raises_a_pose_by_the_score_that_inference_gives_it(people):
    """Learning and inference must agree on the features: score = weights · features."""
    rng = np.random.default_rng(0)
    typed = assign_types(people[:16], "2d", rng)
    svm = StructuredSvm(first_pose_model(typed, DEPTH_HOG, "3d2"), [window.grid for window in typed])
    sweep(svm, typed, rng)
    model, grid = svm.templates(mean=False), typed[0].grid
    match = model.best(grid, model.scores(grid))
    svm.push(grid, match, 1)
    total = sum((weights * push).sum() for weights, push in zip(svm._weights, svm._push, strict=True))
    assert total == pytest.approx(match.score, abs=1e-3)


@pytest.mark.slow
def test_labels_in_2d_with_gaps_train_a_detector_that_finds_new_people(examples):
    taught = [without(example, "xyz") for example in examples[8:]]
    for example in taught[::3]:
        example.labels.xy[:, 8] = np.nan
    detector = TemplateDetector(train_templates(taught, ["dhog"], "2d", rounds=2) | {"least_score": 0})
    gaps = []
    for example in examples[:8]:
        poses = detector.assemble(example.frame, detector.detect(example.frame))
        assert np.isfinite(poses.xyz[:, UPPER_JOINTS]).all() and np.isnan(poses.xyz[:, LEG_JOINTS]).all()
        gaps.append(np.linalg.norm(poses.xyz[:1, NECK] - example.labels.xyz[0, NECK], axis=1).min(initial=9))
    assert np.median(gaps) < 0.2


def test_boxes_alone_train_a_part_model(examples):
    taught = [without(example, "xy", "xyz") for example in examples[8:]]
    detector = BoxDetector(train_dpm(taught, DEPTH_HOG, rounds=2, mined_frames=10))
    best = [
        overlaps(detector(example.frame)[1][:1], example.labels.box).max(initial=0)
        for example in examples[:8]
    ]
    assert np.median(best) > 0.5


@pytest.mark.parametrize("count", [0, 2])
def test_too_few_people_get_a_message(examples, count):
    with pytest.raises(ClavicleError, match="at least 6 people"):
        train_templates(examples[:count])


def test_the_cut_is_the_lowest_that_keeps_nine_in_ten_right():
    chance = np.linspace(1, 0.5, 501)
    assert least_score(chance, np.arange(501) < 181) == pytest.approx(chance[200])
    assert least_score(chance - 0.4, np.ones(501, bool)) == 0.5
    assert least_score(np.zeros(0), np.zeros(0, bool)) == 0.5
