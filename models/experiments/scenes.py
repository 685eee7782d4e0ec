"""The scenes and descriptors of the first paper's experiments."""

from dataclasses import replace
from functools import partial

import numpy as np

from clavicle.core.descriptors import SIZES
from clavicle.core.templates.grid import Appearance, Grid
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import UPRIGHT
from clavicle.models.training.templates.lazy import Lazy

ROOMS = Recipe(theatre=0.5, overhead=0.0, posture=UPRIGHT, color=True)
NAMES = {"ihog": "I-HOG", "dhog": "D-HOG", "honv": "HONV", "hdd": "HDD"}
NAMES |= {"2d": "ψ2D", "3d1": "ψ3D 1", "3d2": "ψ3D 2", "3d3": "ψ3D 3", "3d4": "ψ3D 4"}


def training_scenes(count: int) -> Lazy:
    return Lazy(
        partial(generate, recipe=replace(ROOMS, bodies=range(38))), range(30_000_000, 30_000_000 + count)
    )


def trial_scenes(count: int) -> Lazy:
    """Other seeds, and the ten bodies that training never shows."""
    return Lazy(
        partial(generate, recipe=replace(ROOMS, bodies=range(38, 48))), range(2_000_000, 2_000_000 + count)
    )


def appearance_of(model: str) -> Appearance:
    """From a name such as "ihog+hdd". As in the paper, every pixel votes, whatever its depth."""
    return Appearance(tuple(model.split("+")), slab=np.inf)


def title(model: str) -> str:
    return " + ".join(NAMES[name] for name in model.split("+"))


def narrowed(grid: Grid, described: Appearance, wanted: Appearance) -> Grid:
    """A grid with only some of the descriptors that it was made with."""
    owners = np.repeat(described.descriptors, [SIZES[name] for name in described.descriptors])
    channels = [*np.concatenate([np.flatnonzero(owners == name) for name in wanted.descriptors]), -1]
    return replace(grid, features=grid.features.take(channels, axis=2))
