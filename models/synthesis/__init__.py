"""Generated scenes: furnished rooms with posed people, as a depth camera would see them."""

import numpy as np
from numpy.random import Generator

from clavicle.core.frame import Frame
from clavicle.models.data.example import GeneratedExample
from clavicle.models.synthesis.color import shade
from clavicle.models.synthesis.render import label, render
from clavicle.models.synthesis.rooms import compose
from clavicle.models.synthesis.scene import Recipe, Scene
from clavicle.models.synthesis.sensor import SENSORS, random_sensor, sense

__all__ = ["Recipe", "generate", "photograph"]

DEFAULT_RECIPE = Recipe()


def generate(seed: int, recipe: Recipe = DEFAULT_RECIPE) -> GeneratedExample:
    """A random still. The same seed and recipe give the same one."""
    rng = np.random.default_rng(seed)
    return photograph(compose(rng, recipe), recipe, seed, rng)


def photograph(
    scene: Scene, recipe: Recipe, seed: int, rng: Generator, index: int = 0, time: float | None = None
) -> GeneratedExample:
    """Take a picture with the recipe's camera, noise and colour: a still, unless it has a `time`.

    `seed` picks the colours and any random sensor, and `rng` the sensor's noise.
    """
    camera = recipe.camera
    rendering = render(scene, camera)
    sensor = SENSORS.get(recipe.sensor) or random_sensor(np.random.default_rng([seed, 1]), rendering)
    depth = sense(rendering, camera.fx, sensor.scaled(recipe.noise), rng)
    color = shade(rendering, camera, seed, rng) if recipe.color else None
    frame = Frame(depth, camera, index, time or 0.0, color=color, sequence=time is not None)
    labels = label(scene, camera, rendering)
    return GeneratedExample(frame, labels, rendering.owner, rendering.parts, scene.viewpoint.room())
