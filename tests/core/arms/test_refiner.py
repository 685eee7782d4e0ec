from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from clavicle.core import skeleton as s
from clavicle.core.arms import SWITCHES, Refiner
from clavicle.core.errors import ClavicleError
from clavicle.core.people import Poses
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import UPRIGHT
from clavicle.models.training.forest_guesses import guess

ARMS = slice(s.LEFT_ELBOW, s.RIGHT_WRIST + 1)


@pytest.fixture(scope="module")
def refiner(models):
    return Refiner(*models)


@pytest.fixture(scope="module")
def scenes():
    """For fine and for rough guesses: the refiner's arguments, and the true joints."""
    examples, rng = (
        [
            generate(seed, Recipe(posture=UPRIGHT, theatre=0, children=0))
            for seed in range(1_000_000, 1_000_040)
        ],
        np.random.default_rng(0),
    )
    guesses = {rough: [(e, *guess(e, rough, rng)) for e in examples] for rough in (False, True)}
    return {
        rough: [((e.frame, poses, mask), e.labels.xyz[rows]) for e, poses, mask, rows in some if len(rows)]
        for rough, some in guesses.items()
    }


@pytest.fixture
def crowd(scenes):
    return max((scene for scene, _ in scenes[False]), key=lambda scene: len(scene[1]))


@pytest.mark.parametrize("rough", [False, True])
def test_visible_arms_get_better_and_the_spread_says_how_good(refiner, scenes, rough):
    before, after, spread = [], [], []
    for (frame, poses, mask), truth in scenes[rough]:
        refined, visible = refiner(frame, poses, mask)[0], poses.visible[:, ARMS]
        before.extend(np.linalg.norm(poses.xyz - truth, axis=2)[:, ARMS][visible])
        after.extend(np.linalg.norm(refined.xyz - truth, axis=2)[:, ARMS][visible])
        spread.extend(refined.spread[:, ARMS][visible])
        np.testing.assert_array_equal(refined.xyz[:, s.UPPER_BODY :], poses.xyz[:, s.UPPER_BODY :])
    assert np.median(after) < 0.75 * np.median(before)
    assert np.mean(spread) == pytest.approx(np.mean(after), rel=0.25)


@pytest.mark.parametrize("switch", sorted(SWITCHES))
def test_each_switch_changes_the_result(refiner, models, scenes, switch):
    other = Refiner(*models, without=frozenset([switch]))
    assert any(
        np.nanmax(abs(other(*scene)[0].xyz - refiner(*scene)[0].xyz)) > 1e-3 for scene, _ in scenes[True]
    )


def test_threads_agree_and_the_input_is_untouched(refiner, crowd):
    xyz, spread = crowd[1].xyz.copy(), crowd[1].spread.copy()
    expected = refiner(*crowd)[0]
    with ThreadPoolExecutor(3) as pool:
        for poses, _ in pool.map(lambda _: refiner(*crowd), range(9)):
            np.testing.assert_array_equal(poses.xyz, expected.xyz)
    np.testing.assert_array_equal(crowd[1].xyz, xyz)
    np.testing.assert_array_equal(crowd[1].spread, spread)


def test_the_order_of_the_people_does_not_matter(refiner, crowd):
    frame, poses, mask = crowd
    np.testing.assert_allclose(
        refiner(frame, poses[::-1], mask)[0].xyz[::-1], refiner(*crowd)[0].xyz, atol=1e-5
    )


def test_nobody_gives_nothing(refiner, crowd):
    poses, maps = refiner(crowd[0], Poses.nobody(), None)
    assert len(poses) == len(maps) == 0


def test_without_depth_the_poses_hardly_move(refiner, crowd):
    frame, poses, mask = crowd
    refined, maps = refiner(replace(frame, depth=0 * frame.depth), poses, mask)
    assert len(maps) == 0
    assert np.median(np.linalg.norm(refined.xyz - poses.xyz, axis=2)[:, : s.UPPER_BODY]) < 0.03


@pytest.mark.parametrize("value", [np.nan, -1.0])
def test_someone_with_a_joint_unknown_or_behind_the_camera_is_left_alone(refiner, crowd, value):
    frame, poses, mask = crowd
    xyz = poses.xyz.copy()
    xyz[0, s.LEFT_WRIST] = value
    refined, _ = refiner(frame, replace(poses, xyz=xyz), mask)
    np.testing.assert_array_equal(refined.xyz[0], xyz[0])
    assert np.median(abs(refined.xyz[1:] - refiner(*crowd)[0].xyz[1:])[:, ARMS]) < 1e-3


def test_a_collapsed_skeleton_stays_finite(refiner, crowd):
    frame, poses, mask = crowd
    refined, _ = refiner(frame, replace(poses, xyz=poses.xyz[:, [s.NECK] * 14]), mask)
    assert np.isfinite(refined.xyz).all()
    assert np.isfinite(refined.spread).all()


def test_a_model_with_an_array_missing_or_cut_short_is_refused(models):
    for which, arrays in enumerate(models):
        for name in arrays.keys() - {name for name in arrays if name.startswith("single") or "roots" in name}:
            for damaged in (
                {k: v for k, v in arrays.items() if k != name},
                arrays | {name: arrays[name][:-1]},
            ):
                with pytest.raises(ClavicleError, match="damaged"):
                    Refiner(*(damaged if i == which else model for i, model in enumerate(models)))


def test_unknown_switches_and_devices_are_refused(models):
    with pytest.raises(ValueError, match="legs"):
        Refiner(*models, without=frozenset(["legs"]))
    with pytest.raises(ClavicleError, match="cpu or cuda"):
        Refiner(*models, device="tpu")
