"""Trains the trunk on fresh scenes, and on the user's frames."""

import os
from pathlib import Path

import torch
from torch import Tensor

from clavicle.models.synthesis import Recipe
from clavicle.models.training.network.augment import augment
from clavicle.models.training.network.feed import Feed
from clavicle.models.training.network.loop import Schedule, fit, steps_taken
from clavicle.models.training.network.loss import trunk_loss
from clavicle.models.training.network.samples import Samples
from clavicle.models.training.network.trunk import Trunk

BATCH = {"cpu": 8, "cuda": 256}
RING = {"cpu": 4096, "cuda": 200_000}  # scenes held at once, 100 kB each


def train_trunk(
    trunk: Trunk,
    schedule: Schedule,
    recipe: Recipe,
    own: Samples | None,
    seeds: range,
    work: Path,
    device: str,
) -> int:
    """Train it in place, with a checkpoint in the folder `work`. Returns the number of samples seen."""
    on_gpu, cores, batch = device == "cuda", os.cpu_count() or 1, BATCH[device]
    trunk.to(device, memory_format=torch.channels_last)
    trunk.train(on_gpu)  # a CPU's batches are too small to normalise by
    checkpoint = work / "trunk.checkpoint"
    seed = seeds[batch * steps_taken(checkpoint)]
    torch.manual_seed(seed)
    with Feed(recipe, own, seed, RING[device], max(1, cores - 2 if on_gpu else cores // 8), device) as feed:

        def loss() -> dict[str, Tensor]:
            depth, joints, generated = feed.batch(batch)
            z, mask, joints = augment(depth, joints, generated)
            with torch.autocast(device, torch.bfloat16, enabled=on_gpu):
                _, maps = trunk(z)
            return trunk_loss(maps, mask, joints, generated)

        steps = fit(trunk, loss, schedule, checkpoint, lambda: feed.refresh(batch))
    trunk.cpu().eval()
    return batch * steps
