"""The judge's verdict, as a few places in 3D for each joint."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.evidence.layout import FOCAL
from clavicle.core.evidence.places import PLACES
from clavicle.core.evidence.tokens import NECK_LOGIT
from clavicle.core.people import J, Rows
from clavicle.core.skeleton import LEFT_HIP

NEAREST = 0.2  # metres; no joint is put closer to the camera
AGREEMENT = 0.1  # metres within which two places back each other up


class Sketches(NamedTuple):
    depth: np.ndarray  # (K,) metres, of each neck
    places: np.ndarray  # see `find_places`
    tokens: np.ndarray  # see `describe`
    context: np.ndarray
    maps: np.ndarray  # (h, w, CHANNELS) of the whole image


@dataclass(frozen=True, eq=False)
class Candidates(Rows):
    """A row for each possible person.

    Attributes
    ----------
    score : (N,) float
        The chance that this is a person, by the judge alone.
    cues : (N, 5) float
        What bears on that chance: 1, the judge's logit, the neck's logit, the scale of the head and
        shoulders, and how much of a person the trunk sees at them.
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
    cues: np.ndarray
    xyz: np.ndarray
    support: np.ndarray
    scale: np.ndarray
    visible: np.ndarray

    @classmethod
    def nobody(cls) -> Self:
        shapes = [(), (5,), (J, PLACES, 3), (J, PLACES), (J, PLACES, 2), (J,)]
        return cls(*(np.zeros((0, *shape)) for shape in shapes))

    def likeliest(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The index that picks each joint's best supported place out of an array (N, 14, PLACES, ...)."""
        return np.arange(len(self))[:, None], np.arange(J), self.support.argmax(axis=2)


def read_verdict(
    camera: Camera, sketches: Sketches, verdict: list[np.ndarray], mask: np.ndarray
) -> Candidates:
    """From the judge's outputs. `camera` is that of the shrunken depth, and `mask` is half its size.

    Each joint is a mixture. One step of mean shift pools those of its components that agree.
    """
    (shift, share, scale, visible, logit), places = verdict, sketches.places
    uv = places[..., :2] + shift[..., :2] * (FOCAL / sketches.depth)[:, None, None, None]
    xyz = camera.back_project(uv, np.maximum(places[..., 2] + shift[..., 2], NEAREST))
    apart = np.square(xyz[:, :, :, None] - xyz[:, :, None]).sum(axis=4)
    backing = np.exp(share[:, :, None] - apart / (2 * AGREEMENT**2)) + 1e-12
    support = backing.sum(axis=3)
    pooling = backing / support[..., None]

    top = np.arange(len(logit))[:, None], np.arange(LEFT_HIP), share[:, :LEFT_HIP].argmax(axis=2)
    u, v = (uv[top] / 2).astype(int).clip(0, (mask.shape[1] - 1, mask.shape[0] - 1)).T
    cues = np.ones((len(logit), 5))
    cues[:, 1], cues[:, 2] = logit, sketches.context[:, NECK_LOGIT]
    cues[:, 3], cues[:, 4] = scale[top].mean(axis=(1, 2)) + 3, chance(mask[v, u]).mean(axis=0)
    return Candidates(chance(logit), cues, pooling @ xyz, support, pooling @ scale, visible.astype(float))


def chance(logit: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logit, dtype=float))
