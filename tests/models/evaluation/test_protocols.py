from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clavicle.models.data.example import Labels
from clavicle.models.evaluation import (
    Detections,
    average_precision,
    precision_recall,
    score_clavicle,
    score_mvor,
    score_paper,
)

BODY = np.random.default_rng(0).uniform((10, 10), (50, 90), (14, 2))


def labelled(*lefts, difficult=()):
    """People with boxes of 60 by 100 pixels."""
    count = len(lefts)
    xy = BODY + np.reshape([(left, 0) for left in lefts], (count, 1, 2))
    box = np.reshape([(left, 0, 60.0, 100.0) for left in lefts], (count, 4))
    xyz = np.dstack([xy / 100, np.full((count, 14), 3.0)])
    return Labels(np.arange(count), box, xy, xyz, np.ones((count, 14), bool), np.isin(lefts, difficult))


def found(*lefts, ids=None):
    """In falling order of score."""
    labels = labelled(*lefts)
    people = Detections.in_image(-np.arange(len(lefts), dtype=float), labels.box, labels.xy)
    return replace(people, xyz=labels.xyz, ids=labels.ids if ids is None else np.array(ids))


def test_perfect_output_scores_100_even_where_people_overlap():
    pairs = [(labelled(0, 15, 200), found(200, 15, 0))]
    assert set(score_paper(pairs).values()) == {100}
    assert score_clavicle(pairs)["pck_strict"] == 100


@pytest.mark.parametrize(("shift", "wrist"), [(19, 100), (21, 50)])
def test_a_part_is_right_within_a_fifth_of_the_box(shift, wrist):
    people = found(0)
    people.xy[0, 8, 0] += shift
    figures = score_paper([(labelled(0), people)])
    assert (figures["pck_wrist"], figures["pck_elbow"], figures["pck"]) == (wrist, 100, (400 + wrist) / 5)


def test_a_missed_person_is_all_wrong_unless_difficult():
    assert score_paper([(labelled(0, 100), found(0))])["pck"] == 50
    assert score_paper([(labelled(0, 100, difficult=[100]), found(0))])["pck"] == 100


@pytest.mark.parametrize(
    ("detections", "normal", "everyone"),
    [
        ((0, 100), 100, 200 / 3),  # the difficult person is missed
        ((200, 0, 100), 100, 100),  # or found, which costs nothing
        ((200, 201, 0, 100), 200 / 3, 250 / 3),  # or found twice, which does
        ((0, 1, 100), 250 / 3, 500 / 9),
        ((21, 100), 25, 50 / 3),  # an overlap just under a half
        ((), 0, 0),
    ],
)
def test_average_precision_for_normal_people_and_for_everyone(detections, normal, everyone):
    figures = score_paper([(labelled(0, 100, 200, difficult=[200]), found(*detections))])
    assert (figures["ap_normal"], figures["ap_normal_and_difficult"]) == pytest.approx((normal, everyone))


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=12))
def test_average_precision_agrees_with_trying_each_threshold(detections):
    score, right = np.reshape(detections, (-1, 2)).T
    points = [(right[score >= s].sum(), right[score >= s].mean()) for s in set(score)]
    expected = sum(max((p for hits, p in points if hits >= n), default=0) for n in range(1, 13)) / 12
    curve = precision_recall([(score.astype(float), right.astype(bool), 12)])
    assert average_precision(*curve) == pytest.approx(100 * expected)


@pytest.mark.parametrize(
    ("frames", "ids", "switches"),
    [([0, 8], [1, 2], 0), ([0, 8], [2, 1], 2), ([0, 8], [1, 3], 1), ([0, 9], [1, 3], 0), ([0, 9], [3, 1], 1)],
)
def test_id_switches(frames, ids, switches):
    pairs = [(labelled(0, 100), found(0, 100, ids=each)) for each in ([1, 2], ids)]
    assert score_clavicle(pairs, frames)["id_switches"] == switches


def test_jitter_is_the_second_difference():
    pairs = [(labelled(left), found(left)) for left in (0, 2, 5, 7)]
    assert score_clavicle(pairs, [0, 1, 2, 3])["jitter_cm"] == pytest.approx(1)
    assert "jitter_cm" not in score_clavicle(pairs, [0, 2, 4, 6])


def test_finding_no_one_scores_zero():
    pairs = [(labelled(0), found()), (labelled(), found())]
    assert score_mvor(pairs)["pck"] == score_paper(pairs)["pck"] == score_clavicle(pairs)["recall"] == 0


def test_a_detector_with_no_depth_gets_no_3d_figures():
    labels = labelled(0)
    assert "within_10cm" not in score_clavicle(
        [(labels, Detections.in_image(np.ones(1), labels.box, labels.xy))]
    )
    assert score_clavicle([(labels, found())])["within_10cm"] == 0
