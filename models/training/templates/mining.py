"""Find the windows in which a model sees someone who is not there."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.random import Generator
from scipy.ndimage import maximum_filter
from tqdm import tqdm

from clavicle.core.templates.grid import Appearance, Pyramid
from clavicle.core.templates.model import Templates
from clavicle.models.data.example import Example
from clavicle.models.training.templates.learner import sweep
from clavicle.models.training.templates.ssvm import StructuredSvm
from clavicle.models.training.templates.windows import Negative, Positive, free_roots, negative_at

RootsOf = Callable[[Example], np.ndarray]  # each labelled person's root (N, 2) in pixels, or NaN
RANDOM_FRAMES, RANDOM_WINDOWS = 200, 4  # for the first round: frames, and windows tried in each
MINED_FRAMES, MINED_WINDOWS = 600, 8  # for each later round: the most frames, and the most windows from each
APART = 4  # cells between the centres of mined windows


def learn_with_mining(
    first: Templates,
    positives: Sequence[Positive],
    examples: Sequence[Example],
    roots_of: RootsOf,
    rounds: int,
    mined_frames: int,
    rng: Generator,
    poses: bool = True,
) -> Templates:
    """Alternate between learning from all windows, and searching frames for false alarms to add to them."""

    def some(count: int, task: str) -> Iterable[Example]:
        return (
            examples[i] for i in tqdm(rng.permutation(len(examples))[:count], task, disable=None, leave=False)
        )

    svm = StructuredSvm(first, [window.grid for window in positives])
    windows: list[Positive | Negative] = [*positives]
    for example in some(RANDOM_FRAMES, "random windows"):
        windows += random_negatives(example, first.appearance, roots_of(example), rng)
    for done in range(rounds):
        if done:
            templates = svm.templates()
            for example in some(mined_frames, "false alarms"):
                windows += hard_negatives(example, templates, roots_of(example))
        sweep(svm, windows, rng, poses)
    return svm.templates()


def random_negatives(
    example: Example, appearance: Appearance, roots: np.ndarray, rng: Generator
) -> list[Negative]:
    pyramid = Pyramid(example.frame, appearance)
    pixels = rng.random((RANDOM_WINDOWS, 2)) * pyramid.depth.shape[::-1]
    return [window for uv in pixels if (window := negative_at(pyramid, uv, None, roots, example.labels.box))]


def hard_negatives(example: Example, templates: Templates, roots: np.ndarray) -> list[Negative]:
    """The windows round a frame's best false roots that may score inside the margin."""
    pyramid, boxes, peaks = Pyramid(example.frame, templates.appearance), example.labels.box, []
    for grid in pyramid.grids():
        bounds = templates.upper_bounds(grid, templates.scores(grid, free_roots(pyramid, grid, roots, boxes)))
        for row, column in np.argwhere((bounds > -1) & (bounds == maximum_filter(bounds, 2 * APART - 1))):
            uv = pyramid.camera.project(grid.points(np.array([column, row])))
            peaks.append((bounds[row, column], uv, grid.distance))
    peaks.sort(key=lambda peak: -peak[0])
    windows = (negative_at(pyramid, uv, distance, roots, boxes) for _, uv, distance in peaks[:MINED_WINDOWS])
    return [window for window in windows if window]
