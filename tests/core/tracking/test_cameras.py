"""Several cameras, whose observations are the true joints with errors mostly in depth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import RigidTransform, Rotation

from clavicle.core.confidence import Calibration
from clavicle.core.observations import Observations
from clavicle.core.skeleton import MIRRORED
from clavicle.core.tracking import Tracker, View
from clavicle.core.tracking.measurements import transformed

CURVE = Calibration(0.25, 2.3)
FRONT = np.eye(4)
SIDE = RigidTransform.from_components([4, 0, 3.5], Rotation.from_euler("y", -90, degrees=True)).as_matrix()


def view(frame, truth, to_room, rng):
    xyz = transformed(truth, np.linalg.inv(to_room))
    xyz *= 1 + rng.normal(0, 0.06, (*xyz.shape[:2], 1)) / np.linalg.norm(xyz, axis=2, keepdims=True)
    each = np.ones(xyz.shape[:2])
    return View(
        Observations(frame, np.ones(len(xyz)), rng.normal(xyz, 0.01), 0.0125 * each, 0.048 * each, each),
        to_room,
    )


@pytest.mark.parametrize("sequence", [True, False])
def test_two_cameras_give_one_person_each_and_settle_each_others_depth(observe, sequence):
    rng, errors = np.random.default_rng(0), {1: [], 2: []}
    for count, found in errors.items():
        tracker = Tracker(CURVE, 0)
        for frame, _, labels in observe("exercising", 0)[:40]:
            views = [
                view(replace(frame, sequence=sequence), labels.xyz, each, rng)
                for each in (FRONT, SIDE)[:count]
            ]
            people = tracker(views)
            assert people.ids.tolist() == [1]
            found.append(np.linalg.norm(people.xyz - labels.xyz, axis=2).mean())
    assert np.mean(errors[2]) < 0.45 * np.mean(errors[1])


def test_a_camera_that_has_the_sides_wrong_does_no_harm(observe):
    (frame, _, labels), rng = observe("exercising", 0)[0], np.random.default_rng(0)
    people = Tracker(CURVE)(
        [view(frame, labels.xyz, FRONT, rng), view(frame, labels.xyz[:, MIRRORED], SIDE, rng)]
    )
    assert np.linalg.norm(people.xyz - labels.xyz, axis=2).mean() < 0.04


def test_ids_carry_from_one_camera_to_another(observe):
    tracker, rng, given = Tracker(CURVE), np.random.default_rng(0), set()
    for frame, _, labels in observe("crossing", 0):
        seen = (labels.xyz, labels.xyz[:0]) if frame.index // 20 % 2 else (labels.xyz[:0], labels.xyz)
        people = tracker(
            [view(frame, xyz, to_room, rng) for xyz, to_room in zip(seen, (FRONT, SIDE), strict=True)]
        )
        given |= set(zip(labels.ids.tolist(), people.ids.tolist(), strict=True))
    assert len(given) == len({id for _, id in given}) == 2


def test_where_the_room_has_its_origin_changes_nothing(observe):
    trackers = Tracker(CURVE), Tracker(CURVE)
    for _, observations, _ in observe("crossing", 0):
        one, other = (
            each([View(observations, room)]) for each, room in zip(trackers, (FRONT, SIDE), strict=True)
        )
        np.testing.assert_allclose(one.xyz, other.xyz, atol=1e-9)
