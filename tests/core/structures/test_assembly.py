from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.detection.judge import Candidates
from clavicle.core.detection.network import Evidence
from clavicle.core.skeleton import LEFT_ANKLE, LEFT_ELBOW, LEFT_WRIST, RIGHT_WRIST
from clavicle.core.structures.assembly import Assembler, suppress_duplicates
from clavicle.models.store import ModelFolder

COUNT = 3
HALF = [(0.18, -0.4), (0.1, 0.1), (0.25, -0.13), (0.3, 0.12), (0.1, 0.52), (0.1, 0.92)]
STANDING = np.array([(0, -0.62, 3), (0, -0.4, 3)] + [(side * x, y, 3) for x, y in HALF for side in (1, -1)])


def people(*offsets):
    """Sure, standing people, whose candidates all agree."""
    count = len(offsets)
    xyz = np.repeat((STANDING + np.array(offsets)[:, None])[:, :, None], COUNT, axis=2)
    support, scale = np.ones((count, 14, COUNT)), np.full((count, 14, COUNT, 2), -1.0)
    return Candidates(
        np.full(count, 0.9),
        np.tile([1.0, 6, 2, -1, 1], (count, 1)),
        xyz,
        support,
        scale,
        np.full((count, 14), 4.0),
    )


@pytest.fixture(scope="module")
def assemble():
    assembler = Assembler(ModelFolder().arrays("structure"))
    return lambda candidates: assembler(None, Evidence(candidates, None))


def test_a_repeat_and_an_unlikely_person_are_dropped():
    candidates = people((0, 0, 0), (0.05, 0, 0), (0, 0, 0.6), (1, 0, 0))
    kept = suppress_duplicates(replace(candidates, score=np.array([0.8, 0.9, 0.7, 0.2])), 0.5)
    assert kept.score.tolist() == [0.9, 0.7]


def test_the_judge_alone_cannot_make_a_person(assemble):
    pair = people((0, 0, 0), (1, 0, 0))
    pair.cues[1] = 1, 2, -1, 0.3, 0.1  # a faint neck, where the trunk sees no one
    assert assemble(pair).xyz[:, 0] == pytest.approx(STANDING[None, 0])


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
