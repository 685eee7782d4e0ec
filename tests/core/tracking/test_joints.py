from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.confidence import Calibration
from clavicle.core.errors import ClavicleError
from clavicle.core.limits import LEVEL_CAMERA
from clavicle.core.observations import Observations
from clavicle.core.skeleton import (
    LEFT_ANKLE,
    LEFT_ELBOW,
    LEFT_SHOULDER,
    LEFT_WRIST,
    MIRRORED,
    RIGHT_SHOULDER,
    UPPER_JOINTS,
)
from clavicle.core.tracking import Tracker, View

CURVE = Calibration(0.25, 2.3)


def alone(frame, people):
    """The views of one camera, which is level."""
    return [View(replace(people, frame=frame), LEVEL_CAMERA)]


def follow(frames, smoothing=0.5):
    """The first person's smoothed, raw and true joints, each (frames, 14, 3)."""
    tracker = Tracker(CURVE, smoothing)
    people = [(tracker(alone(frame, poses)), labels) for frame, poses, labels in frames]
    return np.array([(each.xyz[0], each.xyz_raw[0], labels.xyz[0]) for each, labels in people]).swapaxes(0, 1)


def jitter(xyz):
    return np.linalg.norm(np.diff(xyz[:, UPPER_JOINTS], 2, axis=0), axis=2).mean()


def error(xyz, truth):
    return np.linalg.norm(xyz - truth, axis=2)[:, UPPER_JOINTS].mean()


def swapped(frames, when, growth=3):
    """The network is usually less sure of an estimate that is the wrong way round."""

    def mirror(poses):
        xyz, errors, visible = (each[:, MIRRORED] for each in (poses.xyz, poses.error, poses.visible))
        return Observations.with_error(poses.frame, poses.score, xyz, growth * errors, visible)

    return [(frame, mirror(poses) if when(frame.index) else poses, labels) for frame, poses, labels in frames]


def flipped(xyz, truth):
    across = (each[:, LEFT_SHOULDER] - each[:, RIGHT_SHOULDER] for each in (xyz, truth))
    return np.einsum("fi,fi->f", *across) < 0


@pytest.mark.parametrize("seed", range(3))
def test_smoothing_calms_fast_arms_without_lag(observe, seed):
    smoothed, raw, truth = follow(observe("exercising", seed))
    assert jitter(smoothed) < 0.4 * jitter(raw)
    assert error(smoothed, truth) < error(raw, truth)
    assert error(smoothed[2:], truth[2:]) < error(smoothed[2:], truth[:-2])


def test_more_smoothing_is_calmer(observe):
    jitters = [jitter(follow(observe("exercising", 0), smoothing)[0]) for smoothing in (0, 0.25, 0.5, 1)]
    assert (np.diff(jitters) < 0).all()


@pytest.mark.parametrize("smoothing", [0, 0.5])
def test_the_raw_estimate_is_kept_and_is_the_result_without_smoothing(observe, smoothing):
    frames = observe("exercising", 0)
    given = np.array([poses.xyz[0] for _, poses, _ in frames])
    smoothed, raw, _ = follow(frames, smoothing)
    np.testing.assert_array_equal(raw, given)
    assert np.array_equal(smoothed, given) == (smoothing == 0)


@pytest.mark.parametrize("smoothing", [-0.1, 1.1, np.nan])
def test_smoothing_must_be_a_fraction(smoothing):
    with pytest.raises(ClavicleError, match="from 0 to 1"):
        Tracker(CURVE, smoothing)


@pytest.mark.parametrize("fps", [30, 5])
@pytest.mark.parametrize("seed", range(3))
def test_sides_hold_through_turns_though_estimates_swap_them(observe, seed, fps):
    frames = swapped(observe("turning", seed), lambda index: index > 30 and index % 40 < 8)[:: 30 // fps]
    smoothed, raw, truth = follow(frames)
    assert not flipped(smoothed, truth).any()
    assert not flipped(raw, truth).any()


def test_one_swapped_estimate_is_outvoted_however_sure_it_is(observe):
    smoothed, _, truth = follow(swapped(observe("turning", 0), lambda index: index % 20 == 19, growth=1))
    assert not flipped(smoothed, truth).any()


def test_a_track_that_began_the_wrong_way_round_is_put_right(observe):
    smoothed, _, truth = follow(swapped(observe("exercising", 0), lambda index: index < 6))
    assert flipped(smoothed, truth)[0]
    assert not flipped(smoothed, truth)[15:].any()


def test_a_doubtful_wrist_is_drawn_to_the_forearms_learned_length(observe):
    frame, _, labels = observe("exercising", 0)[0]
    tracker, xyz, errors = (
        Tracker(
            CURVE,
        ),
        labels.xyz.copy(),
        np.full((1, 14), 0.03),
    )
    forearm = xyz[0, LEFT_WRIST] - xyz[0, LEFT_ELBOW]
    visible = np.ones((1, 14), bool)
    for index in range(120):
        if index == 60:
            xyz[0, LEFT_WRIST] += 0.6 * forearm
            errors[0, LEFT_WRIST], visible[0, LEFT_WRIST] = 0.2, False
        people = tracker(
            alone(
                replace(frame, time=index / 30),
                Observations.with_error(frame, np.ones(1), xyz, errors, visible),
            )
        )
    assert np.linalg.norm(people.xyz[0, LEFT_WRIST] - labels.xyz[0, LEFT_WRIST]) < 0.04


def test_a_joint_with_no_estimate_has_none_and_then_recovers(observe):
    tracker = Tracker(
        CURVE,
    )
    frames = observe("exercising", 0)[:30]
    for frame, poses, _ in frames:
        poses = poses[[0]]
        if missing := frame.index < 3 or 10 <= frame.index < 20:
            poses.xyz[0, LEFT_ANKLE] = poses.error_along[0, LEFT_ANKLE] = np.nan
        people = tracker(alone(frame, poses))
        for values in (people.xyz[0, :, 0], people.xy[0, :, 0], people.confidence[0]):
            assert np.flatnonzero(np.isnan(values)).tolist() == [LEFT_ANKLE] * missing
    assert np.linalg.norm(people.xyz[0] - frames[-1][2].xyz[0], axis=1).max() < 0.15
