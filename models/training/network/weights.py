"""Trainable weights as plain arrays."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
import torch

Module = TypeVar("Module", bound=torch.nn.Module)


def to_arrays(module: torch.nn.Module) -> dict[str, np.ndarray]:
    """Half precision for the large tensors, which halves the file."""
    return {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous().numpy()
        for name, value in module.state_dict().items()
    }


def with_weights(module: Module, arrays: Mapping[str, np.ndarray]) -> Module:
    module.load_state_dict({name: torch.from_numpy(value) for name, value in arrays.items()})
    return module
