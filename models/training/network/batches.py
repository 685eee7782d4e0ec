"""An endless stream of batches, made in worker processes where there are cores to spare."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, default_collate, get_worker_info

from clavicle.core.errors import ClavicleError
from clavicle.models.training.samples import Sample

Samples = Callable[[int], Iterator[Sample]]  # from a seed
Targets = Callable[[Sample, np.random.Generator], Sequence[Any]]
SEEDS_OF_A_WORKER = 10**9
PATIENCE = 500  # samples in a row with nothing to learn from


@dataclass
class Batches(IterableDataset):
    """Targets wait in a replay buffer, so that each serves about `uses` times.

    Attributes
    ----------
    sources : sequence of callable
        Each has an equal share of every batch. One that ends leaves its buffer to be drawn from.
    make_targets : callable
        Called once in each process, since what it returns may hold a network.
    """

    sources: Sequence[Samples]
    make_targets: Callable[[], Targets]
    size: int
    uses: float
    capacity: int
    _seed: int = 0

    def loaded(self, seed: int, device: str) -> Iterator[Any]:
        cores = os.cpu_count() or 1
        self._seed, workers = seed, max(cores - 2 if device == "cuda" else cores // 3, 0)
        torch.set_num_threads(cores - workers)
        context = "spawn" if workers else None
        for batch in DataLoader(self, batch_size=None, num_workers=workers, multiprocessing_context=context):
            yield torch.utils._pytree.tree_map(lambda tensor: tensor.to(device), batch)

    def __iter__(self) -> Iterator[Any]:
        worker = get_worker_info()
        number, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        seed, targets = self._seed + SEEDS_OF_A_WORKER * number, self.make_targets()
        share, capacity = self.size // len(self.sources), self.capacity // workers // len(self.sources)
        streams = [self._replayed(source(seed), targets, seed, share, capacity) for source in self.sources]
        for parts in zip(*streams, strict=True):
            yield default_collate([each for part in parts for each in part])

    def _replayed(
        self, samples: Iterator[Sample], targets: Targets, seed: int, size: int, capacity: int
    ) -> Iterator[list]:
        rng, buffer, made = np.random.default_rng(seed), deque[Any](maxlen=capacity), 0
        for step in count(1):
            fruitless = 0
            while made < size * (1 + step / self.uses) and fruitless < PATIENCE:
                fresh = [each for sample in islice(samples, 1) for each in targets(sample, rng)]
                buffer.extend(fresh)
                made, fruitless = made + len(fresh), 0 if fresh else fruitless + 1
            if not buffer:
                raise ClavicleError(
                    "The trunk proposes no one in these scenes. Train it longer, or ask for more scenes."
                )
            rows = range(-size, 0) if self.uses == 1 else rng.integers(len(buffer), size=size)
            yield [buffer[row] for row in rows]
