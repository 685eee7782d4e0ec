import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clavicle.devices.clock import partners, steadied, with_lost


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([5, 6, 7, 20, 21], [5, 6, 7, 20, 21]),
        ([1, 2, 1e9, 4, 5], [1, 2, 3, 4, 5]),
        ([7, 8, 0, 10, 11], [7, 8, 9, 10, 11]),
        ([7, 8, 9, 0, 1], [7, 8, 9, 10, 11]),
        ([0, 0, 0], [0, 1 / 30, 2 / 30]),
    ],
)
def test_steadying_mends_only_what_is_out_of_order(stamps, expected):
    assert steadied(np.array(stamps)) == pytest.approx(expected)


@given(st.lists(st.floats(0, 2e13), min_size=1))
def test_steadied_stamps_never_fall(stamps):
    assert (np.diff(steadied(np.array(stamps))) >= 0).all()


def test_partners_are_the_nearest_within_reach():
    assert partners(np.arange(9.0), np.array([0.4, 1.3, 2.6])).tolist() == [0, 1, 2, 2, 2, -1, -1, -1, -1]
    assert partners(np.arange(2.0), np.empty(0)).tolist() == [-1, -1]


def test_only_a_pause_after_damage_counts_as_lost_frames():
    stamps, origins = with_lost(np.array([0.0, 1, 4, 5, 6, 9]), [2])
    assert (stamps.tolist(), origins.tolist()) == ([0, 1, 2, 3, 4, 5, 6, 9], [0, 1, -1, -1, 2, 3, 4, 5])
