"""Trainable weights as plain arrays."""

from collections.abc import Mapping

import numpy as np
import torch

Weights = dict[str, torch.Tensor]


def to_arrays(module: torch.nn.Module) -> dict[str, np.ndarray]:
    """Half precision for the large tensors, which halves the file."""
    return {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous().numpy()
        for name, value in module.state_dict().items()
    }


def to_weights(arrays: Mapping[str, np.ndarray]) -> Weights:
    return {name: torch.from_numpy(value) for name, value in arrays.items()}
