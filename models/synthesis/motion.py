"""Smooth procedural motion: a `Script` says what someone does, and a `Film` shows several of them.

Places are (x, z) on the floor, in metres. The camera hangs over the origin and looks along +z, so +x is
to the left in its picture. A heading is in radians: 0 faces away from the camera, and π faces it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from clavicle.models.data.example import GeneratedExample
from clavicle.models.synthesis import DEFAULT_RECIPE, photograph
from clavicle.models.synthesis.bodies import SIDES
from clavicle.models.synthesis.figures import Actor, Figure, stage
from clavicle.models.synthesis.geometry import Y, turn, unit
from clavicle.models.synthesis.mocap import Clip
from clavicle.models.synthesis.poses import Stance, pose_of, random_arms
from clavicle.models.synthesis.scene import Recipe, Scene, Viewpoint
from clavicle.models.synthesis.shapes import Prop

Place = tuple[float, float]

RATE = 120  # samples a second of a script's curves
STRIDE = 1.3  # metres for two steps
SEAT_DEPTH = 0.35  # metres from where someone stands to where they sit
SEAT_HEIGHT = 0.42
AT_REST = np.array([[(0.16 * side, -1, -0.03), (0.08 * side, -1, 0.25)] for side in SIDES])

# A script's curves, as columns, and the seconds over which each is smoothed.
PLACE, HEADING, SEATED, TRUNK, HEAD, ARMS = np.s_[0:2], 2, 3, np.s_[4:7], np.s_[7:9], np.s_[9:21]
TILT = np.s_[21:23]  # toward the body's left and its front, as a share of lying flat
EASE = [0.18] * 9 + [0.07] * 12 + [0.09] * 2
FALL_REACH = 0.6  # metres that the pelvis travels in a fall


class Motion(Protocol):
    @property
    def seconds(self) -> float: ...

    def at(self, time: float, body: int) -> tuple[np.ndarray, float, np.ndarray]:
        """Bone rotations (19, 3, 3), the heading, and the point (3,) of the floor under the pelvis."""
        ...


class Script:
    """What one person does, step by step: `Script((0, 3), math.pi).wave(2).walk((1, 4)).sit()`."""

    def __init__(self, place: Place, heading: float = math.pi, seated: bool = False) -> None:
        self._times = [0.0]
        self._keys = [np.array([*place, heading, seated, *np.zeros(5), *AT_REST.ravel(), 0, 0])]

    @property
    def seconds(self) -> float:
        return self._times[-1]

    def _then(self, seconds: float, *changes: tuple[int | slice, object]) -> Self:
        key = self._keys[-1].copy()
        for columns, value in changes:
            key[columns] = np.ravel(value) if isinstance(columns, slice) else value  # type: ignore[call-overload]
        self._times.append(self.seconds + max(seconds, 1 / RATE))
        self._keys.append(key)
        return self

    def wait(self, seconds: float) -> Self:
        return self._then(seconds)

    def turn(self, angle: float, seconds: float) -> Self:
        """To the left, by an angle in radians."""
        return self._then(seconds, (HEADING, self._keys[-1][HEADING] + angle))

    def face(self, heading: float) -> Self:
        angle = math.remainder(heading - self._keys[-1][HEADING], math.tau)
        return self.turn(angle, abs(angle) / 3)

    def walk(self, place: Place, speed: float = 1.1) -> Self:
        """Straight to a place, turning toward it during the first steps."""
        start, heading = self._keys[-1][PLACE], self._keys[-1][HEADING]
        way = place - start
        angle = math.remainder(math.atan2(*way) - heading, math.tau)
        seconds = math.hypot(*way) / speed
        self.turn(angle / 2, max(0, abs(angle) - 1) / 5)
        share = min(0.5, 0.4 / max(seconds, 0.1))
        self._then(share * seconds, (PLACE, start + share * way), (HEADING, heading + angle))
        return self._then((1 - share) * seconds, (PLACE, place))

    def sit(self) -> Self:
        """On a seat `SEAT_DEPTH` behind."""
        return self._then(1.1, (SEATED, 1))

    def stand(self) -> Self:
        return self._then(1.0, (SEATED, 0))

    def fall(self, direction: float, seconds: float = 0.8) -> Self:
        """To the floor, in a direction that is in radians to the left of straight ahead."""
        way = np.array([math.sin(direction), math.cos(direction)])
        thrown = np.array([[(0.6 * side, -0.6, 0.5), (0.3 * side, 0, 1)] for side in SIDES])
        sideways, lengthways = np.abs(way)
        landed = np.array([[(side * (0.8 * lengthways - 0.1), -0.7, sideways)] * 2 for side in SIDES])
        self._then(0.6 * seconds, (TILT, 0.4 * way), (ARMS, thrown))
        return self._then(0.4 * seconds, (TILT, way), (ARMS, landed))

    def get_up(self) -> Self:
        return self._then(2.0, (TILT, (0, 0)), (ARMS, AT_REST))

    def reach(self, arms: np.ndarray, seconds: float, lean: float = 0.0) -> Self:
        """Move the arms to directions (2, 2, 3), as in `Stance`."""
        return self._then(seconds, (ARMS, arms), (TRUNK, (lean, 0, 0)))

    def relax(self) -> Self:
        return self._then(0.6, (ARMS, AT_REST), (TRUNK, (0, 0, 0)), (HEAD, (0, 0)))

    def wave(self, seconds: float) -> Self:
        """With the right hand, twice a second."""
        raised = [np.array([AT_REST[0], [(-1, -0.1, 0.35), (out, 1, 0.25)]]) for out in (-0.55, 0.3)]
        self.reach(np.array([AT_REST[0], [(-0.6, -0.7, 0.3), (-0.2, 0.2, 1)]]), 0.3)
        for beat in range(round(seconds / 0.3)):
            self.reach(raised[beat % 2], 0.3)
        return self.reach(np.array([AT_REST[0], [(-0.5, -0.8, 0.2), (-0.2, 0.1, 1)]]), 0.35).relax()

    def gesture(self, rng: Generator, seconds: float, pace: float = 0.9) -> Self:
        """Move from one random pose of the upper body to another, each in about `pace` seconds."""
        end = self.seconds + seconds
        while self.seconds < end:
            now = self._keys[-1][ARMS].reshape(2, 2, 3)
            arms = random_arms(rng)
            if (arms * now).sum(axis=2).min() < -0.1:  # a bone would whip through the way between
                continue
            if rng.random() < 0.4:
                still = rng.integers(2)
                arms[still] = now[still]
            trunk, head = rng.normal((0.05, 0, 0), (0.06, 0.12, 0.03)), rng.normal((0.1, 0), (0.1, 0.3))
            self._then(pace * rng.uniform(0.7, 1.3), (ARMS, arms), (TRUNK, trunk), (HEAD, head))
            self.wait(pace * rng.uniform(0, 0.6))
        return self.relax()

    @cached_property
    def _curves(self) -> np.ndarray:
        """(samples, columns + 2): the smoothed keys, then the speed and the distance walked."""
        times = np.arange(round((self.seconds + 1) * RATE)) / RATE
        columns = [
            gaussian_filter1d(np.interp(times, self._times, column), ease * RATE, mode="nearest")
            for column, ease in zip(np.transpose(self._keys), EASE, strict=True)
        ]
        speed = np.hypot(*np.gradient(columns[PLACE], axis=1)) * RATE
        speed += 0.12 * np.abs(np.gradient(columns[HEADING])) * RATE  # turning takes small steps
        return np.column_stack([*columns, speed, np.cumsum(speed) / RATE])

    def places(self, times: np.ndarray) -> np.ndarray:
        """Where the person is (T, 2) at these times."""
        return self._curves[np.minimum(times * RATE, len(self._curves) - 1).astype(int), PLACE]

    def at(self, time: float, body: int) -> tuple[np.ndarray, float, np.ndarray]:
        """The script must be complete."""
        sample = min(time * RATE, len(self._curves) - 2)
        before, after = self._curves[int(sample) : int(sample) + 2]
        now = before + sample % 1 * (after - before)
        seated, heading, (x, z) = now[SEATED], now[HEADING], now[PLACE]
        vigour, phase = math.tanh(now[-2] / 1.1), math.tau * now[-1] / STRIDE
        fallen = math.hypot(*now[TILT])
        buckle = 4 * fallen * (1 - fallen) + (0.5 * now[TILT][0] ** 2)
        legs, arms = np.empty((2, 2, 3)), now[ARMS].reshape(2, 2, 3)
        for leg, arm, side in zip(legs, arms, SIDES, strict=True):
            hip = vigour * (0.12 + 0.45 * side * math.sin(phase))
            knee = 0.05 + vigour * (0.1 + 1.1 * max(0, side * math.cos(phase + 0.5)) ** 2)
            thigh, shin = (
                hip + 1.5 * seated + 0.8 * buckle,
                hip - knee - 1.2 * seated * (1 - seated) - 0.6 * buckle,
            )
            leg[:] = [(side * (0.04 + 0.12 * seated), -math.cos(a), math.sin(a)) for a in (thigh, shin)]
            swing = -vigour * side * math.sin(phase) * max(0, -unit(arm[1])[1])
            arm[:, 2] += 0.35 * swing, 0.5 * swing + 0.15 * vigour
        lean = 0.05 * vigour + 2 * seated * (1 - seated)
        sway = (lean, 0.1 * vigour * math.sin(phase), 0.012 * math.sin(1.3 * time + x))
        leftward, forward = now[TILT]
        tilt = Rotation.from_rotvec(np.array([forward, 0, -leftward]) * math.pi / 2).as_matrix()
        shift = FALL_REACH * leftward, 0, FALL_REACH * forward - SEAT_DEPTH * seated
        pose = tilt @ pose_of(Stance(now[TRUNK] + sway, now[HEAD], arms, legs), body)
        return pose, heading, np.array([x, 0, z]) + turn(Y, heading) @ shift


@dataclass(frozen=True, eq=False)
class Replay:
    """A captured clip, turned by a heading and centred on a place. Its last pose is held."""

    clip: Clip
    place: Place
    heading: float

    @property
    def seconds(self) -> float:
        return len(self.clip.poses) / self.clip.fps

    def at(self, time: float, body: int) -> tuple[np.ndarray, float, np.ndarray]:
        clip = self.clip
        row = min(round(time * clip.fps), len(clip.poses) - 1)
        x, z = clip.places[row] - clip.places.mean(axis=0)
        origin = np.array([self.place[0], 0, self.place[1]]) + turn(Y, self.heading) @ (x, 0, z)
        return clip.poses[row].astype(float), self.heading + clip.headings[row], origin


@dataclass(frozen=True, eq=False)
class Film:
    """People who follow scripts in a room. Their ids count from 1, in the order of `cast`."""

    viewpoint: Viewpoint
    props: list[Prop]
    cast: Sequence[tuple[Figure, Motion]]
    seconds: float
    seed: int = 0  # of the colours and the sensor's noise

    def actors(self, time: float) -> list[Actor]:
        actors = []
        for id, (figure, motion) in enumerate(self.cast, 1):
            pose, heading, origin = motion.at(time, figure.body)
            actors.append(stage(figure, pose, turn(Y, heading), origin, id))
        return actors

    def shoot(self, recipe: Recipe = DEFAULT_RECIPE, fps: float = 30) -> Iterator[GeneratedExample]:
        """Every frame with its exact truth, by the recipe's camera, noise and colour."""
        for index in range(round(self.seconds * fps)):
            scene = Scene(self.viewpoint, self.props, self.actors(index / fps))
            rng = np.random.default_rng([self.seed, index])
            yield photograph(scene, recipe, self.seed, rng, index, index / fps)
