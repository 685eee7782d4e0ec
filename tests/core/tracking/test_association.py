from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.confidence import Calibration
from clavicle.core.limits import LEVEL_CAMERA
from clavicle.core.tracking import Tracker, View
from clavicle.core.tracking.assignment import best_pairs

SEEDS = range(3)


CURVE = Calibration(0.25, 2.3)


def alone(frame, people):
    """The views of one camera, which is level."""
    return [View(replace(people, frame=frame), LEVEL_CAMERA)]


def ids_of(frames, tracker=None):
    """The ids that each real person was given."""
    tracker, given = (
        tracker
        or Tracker(
            CURVE,
        ),
        defaultdict(set),
    )
    for frame, poses, labels in frames:
        for person, id in zip(labels.ids.tolist(), tracker(alone(frame, poses)).ids.tolist(), strict=False):
            given[person].add(id)
    return given


def assert_one_id_each(given, people):
    assert [len(ids) for ids in given.values()] == [1] * people
    assert len(set.union(*given.values())) == people


def longest_absence(frames, person):
    return np.diff([frame.time for frame, _, labels in frames if person in labels.ids]).max()


def test_the_best_pairing_is_not_the_greedy_one_and_takes_no_loss():
    assert best_pairs(np.array([[5.0, 4, -9], [4, -1, -9], [-1, -1, -2]])).tolist() == [1, 0, -1]


@pytest.mark.parametrize("fps", [30, 5])
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("name", "people"), [("crossing", 2), ("crowd", 4), ("sitting", 1)])
def test_people_in_view_keep_their_ids(observe, name, people, seed, fps):
    assert_one_id_each(ids_of(observe(name, seed)[:: 30 // fps]), people)


@pytest.mark.parametrize("fps", [30, 5])
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("name", "people"), [("passing_behind", 1), ("hiding", 2)])
def test_an_id_survives_two_seconds_of_being_hidden(observe, name, people, seed, fps):
    frames = observe(name, seed)[:: 30 // fps]
    assert longest_absence(frames, 1) > 1.9
    assert_one_id_each(ids_of(frames), people)


@pytest.mark.parametrize("fps", [30, 5])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_newcomer_does_not_take_the_id_of_one_who_left(observe, seed, fps):
    assert_one_id_each(ids_of(observe("replacing", seed)[:: 30 // fps]), 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_who_leaves_and_returns_gets_a_new_id(observe, seed):
    assert ids_of(observe("returning", seed)) == {1: {1, 2}}


@pytest.mark.parametrize(("seconds", "ids"), [(2.5, {1}), (4, {1, 2}), (1e6, {1, 2})])
def test_a_gap_in_time_is_an_absence(observe, seconds, ids):
    frames = observe("exercising", 0)[:40]
    later = [(replace(frame, time=frame.time + seconds), *rest) for frame, *rest in frames[20:]]
    assert ids_of(frames[:20] + later) == {1: ids}


@pytest.mark.parametrize("clock", [lambda t: 0.0, lambda t: -t, lambda t: t % 1, lambda t: t // 0.1 / 10])
def test_a_faulty_clock_changes_no_id_and_spoils_no_joint(observe, clock):
    frames = [(replace(frame, time=clock(frame.time)), *rest) for frame, *rest in observe("crossing", 0)]
    assert_one_id_each(ids_of(frames), 2)
    tracker = Tracker(
        CURVE,
    )
    for frame, poses, labels in frames:
        assert np.linalg.norm(tracker(alone(frame, poses)).xyz - labels.xyz, axis=2).mean() < 0.1


def test_phantoms_beside_people_take_no_id(observe):
    rng, frames = np.random.default_rng(0), []
    for frame, poses, labels in observe("crossing", 1):
        if frame.index % 7 == 3:
            poses = poses[[*range(len(poses)), 0]]
            angle = rng.uniform(0, 2 * np.pi)
            poses.xyz[-1] += 0.3 * np.array([np.cos(angle), 0, np.sin(angle)])
        frames.append((frame, poses, labels))
    assert_one_id_each(ids_of(frames), 2)


def test_ids_keep_rising_after_a_reset(observe):
    tracker, (frame, poses, _) = (
        Tracker(
            CURVE,
        ),
        observe("crossing", 0)[0],
    )
    assert tracker(alone(frame, poses)).ids.tolist() == [1, 2]
    tracker.reset()
    assert tracker(alone(frame, poses)).ids.tolist() == [3, 4]


def test_a_still_is_as_if_alone(observe):
    tracker = Tracker(
        CURVE,
    )
    for frame, poses, _ in observe("crowd", 0)[:20]:
        people = tracker(alone(replace(frame, sequence=frame.index < 10), poses))
    assert people.ids.tolist() == list(range(1, len(poses) + 1))
    np.testing.assert_array_equal(people.xyz, poses.xyz)


def test_those_who_have_gone_take_no_memory(observe):
    tracker, (frame, poses, _) = (
        Tracker(
            CURVE,
        ),
        observe("crossing", 0)[0],
    )
    for second in range(3000):
        people = tracker(alone(replace(frame, time=second), poses if second % 5 == 0 else poses[:0]))
        assert len(tracker._tracks) <= 2
    assert len(people) == 0
    assert tracker(alone(replace(frame, time=3000), poses)).ids.max() == 1202
