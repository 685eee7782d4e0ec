from itertools import combinations, islice

import numpy as np
import pytest

from clavicle.core.skeleton import (
    BONES,
    LEFT_ANKLE,
    LEFT_ELBOW,
    LEFT_HIP,
    LEFT_SHOULDER,
    RIGHT_ANKLE,
    RIGHT_SHOULDER,
)
from clavicle.devices import open_source
from clavicle.models.synthesis import Recipe
from clavicle.models.synthesis.demo import demo_frames
from clavicle.models.synthesis.motion_films import FILMS, film
from clavicle.models.synthesis.scene import XTION


def joints(name, fps=30):
    """(frames, people, 14, 3) in the world."""
    made = film(name, 0)
    return np.array([[actor.joints for actor in made.actors(t)] for t in np.arange(0, made.seconds, 1 / fps)])


@pytest.mark.parametrize("name", FILMS)
def test_motion_is_smooth_and_limbs_keep_their_length(name):
    path = joints(name)
    assert np.linalg.norm(np.diff(path, 2, axis=0), axis=3).max() < 0.1
    assert np.ptp(path, axis=0).max() > 0.4
    parents, children = BONES[BONES[:, 1] >= LEFT_ELBOW].T
    assert np.ptp(np.linalg.norm(path[:, :, children] - path[:, :, parents], axis=3), axis=0).max() < 1e-6


def test_a_walker_faces_their_way_and_takes_steps():
    path = joints("passing_behind")[:, 0]
    way = np.sign(path[-1, 0, 0] - path[0, 0, 0])
    facing = np.cross(path[:, LEFT_SHOULDER] - path[:, RIGHT_SHOULDER], (0, 1, 0))
    assert (way * facing[:, 0] > 0.2).all()
    assert np.count_nonzero(np.diff(path[:, LEFT_ANKLE, 0] > path[:, RIGHT_ANKLE, 0])) in (6, 7)


def test_someone_who_sits_comes_down_to_the_seat():
    hip = joints("sitting", 5)[:, 0, LEFT_HIP, 1]
    assert 0.4 < hip.min() < 0.65 < hip[0]


def test_a_crowd_does_not_collide():
    for a, b in combinations(joints("crowd", 10)[:, :, 1, ::2].swapaxes(0, 1), 2):
        assert np.linalg.norm(a - b, axis=1).min() > 0.35


def test_a_seed_gives_one_film():
    recipe = Recipe(camera=XTION.resized(160, 120))
    first, again, other = (
        next(islice(film("crowd", seed).shoot(recipe, 10), 3, 4)).frame for seed in (1, 1, 2)
    )
    assert (first.index, first.time, first.sequence) == (3, 0.3, True)
    np.testing.assert_array_equal(first.depth, again.depth)
    assert not np.array_equal(first.depth, other.depth)


def test_the_bundled_demo_is_what_the_generator_renders():
    with open_source("demo") as source:
        stored, made = source.read(0), next(demo_frames())
    assert (stored.depth == made.depth).mean() > 0.99
    assert np.abs(stored.color.astype(int) - made.color).mean() < 3
