"""Cameras' observations in the room's frame, and several of one person as one."""

import math
from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from clavicle.core.observations import Observations
from clavicle.core.skeleton import HEAD_AND_SHOULDERS, LEFT_HIP, MIRRORED, NECK, RIGHT_HIP, J
from clavicle.core.tracking.track import MEASUREMENT
from clavicle.core.vectors import get, minus, step, unit

PER_JOINT = ("xyz", "error", "error_along", "visible")
LYING = math.cos(math.radians(55))  # of a torso, from upright
LEAST_ERROR = 0.005  # metres


@dataclass(frozen=True, eq=False)
class View:
    """One camera's observations, and the rigid transform (4, 4) from its frame to the room's."""

    observations: Observations
    to_room: np.ndarray

    @cached_property
    def to_camera(self) -> np.ndarray:
        return np.linalg.inv(self.to_room)

    def frustum(self) -> np.ndarray:
        """The planes (4, 4) of the picture's edges. Their values at a point are about its metres inside."""
        c = self.observations.frame.camera
        left, right, top, bottom = c.cx / c.fx, (c.width - c.cx) / c.fx, c.cy / c.fy, (c.height - c.cy) / c.fy
        return np.array([[1, 0, left], [-1, 0, right], [0, 1, top], [0, -1, bottom]]) @ self.to_camera[:3]

    def measurements(self) -> np.ndarray:
        people = self.observations
        result = np.zeros(len(people), MEASUREMENT)
        result["score"], result["xyz"] = people.score, transformed(people.xyz, self.to_room)
        result["error"], result["error_along"], result["visible"] = (
            people.error,
            people.error_along,
            people.visible,
        )
        _summarise(result, tuple(self.to_room[:3, 3].astype(float).tolist()))
        return result


def transformed(points: np.ndarray, transform: np.ndarray) -> np.ndarray:
    return points @ transform[:3, :3].T + transform[:3, 3]


@numba.njit(cache=True, nogil=True)
def _summarise(measurements: np.ndarray, camera: tuple[float, float, float]) -> None:
    for each in measurements:
        chest, centre, count = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0
        for joint in HEAD_AND_SHOULDERS:
            chest = step(chest, get(each.xyz, joint), 1 / len(HEAD_AND_SHOULDERS))
            each.chest_error += each.error[joint] / len(HEAD_AND_SHOULDERS)
        for joint in range(J):
            if not math.isnan(each.xyz[joint, 0]):
                count += 1
                centre = step(centre, minus(get(each.xyz, joint), centre), 1 / count)
        neck = get(each.xyz, NECK)
        torso = step(minus(neck, get(each.xyz, LEFT_HIP)), minus(neck, get(each.xyz, RIGHT_HIP)), 1.0)
        each.chest[0], each.chest[1], each.chest[2] = chest
        each.centre[0], each.centre[1], each.centre[2] = centre
        each.ray[0], each.ray[1], each.ray[2] = unit(minus(chest, camera))
        each.is_lying = unit(torso)[2] < LYING


def fused_by_track(pairs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """From each camera's rows of tracks and its measurements, in the order in which the rows first come."""
    rows = np.concatenate([rows for rows, _ in pairs])
    measurements = np.concatenate([measurements for _, measurements in pairs], dtype=MEASUREMENT)
    distinct = list(dict.fromkeys(rows.tolist()))
    return np.array(distinct, int), np.array(
        [_fused(measurements[rows == row]) for row in distinct], MEASUREMENT
    )


def _fused(measurements: np.ndarray) -> np.void:
    """One person's measurements (M,), weighted by their precisions across and along each line of sight.

    The surest one says which side is left.
    """
    result = measurements[measurements["chest_error"].argmin()].copy()
    measurements = measurements.copy()
    for each in measurements:
        as_given, exchanged = (
            np.nansum(np.abs(xyz - result["xyz"])) for xyz in (each["xyz"], each["xyz"][MIRRORED])
        )
        for name in PER_JOINT if exchanged < as_given else ():
            each[name] = each[name][MIRRORED]

    known = np.isfinite(measurements["xyz"][..., 0])
    along = np.fmax(measurements["error_along"] ** 2, LEAST_ERROR**2)  # variances, up to one factor
    across = np.fmax((measurements["error"] ** 2 - along) / 2, LEAST_ERROR**2)  # on each of two axes
    lengthwise = np.einsum("ma,mb->mab", measurements["ray"], measurements["ray"])[:, None]
    precision = (
        lengthwise * (known / along)[..., None, None]
        + (np.eye(3) - lengthwise) * (known / across)[..., None, None]
    )
    covariance = np.linalg.inv(precision.sum(axis=0) + 1e-9 * np.eye(3))
    xyz = np.einsum("jab,mjbc,mjc->ja", covariance, precision, np.nan_to_num(measurements["xyz"]))

    result["xyz"] = np.where(known.any(axis=0)[:, None], xyz, np.nan)
    result["error"] = np.sqrt(np.trace(covariance, axis1=1, axis2=2))
    result["error_along"] = np.sqrt(covariance @ result["ray"] @ result["ray"])
    result["score"], result["visible"] = measurements["score"].max(), measurements["visible"].any(axis=0)
    result["chest"] = np.nanmean(result["xyz"][HEAD_AND_SHOULDERS], axis=0)
    return result
