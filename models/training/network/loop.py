"""The training loop, with progress, checkpoints and resuming."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from clavicle.core.errors import ClavicleError

Loss = Callable[[], dict[str, Tensor]]
WARM_UP = 0.02  # share of the time in which the rate rises from zero
CHECKPOINT_SECONDS = 30


@dataclass(frozen=True)
class Schedule:
    """The learning rate falls in a straight line to zero."""

    minutes: float
    rate: float

    def rate_at(self, seconds: float) -> float:
        done = seconds / (60 * self.minutes)
        return self.rate * (1 - done) * min(1, done / WARM_UP)


def steps_taken(checkpoint: Path) -> int:
    return int(np.load(checkpoint)["steps"]) if checkpoint.exists() else 0


def fit(
    module: nn.Module,
    loss: Loss,
    schedule: Schedule,
    checkpoint: Path,
    after_step: Callable[[], None] = lambda: None,
) -> int:
    """Train a module in place, from `checkpoint` if an interrupted run left one. Returns the steps in all.

    `loss` draws a batch and returns its terms. On a GPU it must do only what a CUDA graph can record.
    """
    device = next(module.parameters()).device
    on_gpu, rate = device.type == "cuda", torch.zeros((), device=device)
    matrices, rest = ([p for p in module.parameters() if (p.ndim > 1) == wide] for wide in (True, False))
    groups = [{"params": matrices, "weight_decay": 0.03}, {"params": rest, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, rate, (0.9, 0.98), capturable=on_gpu, fused=True)
    seconds, steps = _resume(checkpoint, module, optimiser) if checkpoint.exists() else (0.0, 0)

    def step() -> dict[str, Tensor]:
        terms = loss()
        optimiser.zero_grad()
        torch.stack([*terms.values()]).sum().backward()
        nn.utils.clip_grad_norm_(module.parameters(), 3)
        optimiser.step()
        return {name: term.detach() for name, term in terms.items()}

    run, total = _recorded(step) if on_gpu else step, 60 * schedule.minutes
    layout, recent = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}", None
    with tqdm(desc=checkpoint.stem, total=total, initial=seconds, bar_format=layout, mininterval=5) as bar:
        while seconds < total:
            began = time.monotonic()
            rate.fill_(schedule.rate_at(seconds))
            terms = run()
            after_step()
            values = torch.stack([*terms.values()]).cpu().numpy()
            if not np.isfinite(values).all():
                raise ClavicleError("Training diverged. Run it again with a lower --rate.")
            recent = values if recent is None else 0.99 * recent + 0.01 * values
            elapsed = time.monotonic() - began
            seconds, steps = seconds + elapsed, steps + 1
            if seconds % CHECKPOINT_SECONDS < elapsed:
                _save(checkpoint, module, optimiser, seconds, steps)
            bar.set_postfix({"steps": steps} | dict(zip(terms, recent, strict=True)), refresh=False)
            bar.update(min(elapsed, total - bar.n))
    return steps


def _recorded(step: Loss) -> Loss:
    """The step as a CUDA graph: for so small a network, launching kernels takes most of the time."""
    torch.backends.cudnn.benchmark = True
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        terms = step()

    def replay() -> dict[str, Tensor]:
        graph.replay()
        return terms

    return replay


def _save(
    path: Path, module: nn.Module, optimiser: torch.optim.Optimizer, seconds: float, steps: int
) -> None:
    tensors = {f"weights/{name}": value for name, value in module.state_dict().items()}
    for name, parameter in module.named_parameters():
        tensors |= {f"{kind}/{name}": value for kind, value in optimiser.state[parameter].items()}
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, seconds=seconds, steps=steps, **{k: v.cpu().numpy() for k, v in tensors.items()})
    partial.replace(path)


def _resume(path: Path, module: nn.Module, optimiser: torch.optim.Optimizer) -> tuple[float, int]:
    with np.load(path) as saved:
        module.load_state_dict(
            {name: torch.from_numpy(saved[f"weights/{name}"]) for name in module.state_dict()}
        )
        for name, parameter in module.named_parameters():
            state = optimiser.state[parameter]
            state["step"] = torch.from_numpy(saved[f"step/{name}"]).to(parameter.device)
            for kind in "exp_avg", "exp_avg_sq":  # laid out in memory as the parameter is
                state[kind] = torch.empty_like(parameter).copy_(torch.from_numpy(saved[f"{kind}/{name}"]))
        return float(saved["seconds"]), int(saved["steps"])
