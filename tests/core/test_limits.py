from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import points_in_poly

from clavicle.core.camera import Camera
from clavicle.core.frame import Frame
from clavicle.core.limits import (
    LEVEL_CAMERA,
    Limits,
    Selection,
    inside_polygon,
    plan_positions,
    to_room,
    to_y_up,
)
from clavicle.core.people import People

SQUARE = ((-1, 1), (1, 1), (1, 4), (-1, 4))


def crowd(*places):
    """People with ids from 1, each shrunk to a point in the camera's frame."""
    rows = People(
        *(np.zeros((len(places), *array.shape[1:]), array.dtype) for array in vars(People.empty()).values())
    )
    return replace(
        rows, ids=np.arange(len(places)) + 1, xyz=np.array(places, float)[:, None].repeat(14, axis=1)
    )


def chosen(selection, people, room=None, time=0.0):
    frame = Frame(np.zeros((1, 1), np.uint16), Camera(1, 1, 1, 1, 0, 0), time=time)
    return selection(people, room, frame)[0].ids.tolist()


@pytest.mark.parametrize(
    ("limits", "ids"),
    [
        (Limits(), [1, 2, 3, 4]),
        (Limits(max_distance=3.2), [2, 4]),
        (Limits(max_people=3), [2, 3, 4]),
        (Limits(zone=SQUARE), [2, 3]),
        (Limits(max_people=1, zone=SQUARE), [2]),
    ],
)
def test_limits_pick_people(limits, ids):
    people = crowd((0, 0, 5), (0, 0, 3), (0.9, 1, 3), (1.5, 0, 1.5))
    assert chosen(Selection(limits), people) == ids
    assert chosen(Selection(limits), People.empty()) == []


def test_a_place_changes_hands_only_for_a_lasting_reason():
    selection = Selection(Limits(max_people=1))

    def at(time, first, second):
        people = crowd((0, 0, first or 9), (0, 0, second))
        return chosen(selection, people if first else people[1:], time=time)

    assert [at(0, 3, 3.2), at(1, 3.2, 3), at(4, 3.5, 3)] == [[1]] * 3  # about as near
    assert [at(4.5, None, 3), at(5, 3.5, 3)] == [[], [1]]  # hidden for a moment
    assert [at(5.5, 4, 2), at(7, 4, 2)] == [[1], [2]]  # clearly nearer, for a while


def test_the_zone_is_on_the_rooms_plan():
    from_ceiling = np.array([[1.0, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 3], [0, 0, 0, 1]])
    assert chosen(Selection(Limits(zone=SQUARE)), crowd((0, 2, 2), (0, -2, 2)), from_ceiling) == [2]


def test_a_person_without_hips_stands_at_their_neck():
    xyz = crowd((1, 0, 2)).xyz
    xyz[:, 4] = np.nan
    assert plan_positions(xyz, None).tolist() == [[1, 2]]


def test_y_up_axes_are_right_handed():
    axes = to_y_up(to_room(np.eye(3), LEVEL_CAMERA))
    assert axes.tolist() == [[1, 0, 0], [0, -1, 0], [0, 0, -1]]


@given(st.integers(0, 2**32), st.integers(3, 9))
def test_inside_polygon_agrees_with_scikit_image(seed, corners):
    random = np.random.default_rng(seed)
    points, polygon = random.normal(size=(50, 2)), random.normal(size=(corners, 2))
    assert (inside_polygon(points, polygon) == points_in_poly(points, polygon)).all()
