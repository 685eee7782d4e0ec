"""Training samples for the network, from generated scenes and from labelled frames."""

import math
import signal
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from clavicle.core.camera import Camera
from clavicle.core.evidence.layout import FOCAL, shrink
from clavicle.core.skeleton import JOINTS, NECK, UPPER_BODY
from clavicle.models.data.example import Example
from clavicle.models.synthesis.render import FARTHEST, label, render
from clavicle.models.synthesis.rooms import compose
from clavicle.models.synthesis.scene import Recipe

WIDTH, HEIGHT, MAX_PEOPLE = 256, 192, 8
CAMERA = Camera(WIDTH, HEIGHT, FOCAL, FOCAL, (WIDTH - 1) / 2, (HEIGHT - 1) / 2)


class Samples(NamedTuple):
    """A stack of samples at the network's focal length.

    Attributes
    ----------
    depth : (K, HEIGHT, WIDTH) int16
        Millimetres, negated on the pixels of a generated person, and in the box of a real one who has no
        pose to learn from. There, -1 stands for no reading.
    joints : (K, MAX_PEOPLE, 14, 5) float32
        u, v, z, 1 if visible, and 1 if z is exact; NaN for a joint that is not labelled.
    generated : (K,) bool
        The depth is clean, and everyone in it is fully labelled.
    """

    depth: np.ndarray
    joints: np.ndarray
    generated: np.ndarray


def _joint_table(xy: np.ndarray, z: np.ndarray, visible: np.ndarray, exact: np.ndarray) -> np.ndarray:
    table = np.full((MAX_PEOPLE, len(JOINTS), 5), np.nan, np.float32)
    rows = np.dstack([xy, z, visible, exact])[:MAX_PEOPLE]
    table[: len(rows)] = np.where(np.isnan(rows).any(axis=2, keepdims=True), np.nan, rows)
    return table


def generate_samples(seeds: Iterable[int], recipe: Recipe) -> Samples:
    depths, tables = [], []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        scene, camera = compose(rng, recipe), CAMERA
        view = scene.viewpoint
        if rng.random() < 0.12:  # the edge of a wide lens
            pan = rng.uniform(-0.7, 0.7)
            view, camera = replace(view, pan=pan), replace(camera, cx=camera.cx - FOCAL * math.tan(pan))
        elif rng.random() < 0.05:  # a camera mounted askew
            view = replace(view, roll=rng.normal(0, 0.25))
        scene = replace(scene, viewpoint=view)
        rendering = render(scene, camera)
        labels = label(scene, camera, rendering)
        millimetres = (rendering.depth * 1e3 + 0.5).astype(np.int16)
        if rng.random() < 0.3:  # black, shiny and glass things give no reading
            unseen = rng.random(256) < rng.uniform(0, 0.3)
            millimetres[unseen[rendering.surface % 256] & (rendering.surface < 0)] = 0
        depths.append(np.negative(millimetres, out=millimetres, where=rendering.surface > 0))
        z = labels.xyz[..., 2]
        tables.append(_joint_table(camera.project(labels.xyz), z, labels.visible, np.ones_like(z)))
    return Samples(np.array(depths), np.array(tables), np.ones(len(depths), bool))


def labelled_samples(examples: Iterable[Example], rng: Generator) -> Samples:
    """One sample for each frame, or several windows where its view is wider than a sample."""
    depths, tables = [], []
    for example in examples:
        metres, camera = shrink(example.frame)
        labels, full = example.labels, example.frame.camera
        scale = np.array([camera.width / full.width, camera.height / full.height])
        xy = (labels.xy + 0.5) * scale - 0.5
        exact = np.isfinite(labels.xyz[..., 2])
        z = np.where(exact, labels.xyz[..., 2], _rough_depths(metres, xy, labels.visible)[:, None])
        millimetres = np.rint(np.minimum(metres, FARTHEST) * 1e3).astype(np.int16)
        unposed = np.isnan(xy[:, NECK, 0] + z[:, NECK]) | (np.arange(len(labels)) >= MAX_PEOPLE)
        for box in labels.box[unposed]:
            (u0, v0), (u1, v1) = (np.array([box[:2], box[:2] + box[2:]]) * scale).clip(min=0).astype(int)
            millimetres[v0:v1, u0:u1] = -np.abs(millimetres[v0:v1, u0:u1]).clip(min=1)
        spare = np.array([camera.width - WIDTH, camera.height - HEIGHT])
        padded = np.pad(millimetres, ((HEIGHT, HEIGHT), (WIDTH, WIDTH)))
        for _ in range(math.ceil(camera.width / WIDTH) * math.ceil(camera.height / HEIGHT)):
            left, top = np.where(spare > 0, rng.integers(spare.clip(min=0) + 1), spare // 2)
            depths.append(padded[HEIGHT + top :, WIDTH + left :][:HEIGHT, :WIDTH].copy())
            tables.append(_joint_table(xy - (left, top), z, labels.visible, exact))
    return Samples(np.array(depths), np.array(tables), np.zeros(len(depths), bool))


def _rough_depths(metres: np.ndarray, xy: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Each person's depth (N,), from the surface at their visible upper-body joints; NaN if it has none."""
    depths = np.full(len(xy), np.nan)
    for person, (pixels, seen) in enumerate(zip(xy[:, :UPPER_BODY], visible[:, :UPPER_BODY], strict=True)):
        u, v = np.rint(pixels[seen]).astype(int).clip(0, np.array(metres.shape[::-1]) - 1).T
        if (readings := metres[v, u]).any():
            depths[person] = np.median(readings[readings > 0]) + 0.1
    return depths


_worker_recipe = Recipe()


def start_worker(recipe: Recipe) -> None:
    """Keep the recipe, whose poses are large, in a worker process; and leave Ctrl-C to its parent."""
    global _worker_recipe
    _worker_recipe = recipe
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def work(seeds: range) -> Samples:
    return generate_samples(seeds, _worker_recipe)
