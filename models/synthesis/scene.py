"""A scene, and the recipe for random ones. The camera hangs over the origin and looks along +z."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.frame import Frame
from clavicle.models.synthesis import bodies
from clavicle.models.synthesis.figures import Actor
from clavicle.models.synthesis.geometry import X, Y, Z, turn
from clavicle.models.synthesis.mocap import Mocap
from clavicle.models.synthesis.poses import Posture
from clavicle.models.synthesis.shapes import BOX, Prop, Shape

XTION = Camera(640, 480, 538.0, 538.0, 319.5, 239.5)
POSTURE_SHARES: dict[Posture, float] = {
    "standing": 0.52,
    "sitting": 0.2,
    "crouching": 0.09,
    "fallen": 0.11,
    "falling": 0.06,
    "lying": 0.02,
}
UPRIGHT: tuple[Posture, ...] = ("standing", "sitting")


@dataclass(frozen=True, eq=False)
class Recipe:
    """What kinds of scene to draw. Shares run from 0 to 1."""

    camera: Camera = XTION
    theatre: float = 0.3  # share of scenes with a team round someone on a table
    ward: float = 0.0  # share with a bed in the middle of the view, often seen from above
    hall: float = 0.0  # share with people on foot, out to 9 m
    overhead: float = 0.06  # share seen from the ceiling, up to straight down
    still_life: float = 0.08  # share with no one, and furniture right in front of the camera
    rolled: float = 0.0  # share whose camera is rolled by an angle in `roll`, either way
    roll: tuple[float, float] = (0.0, math.radians(50))
    people: int | None = None  # how many to try to place; None for 0 to 7
    posture: Posture | tuple[Posture, ...] = tuple(POSTURE_SHARES)  # several are mixed by their usual shares
    turn: float | None = None  # the most radians that someone turns away from the camera; None for any
    clutter: int = 15  # the most pieces of loose furniture
    bodies: Sequence[int] = range(bodies.COUNT)
    stature: float = 1.0  # scales every body
    children: float = 0.04  # share of people whose height is in `child_height`
    child_height: tuple[float, float] = (0.85, 1.5)
    mocap: Mocap | None = None  # poses to use beside the procedural ones
    backgrounds: Sequence[Frame] = ()  # real rooms with no one in them, which some scenes have for walls
    sensor: Literal["structured light", "stereo", "time of flight", "any"] = "structured light"
    noise: float = 1.0  # scales the sensor's faults; 0 for clean depth
    color: bool = False


@dataclass(frozen=True, eq=False)
class Viewpoint:
    height: float  # metres above the floor
    pitch: float  # radians below the horizon
    roll: float = 0.0
    pan: float = 0.0  # radians to the left, about the pitched camera's own upright

    @cached_property
    def rotation(self) -> np.ndarray:
        """(3, 3) from the world's axes to the camera's."""
        return turn(Z, math.pi + self.roll) @ turn(Y, -self.pan) @ turn(X, -self.pitch)

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        return (points - (0, self.height, 0)) @ self.rotation.T

    def room(self) -> np.ndarray:
        """(4, 4) from the camera's frame to a level one: x right, y ahead, z up from the floor."""
        transform = np.eye(4)
        transform[:3, :3] = np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]]) @ self.rotation.T
        transform[2, 3] = self.height
        return transform


class Backdrop(NamedTuple):
    """Real depth that a scene is drawn into."""

    depth: np.ndarray  # (H, W) float32 metres; 0 for no reading
    lens: np.ndarray  # (2, 3) from a ray (x / z, y / z, 1) to its pixel


@dataclass(frozen=True, eq=False)
class Scene:
    viewpoint: Viewpoint
    props: list[Prop] = field(default_factory=list)
    actors: list[Actor] = field(default_factory=list)
    backdrop: Backdrop | None = None


def walls(left: float, right: float, far: float, ceiling: float, yaw: float = 0.0) -> Prop:
    """A floor, a ceiling and three walls, at distances in metres from the origin."""
    shapes = [
        Shape(BOX, (0, -1, 0), (30, 1, 30)),
        Shape(BOX, (0, ceiling + 1, 0), (30, 1, 30)),
        Shape(BOX, (0, 0, far + 1), (30, 9, 1)),
        Shape(BOX, (left + 1, 0, 0), (1, 9, 30)),
        Shape(BOX, (-right - 1, 0, 0), (1, 9, 30)),
    ]
    return Prop(shapes, turn(Y, yaw))
