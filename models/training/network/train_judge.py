"""Trains the judge on a trunk's sketches, which are drawn once and kept on disk."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from clavicle.core.errors import ClavicleError
from clavicle.core.evidence.network import Sketcher
from clavicle.models.synthesis import Recipe
from clavicle.models.training.network import samples
from clavicle.models.training.network.feed import draw_rows
from clavicle.models.training.network.judge import Judge
from clavicle.models.training.network.lessons import Lessons, draw_lessons
from clavicle.models.training.network.loop import Schedule, fit, steps_taken
from clavicle.models.training.network.loss import judge_loss
from clavicle.models.training.network.samples import Samples

BATCH = {"cpu": 64, "cuda": 512}
CHUNK = 250  # scenes to a file
OWN_PASSES = 4  # over the user's frames, each with another shift, zoom and mirroring


def train_judge(
    judge: Judge,
    trunk: bytes,
    schedule: Schedule,
    recipe: Recipe,
    own: Samples | None,
    seeds: range,
    work: Path,
    device: str,
) -> int:
    """Train it in place, for a trunk's graph, keeping files in `work`. Returns the number of samples seen."""
    mine = [draw_lessons(Sketcher(trunk), own, seeds[0] + turn) for turn in range(OWN_PASSES)] if own else []
    chunks = [seeds[start : start + CHUNK] for start in range(0, len(seeds), CHUNK)]
    pool = ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), samples.start_worker, (recipe,))
    try:
        paths = tqdm(pool.map(partial(_write_lessons, trunk, work), chunks), "sketches", len(chunks))
        lessons = mine + [Lessons(**np.load(path)) for path in paths]
    finally:
        pool.shutdown(cancel_futures=True)
    store = [torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*lessons, strict=True)]
    own_rows = sum(len(each.tokens) for each in mine)
    generated_rows = torch.tensor(len(store[0]) - own_rows, device=device)
    if not generated_rows:
        raise ClavicleError("The network finds no one in these scenes. Ask for more scenes.")

    def loss() -> dict[str, Tensor]:
        rows = draw_rows(BATCH[device], own_rows, generated_rows)
        tokens, context, *truth = (column[rows].float() for column in store)
        return judge_loss(judge(tokens, context), *truth)

    checkpoint = work / "judge.checkpoint"
    torch.manual_seed(seeds[0] + steps_taken(checkpoint))
    steps = fit(judge.to(device), loss, schedule, checkpoint)
    judge.cpu()
    return BATCH[device] * steps


def _write_lessons(trunk: bytes, work: Path, seeds: range) -> Path:
    """In a worker process."""
    path = work / f"{seeds[0]}.lessons"
    if not path.exists():
        torch.set_num_threads(1)
        with path.with_suffix(".partial").open("wb") as file:
            np.savez(file, **draw_lessons(Sketcher(trunk), samples.work(seeds), seeds[0])._asdict())
        path.with_suffix(".partial").replace(path)
    return path
