"""What a fixed camera sees when no one is there, and whether the depth still shows a body where one was."""

import math
from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.frame import DepthImage, Frame
from clavicle.core.skeleton import BONES, J
from clavicle.core.vectors import Vector, get, minus, put, reading_at, step

FOCAL = 60  # pixels; the background is kept at about this scale
UNCOVERING, SETTLING = (
    0.3,
    30.0,
)  # seconds in which it follows a surface that is further, and one that is nearer
NOISE, NOISE_GROWTH = 0.04, 0.005  # metres within which two readings agree; it grows with the squared depth
# A body's surface is probed at its joints, and halfway along its bones.
PROBES = np.concatenate([np.arange(J).repeat(2).reshape(J, 2), BONES])
THICKEST = 0.3  # metres from a probe to a surface that may be the body's
MARGIN = 0.25  # metres round a body's joints, within which the background is not learned


class Scene(NamedTuple):
    """One camera's present frame and its background, for the kernels."""

    image: DepthImage
    background: np.ndarray  # (h, w) float32 metres at every `step`th pixel; 0 where unknown
    step: int
    to_camera: np.ndarray  # (4, 4) from the room's frame
    to_room: np.ndarray


class Support(NamedTuple):
    """Shares of a body's probes."""

    unchanged: float  # the depth is as it was
    seen_through: float  # it is further
    background: float  # it is the background's
    foreground: float  # it is nearer than that; where the background is unknown, it is neither


def scene_of(frame: Frame, to_room: np.ndarray, to_camera: np.ndarray, before: Scene | None) -> Scene:
    pitch = max(round(frame.camera.fx / FOCAL), 1)
    shape = frame.depth[::pitch, ::pitch].shape
    background = (
        before.background if before and before.background.shape == shape else np.zeros(shape, np.float32)
    )
    return Scene(frame.depth_image(), background, pitch, to_camera, to_room)


@register_jitable
def _moved(transform: np.ndarray, point: Vector) -> Vector:
    x, y, z = point
    return (
        transform[0, 0] * x + transform[0, 1] * y + transform[0, 2] * z + transform[0, 3],
        transform[1, 0] * x + transform[1, 1] * y + transform[1, 2] * z + transform[1, 3],
        transform[2, 0] * x + transform[2, 1] * y + transform[2, 2] * z + transform[2, 3],
    )


@register_jitable
def _tolerance(z: float) -> float:
    return NOISE + NOISE_GROWTH * z * z


@numba.njit(cache=True, nogil=True)
def probe(scene: Scene, measurements: np.ndarray) -> None:
    """Fill in each one's `surface`, `background` and `foreground`."""
    for each in measurements:
        for i in range(len(PROBES)):
            first, second = get(each.xyz, PROBES[i, 0]), get(each.xyz, PROBES[i, 1])
            x, y, z = point = _moved(scene.to_camera, step(first, minus(second, first), 0.5))
            reading = reading_at(scene.image, x, y, z)
            scale = reading / z if reading and abs(reading - z) < THICKEST else math.nan
            put(each.surface, i, _moved(scene.to_room, step((0.0, 0.0, 0.0), point, scale)))
        _, _, each.background, each.foreground = support(scene, each.surface)


@numba.njit(cache=True, nogil=True)
def support(scene: Scene, surface: np.ndarray) -> Support:
    """For the points (PROBES, 3) of a body's surface, in the room's frame."""
    image, unchanged, further, background, known, count = scene.image, 0.0, 0.0, 0.0, 0.0, 1e-9
    for i in range(len(surface)):
        x, y, z = _moved(scene.to_camera, get(surface, i))
        count += not math.isnan(z)
        reading = reading_at(image, x, y, z)
        if reading:
            unchanged += abs(reading - z) < _tolerance(z)
            further += reading - z > 2 * _tolerance(z)
            row = min(int((image.cy + image.fy * y / z) / scene.step + 0.5), len(scene.background) - 1)
            column = min(int((image.cx + image.fx * x / z) / scene.step + 0.5), scene.background.shape[1] - 1)
            usual, now = scene.background[row, column], image.depth[row * scene.step, column * scene.step]
            background += usual > 0 and now * image.depth_scale > usual - _tolerance(usual)
            known += usual > 0
    return Support(unchanged / count, further / count, background / count, (known - background) / count)


@numba.njit(cache=True, nogil=True)
def learn_background(scene: Scene, seconds: float, people: np.ndarray) -> None:
    """Let time pass. Nothing nearer is learned in the boxes of these people's joints (N, J, 3)."""
    image, background = scene.image, scene.background
    free = np.empty(background.shape, np.bool_)
    free.fill(True)
    for joints in people:
        left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
        for joint in range(J):
            x, y, z = _moved(scene.to_camera, get(joints, joint))
            if z > MARGIN:
                left, right = min(left, (x - MARGIN) / z), max(right, (x + MARGIN) / z)
                top, bottom = min(top, (y - MARGIN) / z), max(bottom, (y + MARGIN) / z)
        for row in range(len(free)):
            if top < (row * scene.step - image.cy) / image.fy < bottom:
                for column in range(background.shape[1]):
                    free[row, column] &= not left < (column * scene.step - image.cx) / image.fx < right
    further, nearer = min(seconds / UNCOVERING, 1.0), min(seconds / SETTLING, 1.0)
    for row in range(len(free)):
        for column in range(background.shape[1]):
            now, usual = (
                image.depth[row * scene.step, column * scene.step] * image.depth_scale,
                background[row, column],
            )
            if now and (free[row, column] or now > usual > 0):
                background[row, column] += (now - usual) * (
                    1.0 if not usual else further if now > usual else nearer
                )
