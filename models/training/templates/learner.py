"""Joint learning with hard-negative mining: search each window for its worst mistake, and learn from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from clavicle.core.structures import best_pose
from clavicle.core.templates.model import Match, Templates, nodes_of
from clavicle.models.training.templates.ssvm import StructuredSvm
from clavicle.models.training.templates.windows import Negative, Positive

BATCH = 16  # windows in a step
FREE_PLAY, LEASH = 0.75, 2.5  # cells from its label: a right part costs nothing, and may lie at most
RIGHT, WRONG = 1.0, 2.0  # cells from its label: a part's loss starts, and is whole
PART_LOSS = 0.25


def sweep(
    svm: StructuredSvm, windows: Sequence[Positive | Negative], rng: Generator, poses: bool = True
) -> None:
    """Learn from each window once. With `poses` false, learn only to detect, and not where parts lie."""
    order = rng.permutation(len(windows))
    for start in range(0, len(order), BATCH):
        templates, batch = svm.templates(mean=False), order[start : start + BATCH]
        for window in (windows[index] for index in batch):
            if isinstance(window, Positive):
                _learn_person(svm, templates, window, poses)
            elif ghost := templates.best(window.grid, templates.scores(window.grid, window.roots), -1.0):
                svm.push(window.grid, ghost, -1)
        svm.step(len(batch))


def _learn_person(svm: StructuredSvm, templates: Templates, window: Positive, poses: bool) -> None:
    """The right pose must score 1 more than nobody, and more than any other pose by that one's loss."""
    grid = window.grid
    scores = templates.scores(grid, window.near_root())
    if (right := complete(templates, window, scores)) is None:
        return
    if right.score < 1:
        svm.push(grid, right, 1)
    if poses:
        loss = PART_LOSS * np.clip((window.gaps() - RIGHT) / (WRONG - RIGHT), 0, 1)
        if wrong := templates.best(grid, scores + loss[:, None], right.score):
            svm.push(grid, right, 1)
            svm.push(grid, wrong, -1)


def complete(templates: Templates, window: Positive, scores: np.ndarray) -> Match | None:
    """The best pose that agrees with the labels, which leave open unlabelled parts and a little play.

    There is none if a labelled bone is out of reach in 3D, as when a joint lies far behind what hides it.
    """
    gaps, types = window.gaps(), window.types[:, None]
    kept = ((types < 0) | (types == np.arange(scores.shape[1])))[:, :, None, None] & (gaps < LEASH)[:, None]
    pull = np.maximum(gaps - FREE_PLAY, 0) + 0.01 * gaps
    nodes = nodes_of(window.grid, np.where(kept, scores - pull[:, None], -np.inf), kept)
    pose = best_pose(nodes, templates.pairwise)
    if not np.isfinite(pose.score):
        return None
    match = Match.of(nodes, pose)
    return replace(match, score=pose.score + pull[np.arange(len(pull)), *match.cells.T[::-1]].sum())
