"""The faults of depth cameras: structured light, stereo and time of flight, at any resolution."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import cv2
import numpy as np
from numpy.random import Generator

from clavicle.models.synthesis.render import COVER, FARTHEST, Rendering

REFERENCE_FOCAL = 538  # sizes in pixels are those of a camera with this focal length
SMOOTH_NOISE = 0.7  # the standard deviation of `_Exposure.noise`
# The sizes of blotches, in pixels.
OUTLINE_BLOTCH, SPECK, STEP_BLOTCH, HOLE_BLOTCH, ISLAND = 4, 6, 8, 24, 50
NEAREST_ISLAND = 3.0  # metres from which a surface may come and go in patches
DEPTH_EDGE = 0.015  # of its depth, by which a pixel on an outline differs from its neighbours' mean


@dataclass(frozen=True)
class Sensor:
    """Disparity is inverse depth, per metre. A share is from 0 to 1, and a fault of 0 is absent.

    Attributes
    ----------
    max_range : float
        Metres. `range_scatter` is the share by which it varies over the picture.
    outline_jitter : float
        Pixels by which outlines wander.
    swelling, flying_pixels, outline_holes : float
        The shares of outlines that grow outward, that lie between near and far, and that give no reading.
    smoothing : float
        Pixels over which disparity is blurred, except across steps of more than `smoothed_step` of the depth.
    baseline : float
        Metres to the projector or the other lens, which casts shadows; negative on the other side.
    holes : float
        The share of the picture lost in blotches.
    dark_surfaces, patchy_surfaces : float
        The shares of things that give no reading, and of far ones that give only ragged islands.
    grazing : float
        The slope, in metres of depth for each metre across, beyond which a surface gives no reading.
    borders : four floats
        The shares of the picture that are blank at the left, top, right and bottom.
    vignette : float
        The distance from the centre, with the corners at 1, beyond which readings thin out.
    people_only : bool
        The background has been removed, as some data sets and drivers do.
    ripple, speckle : float
        Standard deviations of disparity: in blotches `ripple_size` pixels across, and for each pixel.
    disparity_step : float
        Depth comes in steps of this much disparity, whose borders wander by `step_jitter` of a step.
    """

    max_range: float = 8.0
    range_scatter: float = 0.0
    outline_jitter: float = 0.0
    swelling: float = 0.0
    flying_pixels: float = 0.0
    outline_holes: float = 0.0
    smoothing: float = 0.0
    smoothed_step: float = 0.1
    baseline: float = 0.0
    holes: float = 0.0
    dark_surfaces: float = 0.0
    patchy_surfaces: float = 0.0
    grazing: float = math.inf
    borders: tuple[float, ...] = (0, 0, 0, 0)
    vignette: float = math.inf
    people_only: bool = False
    ripple: float = 0.0
    ripple_size: float = 14.0
    speckle: float = 0.0
    disparity_step: float = 0.0
    step_jitter: float = 0.35

    def scaled(self, noise: float) -> "Sensor":
        """With its faults scaled; 0 leaves only the limit of range."""
        if noise == 0:
            return Sensor(self.max_range)
        names = "outline_jitter", "smoothing", "holes", "ripple", "speckle", "disparity_step"
        return replace(self, **{name: noise * getattr(self, name) for name in names})


SENSORS = {
    # An Xtion or a Kinect v1
    "structured light": Sensor(outline_jitter=1, baseline=0.075, holes=0.002, disparity_step=0.00285),
    # A RealSense D400
    "stereo": Sensor(
        max_range=12,
        outline_jitter=1.5,
        swelling=0.5,
        smoothing=5,
        smoothed_step=0.3,
        baseline=-0.03,
        holes=0.002,
        ripple=0.0015,
    ),
    # A Kinect v2 or an Azure Kinect
    "time of flight": Sensor(
        range_scatter=0.05, flying_pixels=0.3, outline_holes=0.5, grazing=8, vignette=0.85, speckle=0.0004
    ),
}


def random_sensor(rng: Generator, rendering: Rendering) -> Sensor:
    """One of the three kinds, with faults drawn widely enough to cover real cameras and their filters.

    Its range just about reaches the farthest person in the rendering.
    """
    farthest = float(rendering.depth.max(initial=0, where=rendering.surface > 0))

    def sometimes(share: float, low: float, high: float, otherwise: float = 0.0) -> float:
        return rng.uniform(low, high) if rng.random() < share else otherwise

    any_kind = Sensor(
        max_range=max(rng.uniform(4, 14), farthest * rng.uniform(1, 1.3)),
        range_scatter=rng.uniform(0.03, 0.15),
        outline_jitter=rng.uniform(0, 2),
        swelling=sometimes(0.5, 0, 0.65),
        outline_holes=sometimes(0.5, 0, 0.7),
        baseline=rng.uniform(-0.09, 0.09),
        holes=0.1 * rng.random() ** 6,
        dark_surfaces=sometimes(0.3, 0, 0.3),
        patchy_surfaces=sometimes(0.35, 0.1, 0.7),
        grazing=sometimes(0.3, 3, 10, math.inf),
        borders=tuple(sometimes(0.4, 0, 0.07) for _ in range(4)),
        people_only=rng.random() < 0.06,
        ripple=0.002 * rng.random() ** 2,
        ripple_size=rng.uniform(9, 22),
        speckle=rng.uniform(0, 0.001),
        disparity_step=rng.uniform(0.0002, 0.0035),
    )
    kind = rng.choice([*SENSORS], p=[0.5, 0.34, 0.16])
    if kind == "stereo":
        return replace(
            any_kind,
            swelling=rng.uniform(0, 0.9),
            outline_holes=sometimes(0.3, 0, 0.6),
            smoothing=rng.uniform(2, 8),
            smoothed_step=rng.uniform(0.03, 0.5),
            baseline=sometimes(0.6, -0.07, 0.07),
            ripple=0.0006 * 10 ** rng.random(),
            speckle=rng.uniform(0, 0.0006),
            disparity_step=rng.uniform(0, 0.0015),
        )
    if kind == "time of flight" and rng.random() < 0.3:  # a phone's is filled in and smoothed
        return Sensor(
            FARTHEST,
            swelling=any_kind.swelling,
            flying_pixels=rng.random(),
            ripple=any_kind.ripple,
            smoothing=rng.uniform(2, 8),
            smoothed_step=rng.uniform(0.05, 0.6),
        )
    if kind == "time of flight":
        return replace(
            any_kind,
            flying_pixels=rng.uniform(0, 0.7),
            outline_holes=rng.uniform(0, 1),
            smoothing=sometimes(0.15, 2, 6),
            baseline=0.0,
            vignette=sometimes(0.5, 0.7, 1, math.inf),
            ripple=rng.uniform(0, 0.0005),
            disparity_step=0.0,
        )
    return any_kind


def sense(rendering: Rendering, focal: float, sensor: Sensor, rng: Generator) -> np.ndarray:
    """What a sensor with this focal length in pixels reads: (H, W) uint16 millimetres, 0 for no reading."""
    exposure = _Exposure(rendering, focal, sensor, rng)
    depth = exposure.blur(exposure.fray(rendering.depth))
    lost = exposure.shadows(depth) | exposure.dropouts(depth) | exposure.margins()
    millimetres = np.rint(1e3 / exposure.disparity(depth).clip(min=1 / FARTHEST))
    return (millimetres * ~lost).astype(np.uint16)


def _quantile(share: float) -> float:
    """The level that this share of `_Exposure.noise` lies above."""
    return -NormalDist(0, SMOOTH_NOISE).inv_cdf(min(share, 0.999))


class _Exposure:
    """The faults of one picture. Images are (H, W), and depth is float32 metres."""

    def __init__(self, rendering: Rendering, focal: float, sensor: Sensor, rng: Generator) -> None:
        self.surface, self.focal, self.sensor, self.rng = rendering.surface, focal, sensor, rng
        self.height, self.width = rendering.depth.shape
        self.zoom = focal / REFERENCE_FOCAL
        self.columns = np.arange(self.width, dtype=np.float32)
        self.rows = np.arange(self.height, dtype=np.float32)[:, None]
        self.people = rendering.surface > 0
        self.neighbours = (max(3, 2 * round(2 * self.zoom) + 1),) * 2

    def noise(self, size: float, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """Smooth noise, in blotches of about so many pixels."""
        cell = max(1.5, size * self.zoom)
        coarse = self.rng.standard_normal(
            (int(self.height / cell) + 1, int(self.width / cell) + 1), np.float32
        )
        return cv2.resize(coarse, (self.width, self.height), interpolation=interpolation)

    def blotches(self, size: float, share: float) -> np.ndarray:
        return self.noise(size) > _quantile(share)

    def fray(self, depth: np.ndarray) -> np.ndarray:
        sensor = self.sensor
        if jitter := sensor.outline_jitter * self.zoom:
            across = self.columns + self.noise(OUTLINE_BLOTCH) * jitter
            down = self.rows + self.noise(OUTLINE_BLOTCH) * jitter
            depth = cv2.remap(depth, across, down, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        if sensor.swelling:
            nearest = cv2.erode(depth, np.ones(self.neighbours, np.uint8))
            swollen = self.blotches(sensor.ripple_size, sensor.swelling) & (
                nearest < depth * (1 - DEPTH_EDGE)
            )
            depth = np.where(swollen, nearest, depth)
        return depth

    def blur(self, depth: np.ndarray) -> np.ndarray:
        sensor = self.sensor
        if sensor.flying_pixels:
            depth = np.where(self.blotches(SPECK, sensor.flying_pixels), cv2.blur(depth, (3, 3)), depth)
        if sensor.smoothing:
            change = 1 / cv2.GaussianBlur(1 / depth, (0, 0), sensor.smoothing * self.zoom) - depth
            depth = depth + change / (1 + np.square(change / (depth * sensor.smoothed_step)))
        return depth

    def shadows(self, depth: np.ndarray) -> np.ndarray:
        if not self.sensor.baseline:
            return np.zeros(depth.shape, bool)
        way = 1 if self.sensor.baseline > 0 else -1
        lit = (
            self.columns - abs(self.sensor.baseline) * self.focal / depth[:, ::way]
        )  # the projector's columns
        return (lit > np.minimum.accumulate(lit[:, ::-1], axis=1)[:, ::-1] + self.zoom)[:, ::way]

    def dropouts(self, depth: np.ndarray) -> np.ndarray:
        sensor, lost = self.sensor, depth > self.sensor.max_range
        if sensor.range_scatter:
            lost = depth * (1 + sensor.range_scatter * self._ragged(HOLE_BLOTCH)) > sensor.max_range
        if sensor.holes:
            lost |= self._ragged(HOLE_BLOTCH) > _quantile(sensor.holes)
        if sensor.outline_holes:
            outline = np.abs(cv2.blur(depth, (3, 3)) - depth) > DEPTH_EDGE * depth
            lost |= outline & self.blotches(SPECK, sensor.outline_holes)
        if sensor.grazing < math.inf:
            slope = cv2.magnitude(*(cv2.Sobel(depth, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
            lost |= (
                slope * self.focal > depth * sensor.grazing * (1 + 0.3 * self.noise(HOLE_BLOTCH))
            ) & ~self.people
        if sensor.dark_surfaces:
            lost |= self._some_surfaces(sensor.dark_surfaces) & ~self.people
        if sensor.patchy_surfaces:
            cover = self.rng.uniform(0.2, 0.8)
            gaps = self._ragged(ISLAND * self.rng.uniform(0.4, 1.3)) > _quantile(cover) + self.people
            lost |= self._some_surfaces(sensor.patchy_surfaces) & gaps & (depth > NEAREST_ISLAND)
        if sensor.people_only:
            lost |= ~self.people & (self.surface != COVER)
        return lost

    def margins(self) -> np.ndarray:
        x, y = (self.columns + 0.5) / self.width, (self.rows + 0.5) / self.height
        left, top, right, bottom = self.sensor.borders
        lost = (x < left) | (x > 1 - right) | ((y < top) | (y > 1 - bottom))
        if self.sensor.vignette < math.inf:
            radius = np.sqrt(2 * (np.square(x - 0.5) + np.square(y - 0.5)))
            lost |= radius + 0.06 * self.noise(1) > self.sensor.vignette
        return lost

    def disparity(self, depth: np.ndarray) -> np.ndarray:
        sensor, disparity = self.sensor, 1 / depth
        if sensor.ripple:
            disparity += sensor.ripple * self.noise(sensor.ripple_size, cv2.INTER_CUBIC)
        if sensor.speckle:
            disparity += sensor.speckle * self.rng.standard_normal(depth.shape, np.float32)
        if step := sensor.disparity_step:
            disparity = step * np.rint(disparity / step + sensor.step_jitter * self.noise(STEP_BLOTCH))
        return disparity

    def _ragged(self, size: float) -> np.ndarray:
        return self.noise(size) + 0.3 * self.noise(size / 4)

    def _some_surfaces(self, share: float) -> np.ndarray:
        return (self.rng.random(256) < share)[self.surface.astype(np.uint8)]
