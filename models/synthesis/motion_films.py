"""Random films of the situations that test a tracker. Their bodies are held out of training."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from clavicle.models.synthesis import bodies, furniture
from clavicle.models.synthesis.figures import dress
from clavicle.models.synthesis.geometry import Y, turn
from clavicle.models.synthesis.mocap import Clip
from clavicle.models.synthesis.motion import SEAT_DEPTH, SEAT_HEIGHT, Film, Motion, Place, Replay, Script
from clavicle.models.synthesis.scene import Viewpoint, walls
from clavicle.models.synthesis.shapes import BOX, Prop, Shape

LEFTWARD, RIGHTWARD = math.pi / 2, -math.pi / 2  # headings, as the picture shows them
HALF_VIEW = 0.6  # x / z at the edge of an Xtion's picture
ELBOW_ROOM = 0.55  # metres between people in a crowd


def _film(rng: Generator, scripts: Sequence[Motion], props: list[Prop] | None = None) -> Film:
    """Put scripts in a room, with furniture along its far wall, until the last of them ends."""
    height = rng.uniform(1.2, 2.5)
    viewpoint = Viewpoint(height, math.atan2(height - 1, 3.2) + rng.normal(0, 0.03), rng.normal(0, 0.02))
    room = [walls(6, 6, 6.6, 3)]
    room += [Prop(furniture.any_piece(rng), turn(Y, math.pi), np.array([x, 0, 6.1])) for x in (-2.4, 0, 2.4)]
    cast = [(dress(rng, int(rng.choice(bodies.HELD_OUT))), script) for script in scripts]
    seconds = max(script.seconds for script in scripts)
    return Film(viewpoint, room + (props or []), cast, seconds, int(rng.integers(2**31)))


def _outside(side: float, z: float) -> Place:
    return side * (HALF_VIEW * z + 0.9), z


def _screen(width: float, z: float) -> Prop:
    return Prop([Shape(BOX, (0, 1.2, z), (width / 2, 1.2, 0.03))])


def crossing(rng: Generator) -> Film:
    """Two people walk past each other, shoulder to shoulder."""
    near, slant = rng.uniform(2.8, 3.6), rng.uniform(-0.5, 0.5)
    far = near + rng.uniform(0.5, 0.7)
    first = Script((-1.3, near - slant), LEFTWARD).wait(0.3).walk((1.3, near + slant), rng.uniform(0.8, 1.4))
    second = Script((1.4, far + slant), RIGHTWARD).wait(0.3).walk((-1.4, far - slant), rng.uniform(0.8, 1.4))
    return _film(rng, [first.wait(0.3), second.wait(0.3)])


def passing_behind(rng: Generator) -> Film:
    """Someone walks on behind a screen, unseen for two seconds."""
    speed, side = rng.uniform(0.6, 1.0), rng.choice([-1, 1])
    script = Script((2.1 * side, 4.2), -side * LEFTWARD).walk((-2.1 * side, 4.2), speed)
    return _film(rng, [script], [_screen(2 * speed * 3.4 / 4.2, 3.4)])


def hiding(rng: Generator) -> Film:
    """Someone steps behind a screen, and two seconds later comes out on either side. Another looks on."""
    z, side = rng.uniform(3.6, 4.2), rng.choice([-1, 1])
    script = Script((1.6, z), RIGHTWARD).walk((0, z)).wait(0.9 if side < 0 else 0.45).walk((1.6 * side, z))
    onlooker = Script((-1.1, 2.4)).gesture(rng, 3)
    return _film(rng, [script, onlooker], [_screen(0.9, z - 0.7)])


def turning(rng: Generator) -> Film:
    """Someone turns a full circle, then walks across the view and back."""
    z = rng.uniform(2.6, 3.8)
    script = Script((1, z)).wait(0.5).turn(rng.choice([-1, 1]) * math.tau, rng.uniform(2, 4))
    return _film(rng, [script.walk((-1, z)).walk((1, z))])


def replacing(rng: Generator) -> Film:
    """Someone leaves, and at once another comes in at the same spot."""
    z, side = rng.uniform(2.5, 4), rng.choice([-1, 1])
    first = Script((0, z), side * LEFTWARD).walk(_outside(side, z), rng.uniform(0.8, 1.4))
    second = Script(_outside(side, z), -side * LEFTWARD).wait(first.seconds - rng.uniform(0, 0.7))
    return _film(rng, [first.walk(_outside(side, z + 3)), second.walk((0, z), rng.uniform(0.8, 1.4))])


def returning(rng: Generator) -> Film:
    """Someone leaves, and comes back seconds later."""
    z, side = rng.uniform(2.5, 4), rng.choice([-1, 1])
    script = Script((0, z), side * LEFTWARD).walk(_outside(side, z)).wait(rng.uniform(0.5, 3))
    return _film(rng, [script.walk((0, z))])


def exercising(rng: Generator) -> Film:
    """Someone faces the camera, waves, and throws their arms about."""
    script = Script((rng.normal(0, 0.3), rng.uniform(2.5, 3.2)), rng.normal(math.pi, 0.2))
    return _film(rng, [script.wait(0.3).wave(0.9).gesture(rng, 2.5, pace=0.45)])


def sitting(rng: Generator) -> Film:
    """Someone walks to a chair, sits down, talks and gets up."""
    place, heading = (rng.normal(0, 0.4), rng.uniform(2.8, 3.6)), rng.normal(math.pi, 0.5)
    script = Script((1.2, 2.6), RIGHTWARD).walk(place).face(heading).sit().gesture(rng, 1.5).stand()
    facing = turn(Y, heading)
    origin = np.array([place[0], 0, place[1]]) - facing @ (0, 0, SEAT_DEPTH)
    return _film(rng, [script], [Prop(furniture.chair(rng, SEAT_HEIGHT), facing, origin)])


def falling(rng: Generator) -> Film:
    """Someone walks in, falls in any direction, lies still and gets up."""
    place = rng.normal(0, 0.3), rng.uniform(3.6, 4.4)
    script = Script((rng.choice([-1, 1]), 3.5)).walk(place).face(rng.uniform(0, math.tau))
    return _film(
        rng, [script.fall(rng.uniform(0, math.tau), rng.uniform(0.6, 1.2)).wait(4).get_up().wait(0.5)]
    )


def replay(rng: Generator, clip: Clip) -> Film:
    """Someone does what was captured."""
    return _film(rng, [Replay(clip, (rng.normal(0, 0.3), rng.uniform(3.6, 4.4)), rng.uniform(0, math.tau))])


def crowd(rng: Generator, people: int = 4, seconds: float = 8.0) -> Film:
    """People who stay in view, and wander, stop and gesture without bumping into one another."""

    def spot() -> Place:
        z = rng.uniform(2.4, 5.2)
        return rng.uniform(-0.45, 0.45) * z, z

    times = np.arange(0, seconds, 0.1)
    scripts: list[Script] = []
    attempts = 0
    while len(scripts) < people:
        attempts += 1
        script = Script(spot(), rng.uniform(0, math.tau))
        while script.seconds < seconds:
            if attempts > 50 or rng.random() < 0.35:  # in a full room, only standing still fits
                script.gesture(rng, rng.uniform(0.5, 2))
            else:
                script.walk(spot(), rng.uniform(0.7, 1.3))
        gaps = (np.linalg.norm(script.places(times) - other.places(times), axis=1) for other in scripts)
        if all(gap.min() > ELBOW_ROOM - attempts / 2000 for gap in gaps):
            scripts.append(script)
            attempts = 0
    return replace(_film(rng, scripts), seconds=seconds)


FILMS: dict[str, Callable[[Generator], Film]] = {
    make.__name__: make
    for make in (
        crossing,
        passing_behind,
        hiding,
        turning,
        replacing,
        returning,
        exercising,
        sitting,
        falling,
        crowd,
    )
}


def film(name: str, seed: int) -> Film:
    """One of the `FILMS`. The same seed gives the same film."""
    return FILMS[name](np.random.default_rng(seed))
