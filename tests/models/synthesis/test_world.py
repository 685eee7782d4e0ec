from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.camera import Camera
from clavicle.core.frame import Frame
from clavicle.core.skeleton import ANKLES, HEAD, HIPS, NECK
from clavicle.models.synthesis import Recipe, bodies, generate
from clavicle.models.synthesis.beds import Bed
from clavicle.models.synthesis.figures import as_child, dress, stage
from clavicle.models.synthesis.geometry import LEVEL
from clavicle.models.synthesis.low_poses import lying_pose, random_roll
from clavicle.models.synthesis.motion_films import film
from clavicle.models.synthesis.render import Rendering
from clavicle.models.synthesis.sensor import SENSORS, Sensor, sense

SMALL = Camera(160, 120, 135, 135, 79.5, 59.5)
AT_REST = np.tile(LEVEL, (bodies.BONE_COUNT, 1, 1))


def test_held_out_bodies_are_new_and_human():
    vertices = bodies.load_bodies().vertices
    for body in bodies.HELD_OUT:
        assert 1.4 < vertices[body, :, 1].max() < 2.05
        assert np.linalg.norm(vertices[: bodies.COUNT] - vertices[body], axis=2).mean(axis=1).min() > 0.005


def test_a_child_has_its_height_a_large_head_and_short_legs():
    adult = dress(np.random.default_rng(0), 0)
    grown, child = (
        stage(figure, AT_REST, LEVEL, np.zeros(3), 1) for figure in (adult, as_child(adult, 0.95))
    )
    assert child.vertices[:, 1].max() == pytest.approx(0.95)
    (grown_head, grown_hip), (head, hip) = (
        actor.joints[[HEAD, HIPS[0]], 1] / actor.vertices[:, 1].max() for actor in (grown, child)
    )
    assert head < grown_head - 0.02 and hip < grown_hip - 0.04


@pytest.mark.parametrize("seed", range(20))
def test_someone_who_lies_down_rests_on_the_ground_and_under_their_cover(seed):
    rng = np.random.default_rng(seed)
    pose = lying_pose(rng, seed, random_roll(rng))
    actor = stage(dress(rng, seed), pose, LEVEL, np.array([0, 0.5, 0]), 1, lying=True)
    assert (np.abs(actor.joints[[NECK, *HIPS, *ANKLES], 1] - 0.7) < 0.35).all()
    assert actor.joints[HEAD, 2] < -0.4
    cover = Bed(0.6, 1.0, 0.5).cover(rng, actor.vertices, -0.3).vertices
    hip = actor.joints[HIPS[0]]
    assert cover[np.linalg.norm((cover - hip)[:, ::2], axis=1).argmin(), 1] > hip[1]


def test_a_covered_patient_is_labelled_but_their_hips_are_not_visible():
    recipe = Recipe(SMALL, theatre=0, ward=1, overhead=1, still_life=0, people=1, clutter=0)
    labels = [generate(seed, recipe).labels for seed in range(30)]
    hips = np.concatenate([each.visible[~each.difficult][:, HIPS] for each in labels])
    assert len(hips) > 15 and 0.3 < (~hips).all(axis=1).mean() < 0.9


def test_a_fall_ends_on_the_floor_and_the_person_gets_up():
    made = film("falling", 0)
    necks = [made.actors(time)[0].joints[NECK, 1] for time in (0, made.seconds - 4, made.seconds)]
    assert necks[0] > 1.1 and necks[1] < 0.5 and necks[2] > 1.1


def test_a_real_background_takes_the_place_of_the_walls():
    stripes = np.tile(np.uint16([2000, 0]).repeat(10), (120, 8))
    recipe = Recipe(SMALL, still_life=1, noise=0, backgrounds=[Frame(stripes, SMALL)])
    with_it, without = (
        sum(len(np.unique(generate(seed, each).frame.depth)) <= 2 for seed in range(30))
        for each in (recipe, replace(recipe, backgrounds=()))
    )
    assert with_it >= without + 3


@pytest.fixture
def board():
    """At 2 m, in front of a wall at 4 m."""
    depth = np.full((120, 160), 4, np.float32)
    depth[30:90, 60:100] = 2
    return Rendering(depth, np.full(depth.shape, -1, np.int32))


@pytest.mark.parametrize("name", SENSORS)
def test_every_sensor_reads_the_true_depth_on_average(board, name):
    depth = sense(board, 269, SENSORS[name], np.random.default_rng(0))
    assert np.median(depth[40:80, 70:90]) == pytest.approx(2000, abs=12)
    assert np.median(depth[40:80, 110:140]) == pytest.approx(4000, abs=35)


@pytest.mark.parametrize(("baseline", "columns"), [(0.075, range(56, 60)), (-0.075, range(100, 104))])
def test_a_shadow_is_as_wide_as_the_difference_in_disparity(board, baseline, columns):
    depth = sense(board, 269, Sensor(baseline=baseline), np.random.default_rng(0))
    assert np.flatnonzero(depth[60] == 0).tolist() == [*columns]  # 269 × 0.075 × (1/2 − 1/4) is 5 pixels


@pytest.mark.parametrize("fault", [{"flying_pixels": 0.5}, {"smoothing": 5, "smoothed_step": 0.3}])
def test_outlines_get_readings_between_near_and_far(board, fault):
    depth = sense(board, 269, Sensor(**fault), np.random.default_rng(0))
    between = (depth > 2200) & (depth < 3800)
    assert between.sum() > 100 and not between[40:80, 70:90].any()
