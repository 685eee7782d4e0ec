"""Weighs a fit against step 2 by its features, with weights that a small perceptron has learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from clavicle.core.perceptron import Perceptron

AXES = 9  # the numbers with which every row of features starts
OUTPUTS = 7  # for each joint: the weight along three axes, an offset along them, and the change of its error
MOST_OFFSET = 0.08  # metres by which the fit may be corrected
USUAL_SHIFT = 0.04  # metres


def as_rows(features: np.ndarray) -> np.ndarray:
    """Records of `features.py` (R,) as plain numbers (R, F)."""
    return features[:, None].view(np.float32)


def split(rows: np.ndarray, joints: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The axes (R, 3, 3), the fit's shifts from step 2 along them (R, J, 3), and a perceptron's inputs."""
    shifts, inputs = rows[:, AXES : AXES + 3 * joints], rows[:, AXES:].copy()
    inputs[:, : 3 * joints] = np.arcsinh(shifts / USUAL_SHIFT)
    return rows[:, :AXES].reshape(-1, 3, 3), shifts.reshape(-1, joints, 3), inputs


def decode(output: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fit's weight (R, J, 3), its offset (R, J, 3), and the log of the change in error (R, J)."""
    output = output.reshape(len(output), -1, OUTPUTS)
    return 0.5 + 0.5 * np.tanh(output[..., :3] / 2), MOST_OFFSET * np.tanh(output[..., 3:6]), output[..., 6]


@dataclass(frozen=True, eq=False)
class Blend:
    perceptron: Perceptron
    joints: int

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str, features: np.dtype) -> Self:
        joints = features["shifts"].shape[0]
        return cls(
            Perceptron.from_arrays(arrays, name, features.itemsize // 4 - AXES, joints * OUTPUTS), joints
        )

    def __call__(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far to move each joint (R, J, 3) in the camera's frame, and a factor (R, J) for its error."""
        axes, shifts, inputs = split(rows, self.joints)
        weight, offset, change = decode(self.perceptron(inputs))
        return (weight * (shifts + offset)) @ axes, np.exp(change)
