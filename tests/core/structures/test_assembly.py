from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.camera import Camera
from clavicle.core.detection.judge import Candidates
from clavicle.core.detection.network import Evidence
from clavicle.core.frame import Frame
from clavicle.core.skeleton import LEFT_ANKLE, LEFT_ELBOW, LEFT_WRIST, RIGHT_WRIST
from clavicle.core.structures.assembly import Assembler, sure_in_a_still
from clavicle.core.structures.exclusion import RADII, taken
from clavicle.core.structures.suppression import OVERLAPS, suppress_duplicates
from clavicle.models.store import ModelFolder

COUNT = 3
STILL = Frame(np.zeros((1, 1), np.uint16), Camera(1, 1, 1, 1, 0, 0), sequence=False)
HALF = [(0.18, -0.4), (0.1, 0.1), (0.25, -0.13), (0.3, 0.12), (0.1, 0.52), (0.1, 0.92)]
STANDING = np.array([(0, -0.62, 3), (0, -0.4, 3)] + [(side * x, y, 3) for x, y in HALF for side in (1, -1)])


def people(*offsets):
    """Sure, standing people, whose candidates all agree."""
    count = len(offsets)
    xyz = np.repeat((STANDING + np.array(offsets)[:, None])[:, :, None], COUNT, axis=2)
    support, scale = np.ones((count, 14, COUNT)), np.full((count, 14, COUNT, 2), -1.0)
    return Candidates(
        np.full(count, 0.9),
        np.tile([1.0, 6, 2, -1, 1, 6], (count, 1)),
        np.zeros((count, 1)),
        xyz,
        support,
        scale,
        np.full((count, 14), 4.0),
    )


@pytest.fixture(scope="module")
def assemble():
    assembler = Assembler(ModelFolder().arrays("structure"))
    return lambda candidates: assembler(STILL, Evidence(candidates, None))


def test_a_repeat_and_an_unlikely_person_are_dropped():
    candidates = people((0, 0, 0), (0.05, 0, 0), (0, 0, 0.6), (1, 0, 0))
    kept = suppress_duplicates(replace(candidates, score=np.array([0.8, 0.9, 0.7, 0.2])), 0.5)
    assert kept.score.tolist() == [0.9, 0.7]


def test_the_judge_alone_cannot_make_a_person(assemble):
    pair = people((0, 0, 0), (1, 0, 0))
    pair.cues[1] = 1, 1, -1.5, 0.3, 0.1, -2  # a faint neck, where the trunk sees no one
    assert assemble(pair).xyz[:, 0] == pytest.approx(STANDING[None, 0])


def test_a_still_reports_a_doubtful_person_only_beside_a_sure_one():
    four = people((0, 0, 0), (0.6, 0, 0), (-0.6, 0, 0), (0, 0, 3))
    four = replace(four, score=np.array([0.9, 0.6, 0.3, 0.6]))
    assert sure_in_a_still(four, 0.8).tolist() == [True, True, False, False]
    assert not sure_in_a_still(four[1:], 0.8).any()


def test_a_wrist_on_someone_behind_loses_to_one_at_a_forearms_length(assemble):
    person = people((0, 0, 0))
    person.xyz[0, LEFT_WRIST, :2] *= 3.7 / 3  # the same pixel, 0.7 m farther
    person.support[0, LEFT_WRIST] = 0.55, 0.55, 0.45
    assert assemble(person).xyz[0, LEFT_WRIST] == pytest.approx(STANDING[LEFT_WRIST])


def test_two_people_never_show_the_same_wrist(assemble):
    pair = people((0, 0, 0), (0.6, 0, 0))
    pair.log_scale[1, RIGHT_WRIST] = 0
    poses = assemble(pair)
    assert poses.visible[0].all()
    assert np.flatnonzero(~poses.visible[1]).tolist() == [RIGHT_WRIST]


def test_a_hidden_arm_is_estimated_and_a_hidden_leg_is_not(assemble):
    person = people((0, 0, 0))
    person.visible_logit[0, [LEFT_ELBOW, LEFT_ANKLE]], person.log_scale[0, [LEFT_ELBOW, LEFT_ANKLE]] = -4, 1.5
    poses = assemble(person)
    assert np.flatnonzero(~poses.visible[0]).tolist() == [LEFT_ELBOW, LEFT_ANKLE]
    assert np.flatnonzero(np.isnan(poses.xyz[0, :, 2])).tolist() == [LEFT_ANKLE]


def test_overlaps_say_how_much_of_someone_a_likelier_person_explains():
    three = people((0, 0, 0), (0, 0, 0), (2, 0, 0))
    three.xyz[1, :2] += 0.5  # the same body with another head
    overlaps = suppress_duplicates(replace(three, score=np.array([1, 0.8, 0.7])), 0).cues[:, -len(OVERLAPS) :]
    assert overlaps == pytest.approx(np.array([[0, 0, 0], [0, 1, 12 / 14], [0, 0, 0]]), abs=1e-3)


def test_claims_match_a_plain_comparison():
    rng = np.random.default_rng(0)
    nodes, slots = rng.normal(0, 0.15, (3, 14, COUNT, 3)), rng.integers(COUNT, size=(3, 14))
    seen, strength, expected = (
        rng.random((3, 14)) < 0.7,
        rng.random((3, 14, COUNT)),
        np.zeros((3, 14, COUNT), bool),
    )
    for other, joint in np.argwhere(seen):
        at = other, joint, slots[other, joint]
        near = np.linalg.norm(nodes - nodes[at], axis=3) < RADII[:, None] + RADII[joint]
        expected |= near & (strength < strength[at]) & (np.arange(3) != other)[:, None, None]
    assert 0.1 < expected.mean() < 0.9 and (taken(nodes, slots, seen, strength) == expected).all()
