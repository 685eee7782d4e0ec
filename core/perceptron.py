"""A small multilayer perceptron, in NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, pairwise, takewhile
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Each of its `layers` is (inputs + 1, outputs) float32, with the bias last. ReLUs lie between them."""

    layers: list[np.ndarray]

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, np.ndarray], name: str, inputs: int | None, outputs: int
    ) -> Self:
        """Raises `ValueError` unless the layers lead from so many inputs, if given, to so many outputs."""
        layers = [
            arrays[key] for key in takewhile(arrays.__contains__, (f"{name}_layer_{i}" for i in count()))
        ]
        sizes = [
            inputs or len(arrays[f"{name}_layer_0"]) - 1,
            *(len(layer) - 1 for layer in layers[1:]),
            outputs,
        ]
        if [layer.shape for layer in layers] != [(a + 1, b) for a, b in pairwise(sizes)]:
            raise ValueError(f"the layers of {name} have the wrong shapes")
        return cls(layers)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}_layer_{i}": layer for i, layer in enumerate(self.layers)}

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """Each layer's input, and last the output."""
        values = [inputs]
        for layer in self.layers:
            total = values[-1] @ layer[:-1] + layer[-1]
            values.append(total if layer is self.layers[-1] else np.maximum(total, 0))
        return values

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.activations(inputs)[-1]
