"""The film that is bundled as the demo: four people in a furnished room."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from clavicle.core.frame import Frame
from clavicle.core.skeleton import LOWER_BODY, PARTS
from clavicle.models.synthesis import bodies
from clavicle.models.synthesis.color import shade
from clavicle.models.synthesis.figures import HEAD_PART, Figure
from clavicle.models.synthesis.geometry import X, Y, turn
from clavicle.models.synthesis.motion import SEAT_HEIGHT, Film, Script
from clavicle.models.synthesis.render import Rendering, render
from clavicle.models.synthesis.scene import XTION, Scene, Viewpoint, walls
from clavicle.models.synthesis.sensor import SENSORS, sense
from clavicle.models.synthesis.shapes import BALL, BOX, TUBE, Prop, Shape

FPS, SECONDS = 20, 4.0
HAIR_PART = 100  # labels no part of the body, and so can have a colour of its own
CORNERS = [(x, z) for x in (-1, 1) for z in (-1, 1)]

OAK, WALNUT, STEEL, CHALK, SLATE = "c9a474", "7a563a", "4a4f57", "ece8df", "56718c"
# Floor, ceiling, far wall, left wall and right wall.
ROOM = ["b9a48a", CHALK, "dfe3df", "a9bdb6", "e8e0d2"]
# Each person's body, then their skin, hair, top and trousers.
CAST = [
    (2, "d9a583", "3a2a20", "2f7f93", "2c3e50"),
    (5, "8d5a3c", "17120f", "d9822b", "3d4451"),
    (7, "ebbd9d", "8a5a2b", "a8435a", "33465e"),
    (10, "b9835c", "2b2b2b", "5c8a58", "55504a"),
]

Painted = list[tuple[str, Shape]]


def _legs(wide: float, deep: float, height: float) -> Painted:
    return [
        (STEEL, Shape(TUBE, (x * wide, height / 2, z * deep), (0.02, height / 2, 0.02))) for x, z in CORNERS
    ]


def _chair() -> Painted:
    seat = Shape(BOX, (0, SEAT_HEIGHT - 0.03, 0.05), (0.23, 0.03, 0.22))
    back = Shape(BOX, (0, SEAT_HEIGHT + 0.25, -0.2), (0.22, 0.16, 0.02), turn(X, -0.12))
    return [(SLATE, seat), (SLATE, back), *_legs(0.2, 0.19, SEAT_HEIGHT)]


def _desk() -> Painted:
    return [
        (OAK, Shape(BOX, (0, 0.73, 0), (0.7, 0.02, 0.35))),
        (STEEL, Shape(BOX, (0.15, 1.02, -0.15), (0.28, 0.17, 0.015))),
        (STEEL, Shape(TUBE, (0.15, 0.8, -0.17), (0.03, 0.07, 0.03))),
        ("b5523b", Shape(BOX, (-0.45, 0.78, 0.05), (0.11, 0.03, 0.15), turn(Y, 0.3))),
        *_legs(0.64, 0.3, 0.72),
    ]


def _bookcase() -> Painted:
    rng = np.random.default_rng(1)
    pieces = [(WALNUT, Shape(BOX, (x, 0.9, 0), (0.015, 0.9, 0.16))) for x in (-0.5, 0.5)]
    for y in (0.05, 0.48, 0.91, 1.34, 1.79):
        pieces.append((WALNUT, Shape(BOX, (0, y, 0), (0.5, 0.015, 0.16))))
        for x in rng.choice(np.arange(-0.42, 0.43, 0.12), 5 * (y < 1.5), replace=False):
            tall, color = rng.uniform(0.1, 0.15), rng.choice(["b5523b", SLATE, CHALK, "d8b04c", "5c8a58"])
            pieces.append((color, Shape(BOX, (x, y + tall, 0), (0.055, tall, 0.11))))
    return pieces


def _sofa() -> Painted:
    cushions = [(0.0, 0.22, 0.05, 0.85, 0.2, 0.38), (0.0, 0.55, -0.3, 0.85, 0.3, 0.1)]
    cushions += [(x, 0.32, 0.0, 0.09, 0.3, 0.42) for x in (-0.9, 0.9)]
    pillow = Shape(BALL, (0.55, 0.58, -0.12), (0.22, 0.2, 0.09), turn(X, -0.3))
    picture = Shape(BOX, (0, 1.65, -0.42), (0.55, 0.35, 0.02))
    upholstery = [("6f7f96", Shape(BOX, cushion[:3], cushion[3:])) for cushion in cushions]
    return [*upholstery, ("d8b04c", pillow), ("7fa6b5", picture)]


def _plant() -> Painted:
    pieces = [(CHALK, Shape(TUBE, (0, 0.18, 0), (0.16, 0.18, 0.16)))]
    for leaf in range(11):
        tilt = turn(Y, 2.4 * leaf) @ turn(X, 0.1 + 0.055 * leaf)
        pieces.append(("4e7d4a", Shape(BALL, tilt @ (0, 0.4, 0) + (0, 0.33, 0), (0.07, 0.42, 0.015), tilt)))
    return pieces


# Each piece, its place and its heading.
FURNITURE = [
    (_chair, (-1.45, 3.75), math.pi - 0.45),
    (_desk, (-2.05, 5.1), math.pi),
    (_bookcase, (-0.5, 5.32), math.pi),
    (_sofa, (1.25, 5.05), math.pi),
    (_plant, (2.6, 5.1), 0.0),
]


def _figure(body: int) -> Figure:
    """In close-fitting clothes, with hair."""
    meshes = bodies.load_bodies()
    long = 0.035 * (body % 2)
    hair = meshes.head_centres[body] + (0, 0.05 - long, -0.02 - 0.7 * long), (0.098, 0.095 + long, 0.112)
    dressed = meshes.vertices[body] + 0.004 * meshes.normals[body]
    return Figure(body, dressed, [(bodies.HEAD, Shape(BALL, *hair, part=HAIR_PART))])


def demo_film() -> Film:
    rng = np.random.default_rng(4)
    scripts = [
        Script((1.05, 3.15), math.pi + 0.3).wave(1.2).gesture(rng, 2),
        Script((0.5, 4.15), -2.0).walk((-0.45, 3.75), 0.9).face(math.pi).gesture(rng, 3),
        Script((-1.3, 3.43), math.pi - 0.45, seated=True).wait(0.9).stand().wave(1.5),
        Script((-0.65, 2.75), 1.3).walk((0.15, 3), 0.9).walk((0.4, 4), 0.9).face(math.pi).wave(1),
    ]
    props = [walls(3.0, 3.0, 5.5, 2.9)]
    for piece, (x, z), heading in FURNITURE:
        props.append(Prop([shape for _, shape in piece()], turn(Y, heading), np.array([x, 0, z])))
    cast = [(_figure(body), script) for (body, *_), script in zip(CAST, scripts, strict=True)]
    return Film(Viewpoint(1.9, 0.29), props, cast, SECONDS)


def _palette() -> dict[int, str]:
    """The colour of each value of `Rendering.surface`."""
    colors = ROOM + [color for piece, *_ in FURNITURE for color, _ in piece()]
    palette = {-1 - shape: color for shape, color in enumerate(colors)}
    for id, (_, skin, hair, top, trousers) in enumerate(CAST, 1):
        parts = {part: skin if name.endswith(("head", "forearm")) else top for part, name in enumerate(PARTS)}
        parts |= {HAIR_PART: hair, LOWER_BODY: trousers}
        palette |= {256 * id + part: color for part, color in parts.items()}
    return palette


def _paint(rendering: Rendering, palette: dict[int, str]) -> np.ndarray:
    """RGB (H, W, 3): the palette's colours under the light that a plain surface would get."""
    table = np.zeros((2**12, 3), np.float32)
    table[list(palette)] = [list(bytes.fromhex(color)) for color in palette.values()]
    plain = replace(rendering, surface=np.full_like(rendering.surface, 256 + HEAD_PART))
    light = cv2.bilateralFilter(
        shade(plain, XTION, 0, np.random.default_rng(0))[..., 0], 9, 14, 4
    )  # no grain
    lit = table[rendering.surface] * (0.25 + 0.85 * light[..., None] / np.float32(light.max()))
    return cv2.GaussianBlur(lit, (3, 3), 0.8).clip(0, 255).astype(np.uint8)


def demo_frames() -> Iterator[Frame]:
    film, palette = demo_film(), _palette()
    for index in range(round(SECONDS * FPS)):
        rendering = render(Scene(film.viewpoint, film.props, film.actors(index / FPS)), XTION)
        depth = sense(rendering, XTION.fx, SENSORS["structured light"], np.random.default_rng(index))
        depth = cv2.medianBlur(depth, 5)  # fewer specks, so that the recording is small
        yield Frame(depth, XTION, index, index / FPS, color=_paint(rendering, palette))
