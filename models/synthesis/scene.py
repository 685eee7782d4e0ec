"""Random furnished rooms with people in them. The camera hangs over the origin and looks along +z."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from clavicle.core.camera import Camera
from clavicle.core.skeleton import LEFT_HIP
from clavicle.models.synthesis import bodies, furniture
from clavicle.models.synthesis.figures import Actor, dress, stage
from clavicle.models.synthesis.geometry import X, Y, Z, turn
from clavicle.models.synthesis.poses import Posture, aim_arms, pose_of, random_arms, random_stance
from clavicle.models.synthesis.shapes import BOX, Prop, Shape

XTION = Camera(640, 480, 538.0, 538.0, 319.5, 239.5)
HEAD_COUNT_SHARES = (0.03, 0.2, 0.19, 0.17, 0.15, 0.11, 0.09, 0.06)  # of rooms with 0 to 7 people


@dataclass(frozen=True, eq=False)
class Recipe:
    """What kinds of scene to draw. Shares are chances from 0 to 1."""

    camera: Camera = XTION
    theatre: float = 0.3  # share of scenes with a team round someone on a table
    overhead: float = 0.06  # share seen from the ceiling, up to straight down
    still_life: float = 0.08  # share with no one, and furniture right in front of the camera
    people: int | None = None  # how many to try to place; None for 0 to 7
    posture: Posture | None = None  # None for a mix
    turn: float | None = None  # the most radians that someone turns away from the camera; None for any
    clutter: int = 15  # the most pieces of loose furniture
    bodies: Sequence[int] = range(bodies.COUNT)
    stature: float = 1.0  # scales every body
    mocap: np.ndarray | None = None  # poses (K, 19, 3, 3) for 45% of standing people; see mocap.py
    noise: float = 1.0  # scales the sensor's faults; 0 for clean depth
    color: bool = False


@dataclass(frozen=True, eq=False)
class Viewpoint:
    height: float  # metres above the floor
    pitch: float  # radians below the horizon
    roll: float = 0.0
    pan: float = 0.0  # radians to the left, about the pitched camera's own upright

    @property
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


@dataclass(frozen=True, eq=False)
class Scene:
    viewpoint: Viewpoint
    props: list[Prop] = field(default_factory=list)
    actors: list[Actor] = field(default_factory=list)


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


def compose(rng: Generator, recipe: Recipe) -> Scene:
    still_life = rng.random() < recipe.still_life
    room = _Room(rng, recipe, still_life)
    theatre = rng.random() < recipe.theatre
    count = int(rng.integers(4, 8) if theatre else rng.choice(8, p=HEAD_COUNT_SHARES))
    for _ in range(0 if still_life else count if recipe.people is None else recipe.people):
        room.add_person(patient=theatre and not room.scene.actors)
    for _ in range(rng.integers(recipe.clutter + 1) + 6 * still_life):
        room.add_furniture(close=still_life)
    return room.scene


class _Room:
    """A scene being filled, and the floor that is still free."""

    def __init__(self, rng: Generator, recipe: Recipe, still_life: bool) -> None:
        self.rng, self.recipe = rng, recipe
        self.overhead = rng.random() < recipe.overhead
        if self.overhead:
            height, pitch = rng.uniform(2.4, 4.2), min(rng.uniform(0.9, 1.75), math.pi / 2)
            self.reach = 1.0
        else:
            height = rng.uniform(1.9, 3) if rng.random() < 0.3 else rng.uniform(0.6, 1.9)
            self.reach = (
                0.45 if height > 2.3 and rng.random() < 0.2 else 1.0
            )  # draws a steep view's people in
            pitch = math.atan2(height - 1.05, rng.uniform(1.8, 4) * self.reach) + rng.normal(0, 0.1)
            pitch += still_life * rng.uniform(0, 0.6)
        self.far, self.yaw = rng.uniform(2.5, 9), rng.normal(0, 0.5)
        self.left, self.right = rng.uniform(0.8, 5, 2) + self.overhead
        shell = walls(self.left, self.right, self.far, max(height + 0.2, 2.6), self.yaw)
        self.scene = Scene(Viewpoint(height, pitch, rng.normal(0, 0.04)), [shell])
        self.taken: list[np.ndarray] = []
        self.bedside: list[tuple[np.ndarray, np.ndarray]] = []  # free places round a table, with a facing

    def _free_spot(self, nearest: float, farthest: float, clearance: float) -> np.ndarray | None:
        rng, view = self.rng, self.scene.viewpoint
        for _ in range(8):
            if self.taken and rng.random() < 0.3:
                point = self.taken[rng.integers(len(self.taken))] + rng.normal(0, 0.55, 3) * (1, 0, 1)
            elif self.overhead:
                drop = view.height - 1
                point = np.array([rng.uniform(-0.65, 0.65), 0, rng.uniform(-0.5, 0.6)]) * drop
                point[2] += drop / math.tan(view.pitch)
            else:
                distance = rng.uniform(nearest, farthest)
                point = np.array([rng.uniform(-0.7, 0.7), 0, self.reach]) * distance
            x, _, z = turn(Y, -self.yaw) @ point
            inside = z < self.far - 0.2 and -self.right + 0.2 < x < self.left - 0.2
            ahead = self.overhead or point[2] > nearest * self.reach
            if inside and ahead and all(math.dist(point, other) > clearance for other in self.taken):
                return point
        return None

    def add_person(self, patient: bool) -> None:
        rng = self.rng
        span = 0.8 if rng.random() < 0.12 else 1.6, rng.uniform(2.9, min(self.far + 0.5, 7.5))
        if not patient and not self.taken and rng.random() < 0.08:  # as if at the camera's own desk
            span = 0.65, 1.5
        origin = self._free_spot(*span, clearance=0.45)
        draw = rng.random()
        posture: Posture = "lying" if draw < 0.02 else "sitting" if draw < 0.29 else "standing"
        posture = "lying" if patient else self.recipe.posture or posture
        facing = turn(Y, rng.normal(math.pi, 0.5) if rng.random() < 0.4 else rng.uniform(0, math.tau))
        if self.recipe.turn is not None:
            facing = turn(Y, math.pi + rng.uniform(-1, 1) * self.recipe.turn)
        if self.bedside and rng.random() < 0.8:
            posture, (origin, facing) = "standing", self.bedside.pop(rng.integers(len(self.bedside)))
        if origin is None:
            return
        self.taken.append(origin)
        if posture == "lying":
            self._add_actor(posture, *self._add_bed(facing, origin, patient))
            return
        actor = self._add_actor(posture, facing, origin)
        if posture == "sitting":
            self.scene.props.append(
                Prop(furniture.seat(rng, actor.joints[LEFT_HIP, 1] - 0.14), facing, origin)
            )
        if rng.random() < (0.5 if posture == "sitting" else 0.12):
            self.scene.props.append(Prop(furniture.table(rng), facing, origin + facing @ (0, 0, 0.75)))

    def _add_bed(
        self, facing: np.ndarray, origin: np.ndarray, patient: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the facing and origin of someone who lies on it."""
        rng = self.rng
        height = rng.uniform(0.65, 0.95) if patient else 0.01 if rng.random() < 0.5 else 0.5
        self.scene.props.append(Prop(furniture.bed(rng, height, occupied=True), facing, origin))
        if patient:
            self.bedside = [
                (
                    origin + facing @ (side * rng.uniform(0.54, 0.66), 0, along + rng.normal(0, 0.05)),
                    facing @ turn(Y, -side * math.pi / 2 + rng.normal(0, 0.4)),
                )
                for side in (-1, 1)
                for along in (-0.6, 0, 0.6)
            ]
        roll = 0.0 if rng.random() < (0.92 if patient else 0.5) else rng.uniform(0, math.tau)
        return facing @ turn(X, -math.pi / 2) @ turn(Y, roll), origin + facing @ (0, height + 0.1, 0.9)

    def _add_actor(self, posture: Posture, facing: np.ndarray, origin: np.ndarray) -> Actor:
        rng, recipe = self.rng, self.recipe
        body = recipe.bodies[int(rng.integers(len(recipe.bodies)))]
        if posture == "standing" and recipe.mocap is not None and rng.random() < 0.45:
            pose = recipe.mocap[rng.integers(len(recipe.mocap))].astype(float)
            if rng.random() < 0.35:
                aim_arms(pose, body, random_arms(rng))
        else:
            pose = pose_of(random_stance(rng, posture), body)
        child = posture == "standing" and rng.random() < 0.04
        scale = recipe.stature * (rng.uniform(0.68, 0.9) if child else rng.uniform(0.94, 1.04))
        actor = stage(dress(rng, body), pose, facing * scale, origin, len(self.scene.actors) + 1)
        self.scene.actors.append(actor)
        return actor

    def add_furniture(self, close: bool) -> None:
        rng = self.rng
        span = (0.6, 2.5) if close else (rng.uniform(1.3, 3.4), self.far + 1)
        if (origin := self._free_spot(*span, clearance=0.65)) is not None:
            yaw = self.yaw + rng.integers(4) * math.pi / 2 + rng.normal(0, 0.4) * (rng.random() < 0.5)
            self.scene.props.append(Prop(furniture.any_piece(rng), turn(Y, yaw), origin))
