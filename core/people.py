"""What the pipeline finds, as parallel arrays with a row for each person."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.skeleton import JOINTS, NECK, PARTS, UPPER_BODY

BOX_MARGIN = 0.1  # metres round the upper-body joints
J = len(JOINTS)


@dataclass(frozen=True, eq=False)
class Rows:
    """Parallel arrays. A mask, a slice or an array of indices selects rows."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Poses(Rows):
    """One frame's own estimate of its people, before tracking.

    Attributes
    ----------
    score : (N,) float64
        How sure it is that this is a person, 0 to 1.
    xyz : (N, 14, 3) float64
        Metres in the camera's frame, inside the body; NaN for a joint with no estimate.
    spread : (N, 14) float64
        Each joint's expected distance from the truth, in metres.
    visible : (N, 14) bool
    """

    score: np.ndarray
    xyz: np.ndarray
    spread: np.ndarray
    visible: np.ndarray

    @classmethod
    def nobody(cls) -> Self:
        return cls(np.zeros(0), np.zeros((0, J, 3)), np.zeros((0, J)), np.zeros((0, J), bool))


@dataclass(frozen=True, eq=False)
class People(Rows):
    """The people in a frame. A joint with no estimate is NaN in `xy`, `xyz`, `xyz_raw` and `confidence`.

    Attributes
    ----------
    ids : (N,) int64
        From 1; the same for as long as the person is in view.
    score : (N,) float64
        How sure it is that this is a person, 0 to 1.
    box : (N, 4) float64
        Left, top, width and height in pixels: the upper-body joints plus 0.1 m.
    xy : (N, 14, 2) float64
        Pixels as (u, v), smoothed.
    xyz : (N, 14, 3) float64
        Metres in the camera's frame (x right, y down, z forward), smoothed.
    xyz_raw : (N, 14, 3) float64
        This frame's own estimate.
    confidence : (N, 14) float64
        The chance that the joint is right.
    visible : (N, 14) bool
    """

    ids: np.ndarray
    score: np.ndarray
    box: np.ndarray
    xy: np.ndarray
    xyz: np.ndarray
    xyz_raw: np.ndarray
    confidence: np.ndarray
    visible: np.ndarray

    @classmethod
    def nobody(cls) -> Self:
        floats = (np.zeros((0, *shape)) for shape in [(), (4,), (J, 2), (J, 3), (J, 3), (J,)])
        return cls(np.zeros(0, np.int64), *floats, np.zeros((0, J), bool))  # type: ignore[call-arg]


@dataclass(frozen=True, eq=False)
class PartMaps(Rows):
    """The forest's eight probability maps, with a row for each sampled upper-body pixel.

    Attributes
    ----------
    person : (K,) int
        The row of `Poses` that owns the pixel, in rising order.
    uv : (K, 2) int
        The pixel.
    step : (K,) int
        The side, in pixels, of the square that the sample stands for.
    xyz : (K, 3) float32
        The surface point, in metres.
    probability : (K, 8) float32
        In the order of `skeleton.PARTS`.
    """

    person: np.ndarray
    uv: np.ndarray
    step: np.ndarray
    xyz: np.ndarray
    probability: np.ndarray

    @classmethod
    def nobody(cls) -> Self:
        return cls(
            np.zeros(0, np.int32),
            np.zeros((0, 2), np.int32),
            np.zeros(0, np.int32),
            np.zeros((0, 3), np.float32),
            np.zeros((0, len(PARTS)), np.float32),
        )


def upper_body_boxes(xyz: np.ndarray, camera: Camera) -> np.ndarray:
    """Boxes (N, 4) as left, top, width and height in pixels, round joints (N, 14, 3) in metres."""
    xy = camera.project(xyz[:, :UPPER_BODY])
    margin = BOX_MARGIN * np.array([camera.fx, camera.fy]) / xyz[:, NECK, 2:]
    low, high = np.fmin.reduce(xy, axis=1) - margin, np.fmax.reduce(xy, axis=1) + margin
    return np.concatenate([low, high - low], axis=1)
