import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from clavicle.core import skeleton
from clavicle.core.camera import Camera
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.bodies import bone_heads, load_bodies, skin
from clavicle.models.synthesis.geometry import swing, turn, unit
from clavicle.models.synthesis.raster import draw_mesh, draw_solids
from clavicle.models.synthesis.shapes import BALL, BOX, TUBE

SMALL = Camera(320, 240, 269, 269, 159.5, 119.5)
TINY, LENS = Camera(32, 24, 30, 30, 15.5, 11.5), (30.0, 30.0, 15.5, 11.5)
RAYS = TINY.back_project(np.dstack(np.meshgrid(range(32), range(24))), np.ones((24, 32)))
directions = st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda v: np.linalg.norm(v) > 0.1).map(unit)


def blank():
    return np.full((24, 32), 20, np.float32), np.zeros((24, 32), np.int32)


@given(st.integers(0, 2), st.floats(-7, 7))
def test_turn_matches_scipy(axis, angle):
    assert turn(axis, angle) == pytest.approx(Rotation.from_rotvec(np.eye(3)[axis] * angle).as_matrix())


@given(directions, directions)
def test_swing_is_a_rotation_from_one_direction_to_the_other(a, b):
    assume(a @ b > -0.99)
    rotation = swing(a, b)
    assert rotation @ a == pytest.approx(b, abs=1e-6)
    assert rotation @ rotation.T == pytest.approx(np.eye(3), abs=1e-6)


def test_skinning_matches_its_formula():
    bodies, pose = load_bodies(), Rotation.random(19, rng=0).as_matrix()
    rest, vertices, bones = bodies.joints[3], bodies.vertices[3].astype(float), bodies.skin_bones
    heads = rest.copy()
    for bone, parent in list(enumerate(bodies.parents))[1:]:
        heads[bone] = heads[parent] + pose[parent] @ (rest[bone] - rest[parent])
    carried = np.einsum("vkij,vkj->vki", pose[bones], vertices[:, None] - rest[bones]) + heads[bones]
    assert bone_heads(rest, bodies.parents, pose) == pytest.approx(heads)
    skinned = skin(vertices, bones, bodies.skin_weights, rest, heads, pose)
    assert skinned == pytest.approx(np.einsum("vk,vki->vi", bodies.skin_weights, carried))


@pytest.mark.parametrize("kind", [BOX, BALL, TUBE])
def test_solids_match_marching_along_each_ray(kind):
    axes, centre = Rotation.random(rng=kind).as_matrix() * (0.5, 0.3, 0.4), np.array([0.3, -0.1, 2])
    depth, surface = blank()
    draw_solids(depth, surface, LENS, *(np.array([x]) for x in (kind, axes, np.linalg.inv(axes), centre, 7)))
    steps = np.arange(1, 3, 0.002)
    x, y, z = np.moveaxis((RAYS[..., None, :] * steps[:, None] - centre) @ np.linalg.inv(axes).T, -1, 0) ** 2
    inside = {BOX: np.max([x, y, z], axis=0), BALL: x + y + z, TUBE: np.maximum(x + z, y)}[kind] <= 1
    assert (surface == 7).sum() > 60
    assert np.abs(depth - np.where(inside.any(2), steps[inside.argmax(2)], 20)).max() < 0.003


def test_a_triangle_matches_each_rays_intersection():
    corners = np.array([[-0.6, -0.5, 2.0], [0.1, 0.6, 2.02], [0.7, -0.3, 2.05]])
    depth, surface = blank()
    draw_mesh(depth, surface, LENS, corners, np.array([[0, 1, 2]], np.int32), np.array([5], np.int32))
    shares = RAYS @ np.linalg.inv(corners)
    assert (surface == 5).sum() > 100
    assert depth == pytest.approx(np.where((shares >= 0).all(2), 1 / shares.sum(2), 20), abs=1e-3)


def test_a_seed_gives_one_scene():
    first, again, other = (generate(seed, Recipe(SMALL, color=True)).frame for seed in (5, 5, 6))
    assert np.array_equal(first.depth, again.depth)
    assert np.array_equal(first.color, again.color)
    assert not np.array_equal(first.depth, other.depth)


def test_each_part_lies_at_its_joint():
    recipe = Recipe(SMALL, theatre=0, still_life=0, people=1, posture="standing", turn=0.3, noise=0)
    pairs = {"head": "head", "left_shoulder": "left_shoulder", "right_forearm": "right_wrist"}
    gaps, sides = [], []
    for example in (generate(seed, recipe) for seed in range(12)):
        for xyz in example.labels.xyz:
            sides.append(xyz[skeleton.LEFT_SHOULDER, 0] > xyz[skeleton.RIGHT_SHOULDER, 0])
            for part, joint in pairs.items():
                v, u = np.nonzero(example.parts == skeleton.PARTS.index(part))
                surface = SMALL.back_project(np.c_[u, v], example.frame.metres()[v, u])
                gaps.extend(np.linalg.norm(surface - xyz[skeleton.JOINTS.index(joint)], axis=1))
    assert len(sides) > 6
    assert all(sides)  # facing the camera, a person's left is on the image's right
    assert np.percentile(gaps, 99) < 0.3


def test_the_room_transform_puts_the_floor_at_zero():
    example = generate(1, Recipe(SMALL, overhead=1, people=0, clutter=0, still_life=0, noise=0))
    point = SMALL.back_project(np.array([160, 120]), example.frame.metres()[120, 160])
    assert (example.room @ [*point, 1])[2] == pytest.approx(0, abs=0.002)
