from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clavicle.core.camera import Camera
from clavicle.core.floor import FloorFinder, room_from_floor
from clavicle.core.floor.planes import beneath, sample, support
from clavicle.core.frame import Frame
from clavicle.devices import open_source
from clavicle.models.synthesis import Recipe, generate, photograph
from clavicle.models.synthesis.figures import dress
from clavicle.models.synthesis.motion import Film, Script
from clavicle.models.synthesis.scene import XTION, Scene, Viewpoint, walls
from clavicle.models.synthesis.shapes import BOX, Prop, Shape

QVGA = XTION.resized(320, 240)
ROOM = walls(4, 4, 6, 4.5)


def block(centre, size):
    return Prop([Shape(BOX, centre, size)])


def shot(height, pitch, props=(ROOM,), person=None, roll=0.0, camera=QVGA, index=None):
    """A frame, its true poses and its true room transform. With an index, it is part of a sequence."""
    view, rng = Viewpoint(height, np.radians(pitch), np.radians(roll)), np.random.default_rng(index or 0)
    actors = Film(view, [], [(dress(rng, 0), Script(person))], 1).actors(0) if person else []
    time = None if index is None else index / 30
    example = photograph(Scene(view, list(props), actors), Recipe(camera=camera), 0, rng, index or 0, time)
    return example.frame, true_poses(example.labels), example.room


def true_poses(labels):
    return labels.xyz


def assert_close(room, truth):
    assert room is not None
    assert np.degrees(np.arccos(min(1, room[2, :3] @ truth[2, :3]))) < 1
    assert room[2, 3] == pytest.approx(truth[2, 3], abs=0.03)


@pytest.mark.parametrize("camera", [QVGA, Camera(1280, 720, 640, 640, 650, 350), XTION.rotated(90)])
@pytest.mark.parametrize(
    ("height", "pitch", "roll", "person"),
    [(1, 0, 0, None), (0.7, -5, 0, None), (2.4, 30, 10, None), (2.8, 55, 0, None), (3.2, 90, 0, (0.5, 0.3))],
)
def test_the_floor_is_found_from_any_mounting(camera, height, pitch, roll, person):
    frame, poses, truth = shot(height, pitch, person=person, roll=roll, camera=camera)
    room = FloorFinder()(frame, poses)
    assert_close(room, truth)
    if not roll:
        np.testing.assert_allclose(room, truth, atol=0.03)


@pytest.mark.parametrize(
    ("height", "pitch", "person"), [(1.8, 35, None), (1.8, 35, (1.2, 2.8)), (3, 90, (1.1, 0))]
)
def test_a_large_table_is_not_the_floor(height, pitch, person):
    table = block((0, 0.75, 0 if pitch == 90 else 1.6), (0.8, 0.02, 0.9))
    frame, poses, truth = shot(height, pitch, [ROOM, table], person)
    assert_close(FloorFinder()(frame, poses), truth)


@pytest.mark.parametrize(
    "view",
    [
        (1.5, 0, [walls(4, 4, 2.5, 4)]),
        (1.5, 0, [walls(4, 4, 2.8, 4)], (0.3, 1.6)),
        (1.5, -8, [walls(4, 4, 2.5, 4)]),
        (1.3, 15, [walls(4, 4, 2, 4), block((0, 0.75, 0.8), (1, 0.02, 0.7))]),
        (1.25, 50, [block((0, 0.75, 0), (3, 0.02, 3))]),
        (1.9, 20, [walls(4, 4, 4, 4), block((0, 0.4, 2), (4, 0.4, 2))], (0, 3)),
    ],
    ids=["wall", "wall and person", "looking up", "table before a wall", "desk", "waist-high bed"],
)
def test_there_is_no_floor_where_none_is_in_view(view):
    assert FloorFinder()(*shot(*view)[:2]) is None


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (640, 480)])
@pytest.mark.parametrize("value", [0, 1, 65535])
def test_a_blank_frame_has_no_floor(size, value):
    frame = Frame(np.full(size[::-1], value, np.uint16), XTION.resized(*size))
    assert FloorFinder()(frame) is None


def test_in_cluttered_rooms_the_floor_is_mostly_found_and_then_right():
    examples = [generate(2_000_000 + seed, Recipe(camera=QVGA)) for seed in range(40)]
    rooms = [FloorFinder()(example.frame, true_poses(example.labels)) for example in examples]
    errors = [
        np.abs(room[2] - each.room[2]).max()
        for room, each in zip(rooms, examples, strict=True)
        if room is not None
    ]
    assert len(errors) > 20
    assert max(errors) < 0.1


def test_it_holds_while_covered_and_follows_the_camera():
    finder = FloorFinder()
    first = finder(*shot(2, 25, index=0)[:2])
    cover = [ROOM, block((0, 0.4, 3), (4, 0.4, 3))]
    for index in range(1, 40):
        frame, poses, _ = shot(2, 25, cover if 10 < index < 30 else [ROOM], (index / 20 - 1, 3), index=index)
        assert finder(frame, poses) is first
    assert finder(replace(frame, depth=np.zeros_like(frame.depth))) is first
    for index in range(40, 50):
        frame, poses, truth = shot(2, 28, index=index)
        moved = finder(frame, poses)
    assert_close(moved, truth)
    for index in range(50, 60):
        lost = finder(*shot(2, -10, index=index)[:2])
    assert lost is None


def test_nothing_passes_to_a_still():
    finder = FloorFinder()
    assert finder(*shot(2, 25, index=0)[:2]) is not None
    assert finder(*shot(1.5, 0, [walls(4, 4, 2.5, 4)])[:2]) is None


def test_a_real_fixed_camera_has_one_floor_throughout(data):
    finder = FloorFinder()
    with open_source(data / "evaluation/sets/tracks-crowd") as source:
        rooms = [finder(frame) for frame in source]
    assert 2.2 < rooms[0][2, 3] < 2.5
    assert all(room is rooms[0] for room in rooms)


def test_the_counts_agree_with_numpy():
    frame, _, truth = shot(1.8, 35, [ROOM, block((0, 0.75, 2), (0.8, 0.02, 0.5))])
    points, patches = sample(frame, 2000)
    table = truth[2] - (0, 0, 0, 0.77)
    near = np.abs(patches[:, :3] @ table[:3] + table[3]) < 0.012 + 0.006 * patches[:, 2]
    assert support(patches, table, 1.0, 0.0) == (near & (patches[:, 3:] @ table[:3] > 0.9)).sum() > 100
    assert (
        beneath(points, table) == (points @ table[:3] + table[3] < -0.05 - 0.025 * points[:, 2]).sum() > 100
    )


@given(st.floats(-0.4, 1.7), st.floats(-0.5, 0.5), st.floats(0.4, 7))
def test_the_room_frame_is_rigid_level_and_under_the_camera(pitch, roll, height):
    floor = Viewpoint(height, pitch, roll).room()[2]
    room = room_from_floor(floor)
    np.testing.assert_allclose(room[:3, :3] @ room[:3, :3].T, np.eye(3), atol=1e-9)
    assert np.linalg.det(room) == pytest.approx(1)
    np.testing.assert_allclose(room[:, 3], (0, 0, height, 1))
    np.testing.assert_allclose(room[2], floor)
    assert room[0, 0] > 0.8
