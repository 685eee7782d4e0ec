"""Training samples: generated scenes under random sensors, and the user's labelled frames."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from clavicle.core.camera import Camera
from clavicle.core.frame import Frame
from clavicle.core.rows import Rows, column
from clavicle.core.skeleton import MIRRORED, NECK, UPPER_JOINTS, J
from clavicle.models.data.example import Example
from clavicle.models.synthesis.render import Rendering, render, sight
from clavicle.models.synthesis.rooms import compose
from clavicle.models.synthesis.scene import Recipe
from clavicle.models.synthesis.sensor import random_sensor, sense

ZOOM = (0.92, 1.1)
SHIFT = 0.045  # of the focal length
WIDE_LENS_SHARE, WIDEST_PAN = 0.12, 0.7  # of scenes that are seen off the axis, and by how many radians
RECENT_SCENES = 512  # that are kept for further use
LONGEST_FOCAL = 300  # pixels; the user's frames are kept at no finer a scale
SURFACE_TO_JOINT = 0.1  # metres


@dataclass(frozen=True, eq=False)
class Truth(Rows):
    """The right answers, with a row for each person.

    Attributes
    ----------
    xy : (N, J, 2) float
        Pixels, which may lie outside the picture; NaN where unlabelled.
    z : (N, J) float
        Metres; only roughly, unless `exact` (N, J).
    visible : (N, J) bool
    shown : (N, J) bool
        Visible, or under a blanket that is.
    area : (N,) float
        Square metres of the person that gave readings.
    """

    xy: np.ndarray = column(J, 2)
    z: np.ndarray = column(J)
    exact: np.ndarray = column(J, dtype=bool)
    visible: np.ndarray = column(J, dtype=bool)
    shown: np.ndarray = column(J, dtype=bool)
    area: np.ndarray = column()

    def mirrored(self) -> "Truth":
        """With left and right exchanged."""
        return replace(self, **{name: getattr(self, name)[:, MIRRORED] for name in self.columns() - {"area"}})


@dataclass(frozen=True, eq=False)
class Sample:
    """`mask` (H, W) marks everyone's pixels, if known. `unlabelled` (H, W) marks people with only a box."""

    frame: Frame
    people: Truth
    mask: np.ndarray | None = None
    unlabelled: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class _Rendered:
    rendering: Rendering
    camera: Camera
    ids: np.ndarray
    xyz: np.ndarray


def generated_samples(
    recipe: Recipe, cameras: Sequence[Camera], uses: int, scenes: int, seed: int
) -> Iterator[Sample]:
    """Each scene serves so many times, on average, reframed and under another sensor."""
    rng, recent = np.random.default_rng(seed), list[tuple[_Rendered, Camera]]()
    for number in range(scenes):
        window = cameras[int(rng.integers(len(cameras)))]
        rendered = _render(np.random.default_rng(seed + number), recipe, window)
        recent = [*recent[-RECENT_SCENES:], (rendered, window)]
        for use in range(uses):
            yield _photograph(*recent[rng.integers(len(recent)) if use else -1], rng)


def reduced(frame: Frame) -> Frame:
    """The depth alone, at no finer a scale than training needs."""
    shrink = min(LONGEST_FOCAL / frame.camera.fx, 1)
    camera = frame.camera.resized(round(shrink * frame.camera.width), round(shrink * frame.camera.height))
    depth = cv2.resize(frame.depth, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(frame, depth=depth, camera=camera, color=None)


def labelled_samples(examples: Iterable[Example]) -> list[Sample]:
    """The user's frames, as they are."""
    samples = []
    for example in examples:
        full, labels = example.frame, example.labels
        frame = reduced(full)
        shrink = frame.camera.fx / full.camera.fx
        xy, exact = (labels.xy + 0.5) * shrink - 0.5, np.isfinite(labels.xyz[..., 2])
        z = np.where(exact, labels.xyz[..., 2], _rough_depths(frame, xy, labels.visible)[:, None])
        posed, unlabelled = np.isfinite(xy[:, NECK, 0] + z[:, NECK]), np.zeros(frame.depth.shape, bool)
        for left, top, width, height in (shrink * labels.box[~posed]).round().astype(int).tolist():
            unlabelled[max(top, 0) : top + height, max(left, 0) : left + width] = True
        xy[np.isnan(z)] = np.nan
        people = Truth(xy, z, exact, labels.visible, labels.visible, np.ones(len(labels)))
        samples.append(Sample(frame, people[posed], unlabelled=unlabelled if unlabelled.any() else None))
    return samples


def _rough_depths(frame: Frame, xy: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Each person's depth (N,), from the surface at their visible upper-body joints; NaN if it has none."""
    depths = np.full(len(xy), np.nan)
    for person, (pixels, seen) in enumerate(zip(xy[:, UPPER_JOINTS], visible[:, UPPER_JOINTS], strict=True)):
        u, v = np.rint(pixels[seen]).astype(int).clip(0, np.array(frame.depth.shape[::-1]) - 1).T
        if (readings := frame.depth[v, u]).any():
            depths[person] = np.median(readings[readings > 0]) * frame.depth_scale + SURFACE_TO_JOINT
    return depths


def reframed_samples(samples: Sequence[Sample], window: Camera | None, seed: int) -> Iterator[Sample]:
    """Without end, each zoomed, shifted and perhaps mirrored into a window: by default, of its own size."""
    rng = np.random.default_rng(seed)
    while True:
        sample = samples[int(rng.integers(len(samples)))]
        reframe = _Reframing(sample.frame.camera, window or sample.frame.camera, rng)
        frame = replace(
            sample.frame, depth=reframe.image(sample.frame.depth, cv2.BORDER_CONSTANT), camera=reframe.camera
        )
        xy = reframe.pixels(sample.people.xy)
        visible = sample.people.visible & ((xy > -0.5) & (xy < np.subtract(reframe.size, 0.5))).all(axis=2)
        unlabelled = (
            None if sample.unlabelled is None else reframe.image(sample.unlabelled.view(np.uint8)) > 0
        )
        yield Sample(
            frame,
            reframe.sides(replace(sample.people, xy=xy, visible=visible, shown=visible)),
            None,
            unlabelled,
        )


def _render(rng: Generator, recipe: Recipe, window: Camera) -> _Rendered:
    """With a margin round the window."""
    scene, margin = compose(rng, recipe), round(2 * SHIFT * window.fx)
    width, height = window.width + 2 * margin, window.height + 2 * margin
    camera = Camera(width, height, window.fx, window.fy, (width - 1) / 2, (height - 1) / 2)
    if rng.random() < WIDE_LENS_SHARE:
        pan = rng.uniform(-WIDEST_PAN, WIDEST_PAN)
        scene = replace(scene, viewpoint=replace(scene.viewpoint, pan=pan))
        camera = replace(camera, cx=camera.cx - camera.fx * math.tan(pan))
    xyz = scene.viewpoint.to_camera(np.reshape([actor.joints for actor in scene.actors], (-1, J, 3)))
    xyz[..., 2] = xyz[..., 2].clip(min=0.3)
    return _Rendered(render(scene, camera), camera, np.array([actor.id for actor in scene.actors], int), xyz)


class _Reframing:
    """A random zoom, shift and mirroring, from a camera's pictures to a window's.

    The window keeps its focal length, so the zoom makes people larger or smaller than they are.
    """

    def __init__(self, camera: Camera, window: Camera, rng: Generator) -> None:
        self.mirrors, self.size = rng.random() < 0.5, (window.width, window.height)
        scale = rng.uniform(*ZOOM) * np.array([window.fx / camera.fx, window.fy / camera.fy])
        size = np.array([camera.width, camera.height])
        spare = np.maximum((scale * size - self.size) / 2, SHIFT * window.fx)
        self.scale = scale * (-1 if self.mirrors else 1, 1)
        centre = (np.array(self.size) - 1) / 2 + rng.uniform(-spare, spare)
        self.offset = centre - self.scale * (size - 1) / 2
        cx, cy = self.pixels(np.array([camera.cx, camera.cy])).tolist()
        self.camera = replace(window, cx=cx, cy=cy)

    def pixels(self, xy: np.ndarray) -> np.ndarray:
        return xy * self.scale + self.offset

    def image(self, image: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        transform = np.c_[np.diag(self.scale), self.offset]
        return cv2.warpAffine(image, transform, self.size, None, cv2.INTER_NEAREST, border)

    def sides(self, people: Truth) -> Truth:
        return people.mirrored() if self.mirrors else people


def _photograph(rendered: _Rendered, window: Camera, rng: Generator) -> Sample:
    reframe, whole = _Reframing(rendered.camera, window, rng), rendered.rendering
    rendering = Rendering(
        reframe.image(whole.depth), reframe.image(whole.surface.view(np.float32)).view(np.int32)
    )
    frame = Frame(
        sense(rendering, window.fx, random_sensor(rng, rendering), rng), reframe.camera, sequence=False
    )
    xy, z = reframe.pixels(rendered.camera.project(rendered.xyz)), rendered.xyz[..., 2]
    _, shown, visible = sight(rendering, rendered.ids, xy, z)
    mask = rendering.surface > 0
    read = mask & (frame.depth > 0)
    area = np.bincount(rendering.surface[read] >> 8, np.square(rendering.depth[read] / window.fx), 256)
    people = Truth(xy, z, np.ones_like(shown), visible, shown, area[rendered.ids])
    return Sample(frame, reframe.sides(people[np.any(shown, axis=1)]), mask)
