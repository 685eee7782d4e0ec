"""The first paper's speed-up from Algorithm 1: exact inference with ψ3D 4 over whole frames.

python -m clavicle.models.experiments.neighbourhood WORK
"""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import trange

from clavicle.core.structures import best_pose
from clavicle.core.templates import TemplateDetector
from clavicle.core.templates.grid import Pyramid
from clavicle.core.templates.model import nodes_of
from clavicle.models.experiments.cache import Arrays, Cache, command, interval, markdown, resamples
from clavicle.models.experiments.scenes import trial_scenes
from clavicle.models.store import ModelFolder

WAYS = {
    "Every pair of nodes": "12 s × 15",
    "Algorithm 1": "12 s",
    "Algorithm 1, after the distance transform's bound": "",
}


def run(work: Path, frames: int) -> str:
    stored, folder = Cache(work, experiment="neighbourhood", frames=frames), ModelFolder()
    detector = TemplateDetector(folder.arrays("templates"))
    detector.assemble(frame := trial_scenes(1)[0].frame, detector.detect(frame))  # compiles
    results = [
        stored.kept(f"frame-{index}", partial(measure, detector, index))
        for index in trange(frames, disable=None)
    ]
    seconds, best, cells = (
        np.array([result[key] for result in results]) for key in ("seconds", "best", "cells")
    )
    means = np.vstack([np.ones(frames), resamples(frames)]) @ seconds / frames
    gains = means[:, :1] / means
    rows = [
        [way, interval(1e3 * means[0, i], 1e3 * means[1:, i]), interval(gains[0, i], gains[1:, i]), paper]
        for i, (way, paper) in enumerate(WAYS.items())
    ]
    agreed = np.isclose(best, best[:, :1], atol=1e-3).all(axis=1).sum()
    return (
        f"{markdown(['Search', 'ms a frame', 'Times faster', 'In the paper'], rows)}\n\n"
        f"{frames} frames of {cells.mean():,.0f} cells on average, with the shipped templates; processor "
        "time of the search alone. "
        f"All three give the same best score, or no one, in {agreed} of them. Intervals are 95%, from "
        "resampling the frames."
    )


def measure(detector: TemplateDetector, index: int) -> Arrays:
    """Each way's seconds (3,), and its best score (3,), or the threshold if that is more."""
    templates, floor = detector.templates, detector.threshold
    evidence = templates.evidence(Pyramid(trial_scenes(index + 1)[index].frame, templates.appearance))
    layers = [nodes_of(grid, scores, np.isfinite(scores)) for grid, scores in evidence]
    searches = (
        (best_pose(nodes, replace(templates.pairwise, reach=np.inf)) for nodes in layers),
        (best_pose(nodes, templates.pairwise) for nodes in layers),
        (templates.best(grid, scores, floor) for grid, scores in evidence),
    )
    seconds, best = [], []
    for search in searches:
        began = time.thread_time()
        best.append(max([floor, *(pose.score for pose in search if pose is not None)]))
        seconds.append(time.thread_time() - began)
    cells = sum(grid.depth.size for grid, _ in evidence)
    return {"seconds": np.array(seconds), "best": np.array(best), "cells": np.array(cells)}


if __name__ == "__main__":
    command(__doc__, run, frames=(10, "to time"))
