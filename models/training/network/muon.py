"""Muon (Jordan et al., 2024): momentum, made nearly orthogonal before each step.

PyTorch's own always works in bfloat16, which is eight times slower than float32 on a CPU that lacks it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
QUINTIC, ITERATIONS = (3.4445, -4.7750, 2.0315), 5  # of the Newton-Schulz iteration
ADAM_RMS = 0.2  # the usual size of AdamW's step, which is matched so that the two can share a rate


class Muon(torch.optim.Optimizer):
    """Each weight is read as a matrix with a row for each output, and orthogonalised in `dtype`."""

    def __init__(self, weights: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": 0.0})
        self._weight_decay, self._dtype = weight_decay, dtype

    @torch.no_grad()
    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for weight in self.param_groups[0]["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            update = _orthogonalised(ahead.flatten(1).to(self._dtype))
            weight.mul_(1 - rate * self._weight_decay)
            weight.sub_(update.reshape_as(weight), alpha=rate * ADAM_RMS * max(update.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near to 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
