"""Tables I and II of the first paper, and its 2D against 3D clustering: PCK, with each person's box given.

python -m clavicle.models.experiments.pose_tables WORK
"""

from dataclasses import astuple
from functools import cache, partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from clavicle.core.camera import Camera
from clavicle.core.skeleton import J
from clavicle.core.structures import KINDS
from clavicle.core.templates.grid import Grid, Pyramid
from clavicle.core.templates.readout import JOINT_OF_PART
from clavicle.models.data.example import Labels
from clavicle.models.evaluation import PAPER_PARTS, Detections, part_hits
from clavicle.models.experiments.cache import Arrays, Cache, command, interval, markdown, resamples
from clavicle.models.experiments.scenes import appearance_of, narrowed, title, training_scenes, trial_scenes
from clavicle.models.training.templates.learner import sweep
from clavicle.models.training.templates.mining import random_negatives
from clavicle.models.training.templates.mixtures import assign_types, first_pose_model
from clavicle.models.training.templates.ssvm import StructuredSvm
from clavicle.models.training.templates.windows import (
    Negative,
    Positive,
    cells_of,
    heads,
    mirrored,
    pose_windows,
    window_at,
)

TABLE_I = {  # the paper's, in the order of KINDS
    "ihog": (63.3, 64.8, 38.0, 56.0, 69.3),
    "dhog": (72.5, 66.6, 37.0, 61.7, 76.5),
    "ihog+dhog": (75.3, 73.6, 58.4, 66.6, 79.5),
    "honv": (65.6, 67.3, 39.5, 54.4, 71.0),
    "ihog+honv": (75.4, 72.9, 55.0, 68.8, 80.1),
    "hdd": (74.7, 73.0, 46.7, 67.7, 79.1),
    "ihog+hdd": (76.6, 76.6, 70.3, 72.3, 81.5),
}
TABLE_II = {  # in the order of PAPER_PARTS, then their mean
    ("ihog", "2d"): (84.1, 72.7, 57.0, 56.5, 45.9, 63.3),
    ("ihog", "3d4"): (92.3, 80.5, 59.7, 64.4, 52.6, 69.3),
    ("ihog+hdd", "2d"): (92.8, 84.1, 71.1, 71.6, 63.6, 76.6),
    ("ihog+hdd", "3d4"): (96.4, 87.7, 76.6, 76.8, 69.9, 81.5),
}
BEST, EVERYTHING = "ihog+hdd", appearance_of("ihog+dhog+honv+hdd")
NEGATIVE_EVERY = 6  # scenes


def run(work: Path, scenes: int, test_scenes: int, sweeps: int) -> str:
    results = Cache(work, experiment="pose", scenes=scenes, test_scenes=test_scenes, sweeps=sweeps)
    training_set = cache(partial(results.kept, "training", partial(training_windows, scenes)))
    trials = cache(partial(results.kept, "test", partial(trial_windows, test_scenes)))

    def result(model: str, kind: str, clustering: str) -> np.ndarray:
        def make() -> Arrays:
            return {
                "tally": train_and_test(
                    training_set(), trials(), model, kind, clustering, sweeps, test_scenes
                )
            }

        return results.kept(f"{model}-{kind}-{clustering}", make)["tally"]

    runs = [(model, kind, "2d") for model in TABLE_I for kind in KINDS] + [
        (BEST, kind, "3d") for kind in KINDS
    ]
    tallies = {key: result(*key) for key in tqdm(runs, "models", disable=None)}
    return tabulate(tallies, len(training_set()["places"]), len(training_set()["roots"]))


def training_windows(scenes: int) -> Arrays:
    """Every descriptor of every window, computed once: the people, then windows of no one."""
    people, others, rng = [], [], np.random.default_rng(0)
    for index, example in enumerate(tqdm(training_scenes(scenes), "training scenes", disable=None)):
        for view in (example, mirrored(example)):
            people += pose_windows(Pyramid(view.frame, EVERYTHING), view)
        if index % NEGATIVE_EVERY == 0:
            others += random_negatives(example, EVERYTHING, heads(example), rng)
    places, roots = (
        np.array([window.places for window in people]),
        np.array([window.roots for window in others]),
    )
    return packed([window.grid for window in people] + [window.grid for window in others]) | {
        "places": places,
        "roots": roots,
    }


def trial_windows(scenes: int) -> Arrays:
    """A window for each person who is not difficult, with their joints and their box in its cells."""
    grids, rows = [], []
    for index, example in enumerate(tqdm(trial_scenes(scenes), "test scenes", disable=None)):
        pyramid, labels = Pyramid(example.frame, EVERYTHING), example.labels[~example.labels.difficult]
        for xy, box in zip(labels.xy, labels.box, strict=True):
            if grid := window_at(pyramid, xy[0]):
                low, high = cells_of(pyramid, grid, np.array([box[:2], box[:2] + box[2:]]))
                grids.append(grid)
                rows.append((index, cells_of(pyramid, grid, xy), np.r_[low, high - low]))
    return packed(grids) | dict(
        zip(("scene", "xy", "box"), map(np.array, zip(*rows, strict=True)), strict=False)
    )


def packed(grids: list[Grid]) -> dict[str, np.ndarray]:
    rows = [(grid.features, grid.depth, astuple(grid.camera), grid.distance) for grid in grids]
    return dict(
        zip(("features", "depth", "camera", "distance"), map(np.array, zip(*rows, strict=True)), strict=False)
    )


def unpacked(arrays: Arrays, model: str) -> list[Grid]:
    rows = zip(arrays["features"], arrays["depth"], arrays["camera"], arrays["distance"], strict=True)
    grids = (Grid(features, depth, Camera(*camera), distance) for features, depth, camera, distance in rows)
    return [narrowed(grid, EVERYTHING, appearance_of(model)) for grid in grids]


def train_and_test(
    training_set: Arrays, trials: Arrays, model: str, kind: str, clustering: str, sweeps: int, scenes: int
) -> np.ndarray:
    """For each test scene (scenes, 2, 5): how many of each of `PAPER_PARTS` are right, and are labelled."""
    grids, rng = unpacked(training_set, model), np.random.default_rng(0)
    people = [
        Positive(grid, places, np.full(len(places), -1))
        for grid, places in zip(grids, training_set["places"], strict=False)
    ]
    others = [
        Negative(grid, roots) for grid, roots in zip(grids[len(people) :], training_set["roots"], strict=True)
    ]
    people = assign_types(people, clustering, rng)
    svm = StructuredSvm(first_pose_model(people, appearance_of(model), kind), grids)
    for _ in range(sweeps):
        sweep(svm, [*people, *others], rng)

    templates, tally = svm.templates(), np.zeros((scenes, 2, len(PAPER_PARTS)))
    no_depth = np.full((1, J, 3), np.nan)
    for grid, scene, xy, box in zip(
        unpacked(trials, model), trials["scene"], trials["xy"], trials["box"], strict=True
    ):
        in_box = ((box[:2] <= grid.cells) & (grid.cells <= box[:2] + box[2:])).all(axis=2)
        found = np.full((1, J, 2), np.nan)
        if match := templates.best(grid, templates.scores(grid, in_box & grid.roots)):
            found[0, JOINT_OF_PART] = match.cells
        person = Labels(np.ones(1), box[None], xy[None], no_depth, np.ones((1, J)), np.zeros(1))
        tally[scene] += part_hits(person, Detections.in_image(np.ones(1), box[None], found))
    return tally


def tabulate(tallies: dict[tuple[str, str, str], np.ndarray], people: int, others: int) -> str:
    scenes = len(tallies[BEST, "2d", "2d"])
    draws = np.vstack([np.ones(scenes), resamples(scenes)])

    def pck(model: str, kind: str, clustering: str = "2d") -> np.ndarray:
        """Per cent for each part and their mean: on all scenes, then on each resampling (1 + R, 6)."""
        hits, counts = np.tensordot(draws, tallies[model, kind, clustering], 1).transpose(1, 0, 2)
        parts = 100 * hits / np.maximum(counts, 1)
        return np.c_[parts, parts.mean(axis=1)]

    def cell(figures: np.ndarray, sign: str = "") -> str:
        return interval(figures[0], figures[1:], sign)

    first = [
        [
            title(model),
            *(
                f"{cell(pck(model, kind)[:, -1])} ({paper})"
                for kind, paper in zip(KINDS, papers, strict=True)
            ),
            f"{cell((pck(model, '3d4') - pck(model, '2d'))[:, -1], '+')} ({papers[-1] - papers[0]:+.1f})",
        ]
        for model, papers in TABLE_I.items()
    ]
    second = [
        [part, *(f"{cell(pck(*key)[:, column])} ({paper[column]})" for key, paper in TABLE_II.items())]
        for column, part in enumerate([*PAPER_PARTS, "mean"])
    ]
    by = {
        clustering: np.array([pck(BEST, kind, clustering)[:, -1] for kind in KINDS])
        for clustering in ("2d", "3d")
    }
    third = [
        ["in 2D", *map(cell, by["2d"])],
        ["in 3D", *map(cell, by["3d"])],
        ["3D less 2D", *(cell(row, "+") for row in by["3d"] - by["2d"])],
    ]
    tested = tallies[BEST, "2d", "2d"][:, 1, 0].sum()
    return "\n\n".join(
        [
            markdown(["Table I", *map(title, KINDS), "ψ3D 4 less ψ2D"], first),
            markdown(["Table II", *(f"{title(model)}, {title(kind)}" for model, kind in TABLE_II)], second),
            markdown([f"Clustering, {title(BEST)}", *map(title, KINDS)], third),
            f"Trained on {people // 2:,} people, their mirror images and {others:,} windows of no one. "
            f"Tested on {tested:,.0f} people in {scenes:,} scenes. Intervals are 95%, from resampling the "
            "test scenes. The paper's figures are in brackets.",
        ]
    )


if __name__ == "__main__":
    command(
        __doc__,
        run,
        scenes=(400, "to train on"),
        test_scenes=(300, "to test on"),
        sweeps=(2, "passes over the training windows"),
    )
