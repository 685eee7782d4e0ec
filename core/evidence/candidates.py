"""The judge's verdict, as a few places in 3D for each joint."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.evidence.layout import FOCAL
from clavicle.core.evidence.places import PLACES
from clavicle.core.people import J, Rows

NEAREST = 0.2  # metres; no joint is put closer to the camera
AGREEMENT = 0.1  # metres within which two places back each other up


@dataclass(frozen=True, eq=False)
class Candidates(Rows):
    """A row for each possible person.

    Attributes
    ----------
    score : (N,) float
        The chance that this is a person.
    xyz : (N, 14, PLACES, 3) float
        Metres in the camera's frame.
    support : (N, 14, PLACES) float
        The share of the judge's belief that lies at each place or close to it.
    scale : (N, 14, PLACES, 2) float
        The log of how far, in metres, the joint would stray from there: in the image's plane, and in depth.
    visible : (N, 14) float
        The logit that the joint is in sight.
    """

    score: np.ndarray
    xyz: np.ndarray
    support: np.ndarray
    scale: np.ndarray
    visible: np.ndarray

    @classmethod
    def nobody(cls) -> Self:
        shapes = [(), (J, PLACES, 3), (J, PLACES), (J, PLACES, 2), (J,)]
        return cls(*(np.zeros((0, *shape)) for shape in shapes))

    def likeliest(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The index that picks each joint's best supported place out of an array (N, 14, PLACES, ...)."""
        return np.arange(len(self))[:, None], np.arange(J), self.support.argmax(axis=2)


def read_verdict(
    camera: Camera,
    depth: np.ndarray,
    places: np.ndarray,
    shift: np.ndarray,
    share: np.ndarray,
    scale: np.ndarray,
    visible: np.ndarray,
    score: np.ndarray,
) -> Candidates:
    """From the sketches' depths and places and the judge's outputs. `camera` is that of the shrunken depth.

    Each joint is a mixture. One step of mean shift pools those of its components that agree.
    """
    uv = places[..., :2] + shift[..., :2] * (FOCAL / depth)[:, None, None, None]
    xyz = camera.back_project(uv, np.maximum(places[..., 2] + shift[..., 2], NEAREST))
    apart = np.square(xyz[:, :, :, None] - xyz[:, :, None]).sum(axis=4)
    backing = np.exp(share[:, :, None] - apart / (2 * AGREEMENT**2)) + 1e-12
    support = backing.sum(axis=3)
    pooling = backing / support[..., None]
    chance = np.exp(-np.logaddexp(0, -score, dtype=float))
    return Candidates(chance, pooling @ xyz, support, pooling @ scale, visible.astype(float))
