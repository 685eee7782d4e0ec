"""Samples held on the training device, and refreshed by worker processes as training goes on."""

import itertools
import multiprocessing
from collections import deque
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Self

import torch
from torch import Tensor

from clavicle.models.synthesis import Recipe
from clavicle.models.training.network import samples
from clavicle.models.training.network.samples import Samples

CHUNK = 32  # scenes that a worker renders at a time


class Feed:
    """Draws batches from a ring of generated scenes and, half the time, from the user's own samples."""

    def __init__(
        self, recipe: Recipe, own: Samples | None, first_seed: int, capacity: int, workers: int, device: str
    ) -> None:
        spawn = multiprocessing.get_context("spawn")
        self.pool = ProcessPoolExecutor(workers, spawn, samples.start_worker, (recipe,))
        self.seeds = itertools.count(first_seed, CHUNK)
        self.pending = deque(self._order() for _ in range(4 * workers))
        self.capacity, self.scenes, self.wanted = capacity // CHUNK * CHUNK, 0, 0
        self.own = 0 if own is None else len(own.depth)
        self.store = [
            torch.empty((self.own + self.capacity, *column.shape[1:]), dtype=column.dtype, device=device)
            for column in map(torch.from_numpy, self.pending[0].result())
        ]
        self.filled = torch.zeros((), device=device)
        if own is not None:
            self._put(own, 0)
        self.refresh(len(self.pending) * CHUNK)

    def _order(self) -> Future[Samples]:
        seed = next(self.seeds)
        return self.pool.submit(samples.work, range(seed, seed + CHUNK))

    def _put(self, chunk: Samples, row: int) -> None:
        for ring, column in zip(self.store, chunk, strict=True):
            ring[row : row + len(column)] = torch.from_numpy(column)

    def refresh(self, count: int) -> None:
        """Ask for so many more scenes, and take in those that are ready, without waiting."""
        self.wanted += count
        while self.scenes < self.wanted and self.pending[0].done():
            self._put(self.pending.popleft().result(), self.own + self.scenes % self.capacity)
            self.pending.append(self._order())
            self.scenes += CHUNK
            self.filled.fill_(min(self.scenes, self.capacity))

    def batch(self, size: int) -> list[Tensor]:
        rows = draw_rows(size, self.own, self.filled)
        return [ring[rows] for ring in self.store]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.pool.shutdown(cancel_futures=True)


def draw_rows(size: int, own: int, generated: Tensor) -> Tensor:
    """Random rows of a store that holds the user's samples and then generated ones: half of each, if both."""
    draw, coin = torch.rand(2, size, dtype=torch.float64, device=generated.device)
    rows = own + (draw * generated).long()
    return torch.where(coin < 0.5, (draw * own).long(), rows) if own else rows
