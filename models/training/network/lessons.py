"""What the judge learns from: the trunk's sketches, right and wrong, beside the truth."""

from typing import NamedTuple

import numpy as np
import torch

from clavicle.core.evidence.layout import FOCAL
from clavicle.core.evidence.network import Sketcher
from clavicle.core.skeleton import NECK, UPPER_BODY
from clavicle.models.training.network.augment import HEIGHT, WIDTH, augment
from clavicle.models.training.network.loss import REAL, Truth
from clavicle.models.training.network.samples import Samples

BATCH = 8


class Lessons(NamedTuple):
    """A row for each sketch, in float16, against the person whom it is nearest."""

    tokens: np.ndarray
    context: np.ndarray
    miss: np.ndarray  # (K, J, PLACES, 3) metres from each place to the true joint
    known: np.ndarray  # (K, J, 3) the joint is visible, is labelled, and has an exact depth
    person: np.ndarray  # (K, 2) metres to their head and neck, and whether they should be reported


def draw_lessons(sketcher: Sketcher, samples: Samples, seed: int) -> Lessons:
    torch.manual_seed(seed)
    lessons = []
    for start in range(0, len(samples.depth), BATCH):
        batch = [torch.from_numpy(column[start : start + BATCH]) for column in samples]
        for z, mask, table, generated in zip(*augment(*batch), batch[2], strict=True):
            truth = Truth(*(column.numpy() for column in Truth.of(table)))
            found = sketcher(np.ascontiguousarray(z[0]))
            metres = np.ones((len(found.depth), 1, 1, 3))  # to a pixel, and to a metre of depth
            metres[..., :2] = found.depth[:, None, None, None] / FOCAL
            tops = (truth.joints[:, : NECK + 1] - found.places[:, None, : NECK + 1, 0, :3]) * metres
            apart = np.linalg.norm(tops[..., :2], axis=3) * truth.labelled[:, : NECK + 1]
            gaps = apart.mean(axis=2) + 0.2 * np.abs(tops[:, :, NECK, 2])
            gaps[:, ~truth.visible[:, :UPPER_BODY].any(axis=1)] = 9
            who = gaps.argmin(axis=1)
            miss = (truth.joints[who, :, None] - found.places[..., :3]) * metres
            known = np.dstack([truth.visible, truth.labelled, truth.exact])[who]
            u, v = found.places[:, NECK, 0, :2].astype(int).clip(0, (WIDTH - 1, HEIGHT - 1)).T
            unposed = (mask[0].numpy()[v, u] > 0) & (gaps.min(1) > REAL) & (not generated)  # perhaps someone
            columns = found.tokens, found.context, miss, known, np.c_[gaps.min(1), truth.counted[who]]
            lessons.append([column[~unposed] for column in columns])
    return Lessons(*(np.concatenate(column, dtype=np.float16) for column in zip(*lessons, strict=True)))
