"""Weighs a fit against step 2 by its evidence, with weights that a small perceptron has learned."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from clavicle.core.arms.evidence import AXES

LAYERS = 3
OUTPUTS = 7  # for each joint: the weight along three axes, a nudge along them, and the change of its spread
NUDGE = 0.08  # metres; the most by which the fit may be corrected


@dataclass(frozen=True, eq=False)
class Blend:
    """A perceptron whose `layers` are each (inputs + 1, outputs) float32, with the bias last."""

    layers: list[np.ndarray]

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], name: str) -> Self:
        return cls([arrays[f"{name}_layer_{i}"] for i in range(LAYERS)])

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}_layer_{i}": layer for i, layer in enumerate(self.layers)}

    def is_sound(self, row: int, joints: int) -> bool:
        """Whether the layers lead from descriptions of this length to so many joints."""
        sizes = [row - AXES, *(len(layer) - 1 for layer in self.layers[1:]), joints * OUTPUTS]
        return [layer.shape for layer in self.layers] == [(a + 1, b) for a, b in pairwise(sizes)]

    @property
    def joints(self) -> int:
        return self.layers[-1].shape[1] // OUTPUTS

    def shifts(self, rows: np.ndarray) -> np.ndarray:
        """From step 2 to the fit: (R, J, 3) metres along each description's axes."""
        return rows[:, AXES : AXES + 3 * self.joints].reshape(len(rows), -1, 3)

    def activations(self, rows: np.ndarray) -> list[np.ndarray]:
        """Each layer's input, and last the output."""
        values = [rows[:, AXES:].copy()]
        values[0][:, : 3 * self.joints] = np.arcsinh(25 * values[0][:, : 3 * self.joints])
        for layer in self.layers:
            total = values[-1] @ layer[:-1] + layer[-1]
            values.append(total if layer is self.layers[-1] else np.maximum(total, 0))
        return values

    def decode(self, output: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The fit's weight (R, J, 3), its nudge (R, J, 3), and the log of the change in spread (R, J)."""
        output = output.reshape(len(output), -1, OUTPUTS)
        return 0.5 + 0.5 * np.tanh(output[..., :3] / 2), NUDGE * np.tanh(output[..., 3:6]), output[..., 6]

    def __call__(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far to move each joint (R, J, 3) in the camera's frame, and a factor (R, J) for its spread."""
        weight, nudge, change = self.decode(self.activations(rows)[-1])
        moves = weight * (self.shifts(rows) + nudge)
        return moves @ rows[:, :AXES].reshape(-1, 3, 3), np.exp(change)
