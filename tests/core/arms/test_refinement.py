from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from clavicle.core import skeleton as s
from clavicle.core.arms import ArmRefiner
from clavicle.core.forest.trees import Forest
from clavicle.core.observations import Observations
from clavicle.core.segmentation import sample_people
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import UPRIGHT, XTION
from clavicle.models.training.noisy_truth import noisy_truth


@pytest.fixture(scope="module")
def refine(models):
    forest = Forest.from_arrays(models[0])

    def refine(people, mask, without=()):
        return ArmRefiner(models[1], without=without)(people, forest(sample_people(people, mask)))

    return refine


@pytest.fixture(scope="module")
def scenes():
    """For fine and for rough estimates: the people, their mask, and their true joints."""
    recipe, rng = (
        Recipe(XTION.resized(320, 240), posture=UPRIGHT, theatre=0, children=0),
        np.random.default_rng(0),
    )
    examples = [generate(seed, recipe) for seed in range(1_000_000, 1_000_050)]
    noisy = {rough: [(each, *noisy_truth(each, rough, rng)) for each in examples] for rough in (False, True)}
    return {
        rough: [(people, mask, each.labels.xyz[rows]) for each, people, mask, rows in some if len(rows)]
        for rough, some in noisy.items()
    }


@pytest.fixture
def crowd(scenes):
    return max(scenes[False], key=lambda scene: len(scene[0]))[:2]


def arm_errors(refine, scenes):
    """Of visible elbows and wrists: the real errors, and the stated ones."""
    results = [(refine(people, mask), truth) for people, mask, truth in scenes]
    columns = [
        np.array([np.linalg.norm(each.xyz - truth, axis=2), each.error])[..., s.ARM_JOINTS][
            :, each.visible[:, s.ARM_JOINTS]
        ]
        for each, truth in results
    ]
    return np.hstack(columns)


@pytest.mark.parametrize("rough", [False, True])
def test_visible_arms_get_better_and_the_error_says_how_good(refine, scenes, rough):
    before, (after, stated) = (
        arm_errors(lambda people, _: people, scenes[rough])[0],
        arm_errors(refine, scenes[rough]),
    )
    assert np.median(after) < 0.75 * np.median(before)
    # The blend also learned from people lying down, so on upright ones it doubts a rough estimate too much.
    assert 0.6 < np.mean(stated) / np.mean(after) < (1.7 if rough else 1.4)


@pytest.mark.parametrize("switch", ["ransac", "coverage"])
def test_rough_arms_are_worse_without(refine, scenes, switch):
    lacking = arm_errors(lambda *scene: refine(*scene, without=[switch]), scenes[True])[0]
    assert np.median(lacking) > 1.03 * np.median(arm_errors(refine, scenes[True])[0])


@pytest.mark.parametrize("kept", ["lengths", "pca"])
def test_a_hidden_forearm_of_a_metre_is_shortened(refine, crowd, kept):
    people = crowd[0][:1]
    people.xyz[0, s.LEFT_WRIST] = people.xyz[0, s.LEFT_ELBOW] + (0, 0, 1)
    people.error_along[0, s.LEFT_WRIST] = 0.3
    people = replace(people, frame=replace(people.frame, depth=0 * people.frame.depth))
    lengths = [
        np.linalg.norm(np.diff(refine(people, None, without).xyz[0, [s.LEFT_ELBOW, s.LEFT_WRIST]], axis=0))
        for without in ({"lengths", "pca", "coverage"}, {"lengths", "pca", "coverage"} - {kept})
    ]
    assert lengths[1] < lengths[0] - 0.05


def test_threads_agree_and_the_input_and_the_legs_are_untouched(refine, crowd):
    xyz, expected = crowd[0].xyz.copy(), refine(*crowd)
    with ThreadPoolExecutor(3) as pool:
        for people in pool.map(lambda _: refine(*crowd), range(9)):
            np.testing.assert_array_equal(people.xyz, expected.xyz)
    np.testing.assert_array_equal(crowd[0].xyz, xyz)
    np.testing.assert_array_equal(expected.xyz[:, s.LEG_JOINTS], xyz[:, s.LEG_JOINTS])


def test_the_order_of_the_people_does_not_matter(refine, crowd):
    people, mask = crowd
    np.testing.assert_allclose(refine(people[::-1], mask).xyz[::-1], refine(*crowd).xyz, atol=1e-5)


def test_nobody_gives_nothing(refine, crowd):
    assert len(refine(Observations.empty(frame=crowd[0].frame), None)) == 0


def test_without_depth_the_joints_hardly_move(refine, crowd):
    people, mask = crowd
    refined = refine(replace(people, frame=replace(people.frame, depth=0 * people.frame.depth)), mask)
    assert np.median(np.linalg.norm(refined.xyz - people.xyz, axis=2)[:, s.UPPER_JOINTS]) < 0.03


@pytest.mark.parametrize("value", [np.nan, -1.0])
def test_someone_with_a_joint_unknown_or_behind_the_camera_is_left_alone(refine, crowd, value):
    people, mask = crowd
    xyz = people.xyz.copy()
    xyz[0, s.LEFT_WRIST] = value
    refined = refine(replace(people, xyz=xyz), mask)
    np.testing.assert_array_equal(refined.xyz[0], xyz[0])
    assert np.median(abs(refined.xyz[1:] - refine(*crowd).xyz[1:])[:, s.ARM_JOINTS]) < 1e-3


def test_a_collapsed_skeleton_stays_finite(refine, crowd):
    people, mask = crowd
    refined = refine(replace(people, xyz=people.xyz[:, [s.NECK] * s.J]), mask)
    assert np.isfinite(refined.xyz).all() and np.isfinite(refined.error).all()


def test_a_model_with_an_array_missing_or_cut_short_is_refused(models):
    for build, arrays in zip((Forest.from_arrays, ArmRefiner), models, strict=True):
        for name in (name for name in arrays if not name.startswith("single") and "roots" not in name):
            for damaged in {k: v for k, v in arrays.items() if k != name}, arrays | {name: arrays[name][:-1]}:
                with pytest.raises((KeyError, ValueError)):
                    build(damaged)
