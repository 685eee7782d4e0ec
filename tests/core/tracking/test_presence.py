"""Rendered depth with the true joints, and scores that the test chooses."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from clavicle.core.confidence import Calibration
from clavicle.core.observations import Observations
from clavicle.core.tracking import Tracker, View
from clavicle.models.synthesis import Recipe
from clavicle.models.synthesis.motion import Script
from clavicle.models.synthesis.motion_films import _film
from clavicle.models.synthesis.scene import XTION

FPS = 10


@cache
def shots():
    """Someone walks in from outside the view, falls, and lies still. The first frames show no one."""
    script = Script((-3.4, 3.5), math.pi / 2).wait(0.5).walk((0, 3.5)).fall(math.pi / 2, 0.8).wait(0.5)
    return list(_film(np.random.default_rng(0), [script]).shoot(Recipe(XTION.resized(160, 120)), FPS))


class Run:
    def __init__(self, fps=FPS):
        self.tracker, self.time, self.fps = Tracker(Calibration(0.25, 2.3)), 0.0, fps

    def __call__(self, shot, score=None, joints=None, seconds=None):
        """The ids reported for a shot's depth, in which its own or other joints are found at this score."""
        self.time += seconds or 1 / self.fps
        xyz = (shot.labels.xyz if joints is None else joints)[: None if score else 0]
        each, frame = np.ones(xyz.shape[:2]), replace(shot.frame, time=self.time)
        seen = Observations.with_error(frame, np.full(len(xyz), score or 0), xyz, 0.03 * each, each)
        return self.tracker([View(seen, shot.room)]).ids.tolist()


@pytest.fixture
def fallen():
    run = Run()
    assert [run(shot, 0.98) for shot in shots()][-1] == [1]
    return run


@pytest.fixture
def standing():
    return shots()[len(shots()) * 2 // 3]


@pytest.mark.parametrize(
    ("score", "earliest", "latest"), [(0.95, 0, 0), (0.8, 0.1, 0.35), (0.5, math.inf, math.inf)]
)
def test_the_weaker_something_still_the_longer_it_waits(standing, score, earliest, latest):
    run = Run(30)
    assert earliest <= next((index / 30 for index in range(300) if run(standing, score)), math.inf) <= latest


def test_one_fair_score_now_and_then_starts_nothing(standing):
    run = Run(30)
    assert not any(run(standing, 0.85 if index % 6 == 0 else None) for index in range(300))


def test_someone_who_walks_in_is_reported_within_a_fifth_of_a_second_at_a_modest_score():
    run = Run()
    waits = [len(run(shot, 0.55)) < len(shot.labels) for shot in shots()[:-15]]
    assert sum(waits) / FPS <= 0.2 and not waits[-1]


def test_furniture_that_was_once_believed_is_dropped(standing):
    run = Run()
    assert run(standing, 0.97) == [1]
    reported = [bool(run(standing, 0.25)) for _ in range(10 * FPS)]
    assert reported[0] and not any(reported[3 * FPS :])


@pytest.mark.parametrize("score", [None, 0.1])
def test_someone_who_has_fallen_keeps_their_id_for_hours_on_little_or_no_evidence(fallen, score):
    assert all(fallen(shots()[-1], score, seconds=2.0) == [1] for _ in range(3600))


def test_they_keep_it_through_minutes_behind_a_carer(fallen):
    last = shots()[-1]
    screened = replace(last, frame=replace(last.frame, depth=np.minimum(last.frame.depth, 1000)))
    assert not any(fallen(screened, seconds=1.0) for _ in range(300))
    assert fallen(last, 0.5) == [1]


@pytest.mark.parametrize("score", [None, 0.1])
def test_once_they_have_gone_the_bare_floor_is_no_one(fallen, score):
    reported = [fallen(shots()[0], score, shots()[-1].labels.xyz) for _ in range(3 * FPS)]
    assert not any(reported[FPS:])


def test_a_head_taken_for_the_feet_changes_no_id(fallen):
    xyz = shots()[-1].labels.xyz
    turned = 2 * xyz.mean(axis=1) - xyz
    assert [fallen(shots()[-1], 0.95, each) for each in (turned, turned, xyz)] == [[1]] * 3


@pytest.mark.parametrize(("size", "id"), [(1.03, 1), (0.85, 2), (1.18, 2)])
def test_a_clearly_different_body_inherits_no_id(standing, size, id):
    run, xyz = Run(), standing.labels.xyz
    for _ in range(20):
        run(standing, 0.99)
    for _ in range(15):
        run(shots()[0])
    assert run(standing, 0.99, xyz[:, :1] + size * (xyz - xyz[:, :1])) == [id]
