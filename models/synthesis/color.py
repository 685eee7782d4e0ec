"""Shaded, textured colour for a rendering. A surface keeps its look from frame to frame."""

import cv2
import numpy as np
from numpy.random import Generator

from clavicle.core.camera import Camera
from clavicle.core.skeleton import LOWER_BODY, PARTS
from clavicle.models.synthesis.render import Rendering

SKIN = np.array([0.85, 0.65, 0.54])
SCRUBS = np.array([0.25, 0.5, 0.58])


def _look(seed: int, surface: int) -> np.ndarray:
    """A surface's colour (3), the wave vector of its texture in radians a metre (3), and its contrast."""
    person, part = divmod(surface, 256)
    rng = np.random.default_rng([seed, surface > 0, person if surface > 0 else -surface])
    top, bottom = rng.uniform(0.2, 0.75, (2, 1)) + rng.normal(0, 0.14 if surface > 0 else 0.05, (2, 3))
    texture = np.append(rng.normal(0, 25, 3), rng.uniform(0, 0.5) ** 2)
    skin, short_sleeves = SKIN * rng.uniform(0.4, 1.1), rng.random() < 0.5
    if surface <= 0:
        return np.append(top + 0.15, texture)
    if rng.random() < 0.4:
        top = bottom = SCRUBS
    name = PARTS[part] if part < LOWER_BODY else "legs"
    if name == "head" or (short_sleeves and name.endswith("forearm")):
        return np.append(skin, np.zeros(4))
    return np.append(bottom if name == "legs" else top, texture)


def shade(rendering: Rendering, camera: Camera, seed: int, rng: Generator) -> np.ndarray:
    """RGB (H, W, 3) uint8. `seed` picks the looks and the lamp, and `rng` the grain."""
    z = rendering.depth
    x = (np.arange(camera.width, dtype=np.float32) - camera.cx) / camera.fx * z
    y = (np.arange(camera.height, dtype=np.float32)[:, None] - camera.cy) / camera.fy * z
    points = np.dstack([x, y, z])
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    lamp = np.random.default_rng(seed).normal((0, -0.7, -0.7), 0.3).astype(np.float32)
    facing = normals @ lamp / (np.sqrt(np.einsum("hwi,hwi->hw", normals, normals) * (lamp @ lamp)) + 1e-12)

    lowest = int(rendering.surface.min())
    index = rendering.surface - lowest
    counts = np.bincount(index.ravel())
    table = np.zeros((len(counts), 7), np.float32)
    for row in np.flatnonzero(counts):
        table[row] = _look(seed, int(row) + lowest)
    looks = table[index]
    stripes = np.tanh(3 * np.sin(np.einsum("hwi,hwi->hw", points, looks[..., 3:6])))
    light = (0.55 + 0.55 * facing.clip(min=0)) * (1 + looks[..., 6] * stripes)
    image = cv2.GaussianBlur(looks[..., :3] * (255 * light[..., None]), (3, 3), 0.7)
    return (image + 2 * rng.standard_normal((*z.shape, 1), np.float32)).clip(0, 255).astype(np.uint8)
