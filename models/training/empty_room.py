"""Learns, with no labels, what in one empty room looks like a person and is not."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np
from scipy.special import logit
from tqdm import tqdm

from clavicle.core.detection.judge import Candidates
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.core.structures.assembly import LEAST_SCORE
from clavicle.models.data.example import Example
from clavicle.models.training.linear import logistic
from clavicle.models.training.perceptron import fit_perceptron
from clavicle.models.training.samples import Sample, Truth, reframed_samples
from clavicle.models.training.structure import LEAST_PEOPLE, match

Propose = Callable[[Frame], Candidates]
HIDDEN, RIDGE, ITERATIONS = 32, 4.0, 200
LEAST_DEVIATION = 0.05  # of a feature
# Someone is there if they score over SURE, and lie over MOVED metres before the room's usual depth at most of
# their visible joints, while under FIXED of the picture differs that much.
SURE, MOVED, FIXED = 0.95, 0.15, 0.3


def train_empty_room(
    room: Sequence[Frame], examples: Iterable[Example], propose: Propose, views: int, seed: int
) -> dict[str, np.ndarray]:
    """The arrays of the part called "empty": a perceptron that lowers the logit of the room's phantoms.

    It tells them, in so many zoomed, shifted and mirrored `views`, from the people of generated `examples`.
    """
    _check_empty(room, propose)
    samples = islice(reframed_samples([Sample(frame, Truth.empty()) for frame in room], None, seed), views)
    phantoms = Candidates.concatenate(
        propose(each.frame) for each in tqdm(samples, "room", views, disable=None)
    )
    found = ((propose(example.frame), example.labels) for example in examples)
    people = Candidates.concatenate(each[match(each, labels)[0] >= 0] for each, labels in found)
    if len(people) < LEAST_PEOPLE:
        raise ClavicleError(
            f"The network finds only {len(people)} people in these scenes. Ask for more scenes."
        )
    phantoms = phantoms[phantoms.score > LEAST_SCORE]
    both = Candidates.concatenate([people, phantoms])
    is_person, known = np.arange(len(both)) < len(people), logit(both.score.clip(1e-4, 1 - 1e-4))

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        values, slopes = logistic(known + change[:, 0], is_person)
        return values.sum(), slopes[:, None].astype(np.float32)

    mean, deviation = both.appearance.mean(axis=0), both.appearance.std(axis=0) + LEAST_DEVIATION
    inputs, rng = (both.appearance - mean) / deviation, np.random.default_rng(seed)
    perceptron = fit_perceptron(inputs, (HIDDEN, 1), loss, RIDGE, ITERATIONS, rng)
    first = perceptron.layers[0]  # takes over the standardising
    first[:-1] /= deviation[:, None]
    first[-1] -= mean @ first[:-1]
    return perceptron.arrays("empty")


def _check_empty(room: Sequence[Frame], propose: Propose) -> None:
    """The model would learn to miss anyone who is in it. Only a fixed camera can show that they move."""
    alike = [frame for frame in room if frame.camera == room[0].camera]
    usual = np.median([frame.depth[::2, ::2] for frame in alike], axis=0) * room[0].depth_scale
    for frame in alike:
        now, people = frame.metres()[::2, ::2], propose(frame)
        if np.mean((np.abs(now - usual) > MOVED)[(now > 0) & (usual > 0)]) > FIXED:
            continue
        people = people[people.score > SURE]
        for xyz, visible in zip(people.xyz[people.likeliest()], people.visible_logit > 0, strict=True):
            u, v = (
                (frame.camera.project(xyz[visible]) / 2).astype(int).clip(0, np.array(now.shape[::-1]) - 1).T
            )
            if (
                visible.any()
                and np.mean((now[v, u] > 0) & ((usual[v, u] > now[v, u] + MOVED) | (usual[v, u] == 0))) > 0.5
            ):
                raise ClavicleError(
                    f"Someone is in the empty room at frame {frame.index}, {frame.time:.1f} s in. "
                    "Cut them out with `clavicle record --start S --end S`."
                )
