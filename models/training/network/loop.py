"""The training loop, with progress, checkpoints and resuming."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from clavicle.core.errors import ClavicleError
from clavicle.models.training.network.muon import Muon

WARM_UP = 0.02  # share of the time in which the rate rises from zero
CHECKPOINT_SECONDS = 30
WEIGHT_DECAY, LONGEST_GRADIENT = 0.03, 3


@dataclass(frozen=True)
class Schedule:
    """The learning rate falls in a straight line to zero."""

    minutes: float
    rate: float

    def rate_at(self, seconds: float) -> float:
        done = seconds / (60 * self.minutes)
        return self.rate * (1 - done) * min(1, done / WARM_UP)


class Optimiser:
    """Muon for the convolutions and the hidden linear layers, and AdamW for the rest."""

    def __init__(self, module: nn.Module, dtype: torch.dtype) -> None:
        layers = [each for name, each in module.named_modules() if name != "read"]
        hidden = [each.weight for each in layers if isinstance(each, nn.Conv2d | nn.Linear)]
        rest = [each for each in module.parameters() if not any(each is weight for weight in hidden)]
        self.parts = [
            Muon(hidden, WEIGHT_DECAY, dtype),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
        ]

    def step(self, rate: float) -> None:
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def fit(
    module: nn.Module, batches: Callable[[int], Iterator[Any]], schedule: Schedule, checkpoint: Path
) -> int:
    """Train a module on its own `loss`, from `checkpoint` if an interrupted run left one.

    Returns all the steps.

    `batches` is given the number of steps taken so far.
    """
    device = next(module.parameters()).device.type
    bfloat16 = device == "cuda" or any(
        torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16")
    )
    module.to(memory_format=torch.channels_last)
    optimiser, seconds, steps = Optimiser(module, torch.bfloat16 if bfloat16 else torch.float32), 0.0, 0
    if checkpoint.exists():
        weights, states, seconds, steps = torch.load(checkpoint, device, weights_only=True)
        for part, state in zip([module, *optimiser.parts], [weights, *states], strict=True):
            part.load_state_dict(state)

    total, stream, recent = 60 * schedule.minutes, batches(steps), None
    layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(desc=checkpoint.stem, total=total, initial=seconds, bar_format=layout, mininterval=5) as bar:
        while seconds < total:
            began, batch = time.monotonic(), next(stream)
            with torch.autocast(device, torch.bfloat16, enabled=bfloat16):
                terms = module.loss(batch)
            values = torch.stack([*terms.values()])
            if not values.isfinite().all():
                raise ClavicleError("Training diverged. Run it again with a lower --rate.")
            module.zero_grad()
            values.sum().backward()
            nn.utils.clip_grad_norm_(module.parameters(), LONGEST_GRADIENT)
            optimiser.step(schedule.rate_at(seconds))

            elapsed = time.monotonic() - began
            seconds, steps = seconds + elapsed, steps + 1
            if seconds % CHECKPOINT_SECONDS < elapsed:
                states = [part.state_dict() for part in optimiser.parts]
                torch.save((module.state_dict(), states, seconds, steps), checkpoint.with_suffix(".partial"))
                checkpoint.with_suffix(".partial").replace(checkpoint)
            values = np.array(values.tolist())
            recent = values if recent is None else 0.99 * recent + 0.01 * values
            bar.set_postfix({"steps": steps} | dict(zip(terms, recent, strict=True)), refresh=False)
            bar.update(min(elapsed, total - bar.n))
    return steps
