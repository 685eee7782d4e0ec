from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.optimize import linear_sum_assignment

from clavicle.core.people import Poses
from clavicle.core.tracking import Tracker
from clavicle.core.tracking.assignment import best_pairs

SEEDS = range(3)


def ids_of(frames, tracker=None):
    """The ids that each real person was given."""
    tracker, given = tracker or Tracker(), defaultdict(set)
    for frame, poses, labels in frames:
        for person, id in zip(labels.ids.tolist(), tracker(frame, poses).ids.tolist(), strict=False):
            given[person].add(id)
    return given


def assert_one_id_each(given, people):
    assert [len(ids) for ids in given.values()] == [1] * people
    assert len(set.union(*given.values())) == people


def longest_absence(frames, person):
    return np.diff([frame.time for frame, _, labels in frames if person in labels.ids]).max()


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=7), elements=st.integers(0, 9))
)
def test_pairs_are_as_good_as_scipys(gain):
    pairs = best_pairs(gain)
    rows = np.flatnonzero(pairs >= 0)
    assert len(set(pairs[rows])) == len(rows)
    assert (gain[rows, pairs[rows]] > 0).all()
    assert gain[rows, pairs[rows]].sum() == gain[linear_sum_assignment(gain, maximize=True)].sum()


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
    tracker = Tracker()
    for frame, poses, labels in frames:
        assert np.linalg.norm(tracker(frame, poses).xyz - labels.xyz, axis=2).mean() < 0.1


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
    tracker, (frame, poses, _) = Tracker(), observe("crossing", 0)[0]
    assert tracker(frame, poses).ids.tolist() == [1, 2]
    tracker.reset()
    assert tracker(frame, poses).ids.tolist() == [3, 4]


def test_a_still_is_as_if_alone(observe):
    tracker = Tracker()
    for frame, poses, _ in observe("crowd", 0)[:20]:
        people = tracker(replace(frame, sequence=frame.index < 10), poses)
    assert people.ids.tolist() == list(range(1, len(poses) + 1))
    np.testing.assert_array_equal(people.xyz, poses.xyz)


def test_those_who_have_gone_take_no_memory(observe):
    tracker, (frame, poses, _) = Tracker(), observe("crossing", 0)[0]
    for second in range(3000):
        people = tracker(replace(frame, time=second), poses if second % 5 == 0 else Poses.nobody())
        assert len(tracker._tracks) <= 2
    assert len(people) == 0
    assert tracker(replace(frame, time=3000), poses).ids.max() == 1202
