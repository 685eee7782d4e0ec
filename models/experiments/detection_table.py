"""Table III of the first paper: average precision of a deformable part model and of pictorial structures.

python -m clavicle.models.experiments.detection_table WORK

It also draws the precision-recall curves, as WORK/curves.png.
"""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from clavicle.core.camera import Camera
from clavicle.core.people import BOX_MARGIN
from clavicle.core.templates.boxes import THRESHOLD, BoxDetector
from clavicle.core.templates.detector import RADII
from clavicle.core.templates.grid import Grid, Pyramid
from clavicle.core.templates.model import Templates
from clavicle.core.templates.search import search
from clavicle.models.evaluation import Detections, average_precision, box_outcomes, precision_recall
from clavicle.models.evaluation.plots import plot_curves
from clavicle.models.experiments.cache import Arrays, Cache, command, interval, markdown, resamples
from clavicle.models.experiments.scenes import (
    NAMES,
    appearance_of,
    narrowed,
    title,
    training_scenes,
    trial_scenes,
)
from clavicle.models.training.templates import learn_templates
from clavicle.models.training.templates.dpm import train_dpm
from clavicle.models.training.templates.lazy import Lazy

TABLE_III = {  # the paper's: normal people, then normal and difficult
    "ihog": {"dpm": (75.5, 70.0), "2d": (68.8, 64.0), "3d4": (77.3, 72.0)},
    "ihog+hdd": {"dpm": (80.3, 75.1), "2d": (86.8, 79.1), "3d4": (89.7, 80.8)},
}
METHODS = {"dpm": "DPM", "2d": NAMES["2d"], "3d4": NAMES["3d4"]}
RUNS = [(model, method) for model in TABLE_III for method in METHODS]
BOTH = appearance_of("ihog+hdd")
ROUNDS, MINED_FRAMES = 2, 80
MOST_FOUND = 8  # in a scene, which holds at most seven people


def run(work: Path, scenes: int, test_scenes: int) -> str:
    stored = Cache(work, experiment="detection", scenes=scenes, test_scenes=test_scenes)
    examples = Lazy(cache(training_scenes(scenes).__getitem__), range(scenes))

    def train(model: str, method: str) -> Arrays:
        appearance = appearance_of(model)
        if method == "dpm":
            return train_dpm(examples, appearance, rounds=ROUNDS, mined_frames=MINED_FRAMES)
        return learn_templates(examples, appearance, method, "2d", 0, ROUNDS, MINED_FRAMES).arrays()

    models = {
        key: stored.kept("-".join(key), partial(train, *key)) for key in tqdm(RUNS, "models", disable=None)
    }
    indices = tqdm(range(test_scenes), "test scenes", disable=None)
    results = [stored.kept(f"scene-{index}", partial(trial, models, index)) for index in indices]
    outcomes: dict[tuple[str, str, str], list] = {
        (model, method, people): [
            (*scene[f"{model}-{method}-{people}"], int(scene[people])) for scene in results
        ]
        for model, method in RUNS
        for people in ("N", "N+D")
    }
    curves = {
        f"{METHODS[method]}, {title(model)}": precision_recall(outcomes[model, method, "N"])
        for model, method in RUNS
    }
    plot_curves(curves, work / "curves.png")

    def cell(frames: list) -> str:
        def ap(draw: np.ndarray) -> float:
            return average_precision(
                *precision_recall(frames[i] for i in np.arange(len(frames)).repeat(draw))
            )

        return interval(
            ap(np.ones(len(frames), int)), np.array([ap(draw) for draw in resamples(len(frames))])
        )

    rows = [
        [title(model), people]
        + [f"{cell(outcomes[model, method, people])} ({papers[method][column]})" for method in METHODS]
        for model, papers in TABLE_III.items()
        for column, people in enumerate(("N", "N+D"))
    ]
    normal, everyone = (sum(int(scene[people]) for scene in results) for people in ("N", "N+D"))
    return (
        f"{markdown(['Table III', 'People', *METHODS.values()], rows)}\n\n"
        f"Trained on {scenes:,} scenes. Tested on {normal:,} normal (N) and {everyone - normal:,} difficult "
        f"(D) people in {test_scenes:,} scenes. "
        "Intervals are 95%, from resampling the test scenes. The paper's figures are in brackets."
    )


def trial(models: Mapping[tuple[str, str], Arrays], index: int) -> Arrays:
    """Describe one scene once, and give each model's `box_outcomes` in it as scores over hits (2, D)."""
    example = trial_scenes(index + 1)[index]
    arrays: dict[str, np.ndarray] = {}
    grids, camera = list(Pyramid(example.frame, BOTH).grids()), example.frame.camera
    for (model, method), weights in models.items():
        templates = Templates.from_arrays(weights)
        own = (narrowed(grid, BOTH, templates.appearance) for grid in grids)
        evidence = ((grid, templates.scores(grid)) for grid in own)
        found = (
            BoxDetector(weights).boxes(evidence, camera, MOST_FOUND)
            if method == "dpm"
            else tight_boxes(templates, evidence, camera)
        )
        for people in ("N", "N+D"):
            scores, right, count = box_outcomes(example.labels, Detections.in_image(*found), people == "N+D")
            arrays |= {f"{model}-{method}-{people}": np.array([scores, right]), people: np.array(count)}
    return arrays


def tight_boxes(
    templates: Templates, evidence: Iterable[tuple[Grid, np.ndarray]], camera: Camera
) -> tuple[np.ndarray, np.ndarray]:
    """Each pose's own score (N,), and its parts' box (N, 4) with the labels' margin."""
    matches = search(templates, evidence, THRESHOLD, RADII, MOST_FOUND)
    boxes = np.zeros((len(matches), 4))
    for row, found in enumerate(matches):
        xyz = found.grid.points(found.match.cells)
        xy, margin = camera.project(xyz), BOX_MARGIN * camera.fx / xyz[0, 2]
        boxes[row] = *(xy.min(axis=0) - margin), *(np.ptp(xy, axis=0) + 2 * margin)
    return np.array([found.match.score for found in matches]), boxes


if __name__ == "__main__":
    command(__doc__, run, scenes=(250, "to train on"), test_scenes=(100, "to test on"))
