"""The figures of docs/accuracy.md.

python benchmarks/accuracy.py steps         each step left out in turn, on generated scenes
python benchmarks/accuracy.py sets          the same on the evaluation sets, beside MoveNet (CLAVICLE_DATA)
python benchmarks/accuracy.py people        by posture, distance and size
python benchmarks/accuracy.py cameras       other resolutions, lenses and mountings
python benchmarks/accuracy.py confidence    stated against real confidence; draws docs/images/confidence.png

Generated scenes use only bodies that no model learned from, and no motion capture.
"""

import argparse
import json
import math
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure

from clavicle.core.camera import Camera
from clavicle.core.skeleton import ARM_JOINTS, LEG_JOINTS, NECK
from clavicle.devices import open_source
from clavicle.models import load_pipeline
from clavicle.models.evaluation.clavicle import PCK_TOLERANCE, match, relative_errors, score_clavicle
from clavicle.models.evaluation.detections import Detections
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.bodies import HELD_OUT
from clavicle.models.synthesis.scene import UPRIGHT

unseen = partial(Recipe, bodies=HELD_OUT)
upright = partial(unseen, theatre=0, overhead=0, still_life=0, children=0, posture=UPRIGHT)
CORRECTION = {"pca", "lengths", "angles", "coverage"}
ABLATIONS = {
    "Default": set(),
    "No step 2": {"structures"},
    "No steps 3, 4": {"arms"},
    "No RANSAC": {"ransac"},
    "No correction": CORRECTION,
}
CAMERAS = {
    "640×480, 61°": unseen(),
    "320×240, 61°": unseen(Camera(320, 240, 269, 269, 159.5, 119.5)),
    "848×480, 90°": unseen(Camera(848, 480, 424, 424, 423.5, 239.5)),
    "1280×720, 90°": unseen(Camera(1280, 720, 640, 640, 639.5, 359.5)),
    "512×512, 110°": unseen(Camera(512, 512, 180, 180, 255.5, 255.5)),
    "480×640, on its side": unseen(Camera(480, 640, 538, 538, 239.5, 319.5)),
    "640×480, from the ceiling": unseen(overhead=1),
}
PEOPLE = {
    "Standing": upright(posture="standing"),
    "Sitting": upright(posture="sitting"),
    "Crouching, kneeling or crawling": upright(posture="crouching"),
    "Alone on the floor": upright(posture="fallen", people=1),
    "Several on the floor": upright(posture="fallen"),
    "In a ward, with someone in bed": upright(ward=1),
    "Round an operating table": unseen(theatre=1, overhead=0, still_life=0),
    "Children of 0.9 to 1.3 m": upright(children=1, child_height=(0.9, 1.3)),
    "Camera rolled by 25° to 45°": upright(rolled=1, roll=(math.radians(25), math.radians(45))),
}
SCORERS = {"sets": "score.py", "hard": "score_hard.py"}
DISTANCES = (0, 1.5, 3, 4.5, 6, 7.5, 9)  # metres
FIGURES = ("recall", "precision", "pck", "pck_strict", "pck_wrist", "within_10cm")


def table(corner, columns):
    """Print {column: {row: value}} as Markdown."""
    print(f"| {corner} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(f'{column.get(row, math.nan):.4g}' for column in columns.values())} |")


def matched(labels, people):
    """The labels that someone was reported for, and those people."""
    rows, _ = match(labels, Detections.of(people))
    return labels[rows >= 0], people[rows[rows >= 0]]


def summarise(results):
    scores = score_clavicle([(labels, Detections.of(people)) for labels, people in results])
    arms, legs = [], []
    for labels, people in (matched(*result) for result in results):
        metres = np.linalg.norm(people.xyz - labels.xyz, axis=2)
        arms.extend(metres[:, ARM_JOINTS][labels.visible[:, ARM_JOINTS]])
        legs.extend(
            relative_errors(labels, people.xy)[:, LEG_JOINTS][labels.visible[:, LEG_JOINTS]] <= PCK_TOLERANCE
        )
    difficult = [
        match(replace(labels, difficult=0 * labels.difficult), Detections.of(people))[0][labels.difficult]
        >= 0
        for labels, people in results
    ]
    return {name: round(scores[name], 1) for name in ("people", *FIGURES)} | {
        "difficult people": sum(map(len, difficult)),
        "their recall": round(100 * np.concatenate(difficult).mean(), 1),
        "visible knees and ankles, pck": round(100 * np.mean(legs), 1),
        "visible elbows and wrists, median cm": round(100 * np.median(arms), 2),
    }


def run(pipelines, recipe, seeds):
    """For each pipeline, the labels and the people of each scene."""
    results = [[] for _ in pipelines]
    for seed in seeds:
        example = generate(seed, recipe)
        for pipeline, found in zip(pipelines, results, strict=True):
            found.append((example.labels, pipeline(example.frame)))
    return results


def steps(load, seeds):
    results = run([load(without) for without in ABLATIONS.values()], unseen(), seeds)
    table("Generated scenes", dict(zip(ABLATIONS, map(summarise, results), strict=True)))


def by_row(
    corner,
    rows,
    names=("people", "recall", "precision", "pck", "within_10cm", "difficult people", "their recall"),
):
    table(corner, {name: {key: row[name] for key, row in rows.items()} for name in names})


def cameras(load, seeds):
    by_row("Camera", {name: summarise(run([load()], recipe, seeds)[0]) for name, recipe in CAMERAS.items()})


def people(load, seeds):
    by_row("People", {name: summarise(run([load()], recipe, seeds)[0]) for name, recipe in PEOPLE.items()})
    results = [each for kind in (0, 1) for each in run([load()], upright(hall=kind, sensor="any"), seeds)[0]]
    rows = {}
    for near, far in pairwise(DISTANCES):
        within = [
            (labels[np.digitize(labels.xyz[:, NECK, 2], (near, far)) == 1], found)
            for labels, found in results
        ]
        rows[f"{near:g} to {far:g} m"] = summarise(within)
    by_row("Distance", rows, ("people", "recall", "pck", "within_10cm", "difficult people", "their recall"))


def sets(load, _):
    data, columns = Path(os.environ["CLAVICLE_DATA"]), {}

    def score(write_log, kinds=SCORERS):
        figures = {}
        for kind in kinds:
            with TemporaryDirectory() as logs:
                for camera in sorted(data.glob(f"evaluation/{kind}/*/camera.json")):
                    write_log(camera.parent, Path(logs, f"{camera.parent.name}.jsonl"))
                command = [sys.executable, data / "tools" / SCORERS[kind], data / "evaluation" / kind, logs]
                figures |= json.loads(subprocess.check_output(command))
        return {f"{group}: {name}": value for group, row in figures.items() for name, value in row.items()}

    def logger(without=(), tracked=True):
        def write_log(folder, log):
            pipeline = load(without)
            with open_source(folder, color=False) as source, log.open("w") as file:
                for frame in source:
                    found = pipeline(frame if tracked else replace(frame, sequence=False))
                    ids = range(1, len(found) + 1) if not tracked else found.ids.tolist()
                    columns = ids, found.score.tolist(), found.xy.tolist(), found.xyz.tolist()
                    people = [
                        dict(zip(("id", "score", "xy", "xyz"), row, strict=True))
                        for row in zip(*columns, strict=True)
                    ]
                    print(json.dumps({"frame": frame.index, "people": people}), file=file)

        return write_log

    def movenet(folder, log):
        subprocess.check_output([sys.executable, data / "peers/run_peer.py", "movenet", folder, log])

    for name, without in ABLATIONS.items():
        columns[name] = score(logger(without))
    columns["No step 5"] = score(logger(tracked=False))
    table("Set: figure", columns | {"MoveNet 256": score(movenet, ["sets"])})  # the hard sets need ids


def confidence(load, seeds):
    rows, recipes = [], list(PEOPLE.values())
    for number, recipe in enumerate(recipes):
        for result in run([load()], recipe, seeds[number :: len(recipes)])[0]:
            labels, people = matched(*result)
            error, metres = (
                relative_errors(labels, people.xy),
                np.linalg.norm(people.xyz - labels.xyz, axis=2),
            )
            columns = people.confidence, error <= PCK_TOLERANCE, metres <= 0.15, np.full_like(error, number)
            rows.extend(np.dstack(columns)[np.isfinite(error)])
    stated, right, near, kind = np.array(rows).T
    table(
        "People",
        {
            name: {key: (100 * values[kind == number].mean()).round(1) for number, key in enumerate(PEOPLE)}
            for name, values in (("Stated", stated), ("Right by PCK", right))
        },
    )
    edges = np.array([0, 0.3, 0.5, 0.65, 0.75, 0.85, 0.95, 0.99, 1.01])
    bins = {
        f"{low:g} to {min(high, 1):g}": (low <= stated) & (stated < high) for low, high in pairwise(edges)
    }
    series = {"Stated": stated, "Right by PCK": right, "Within 15 cm in 3D": near}
    means = {
        name: {b: 100 * values[rows].mean().round(3) for b, rows in bins.items()}
        for name, values in series.items()
    }
    table("Confidence", {"Joints": {b: rows.sum() for b, rows in bins.items()}} | means)

    figure = Figure(figsize=(4.5, 4.2), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "Stated confidence, %", "ylabel": "Joints, %"})
    axes.plot([0, 100], [0, 100], color="0.7", linestyle="--")
    for name in list(series)[1:]:
        axes.plot(means["Stated"].values(), means[name].values(), marker="o", label=name)
    axes.legend()
    figure.savefig(Path(__file__).parents[1] / "docs/images/confidence.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=["steps", "sets", "people", "cameras", "confidence"])
    parser.add_argument("--scenes", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2_000_000, help="tune from 1000000, and report from this")
    parser.add_argument("--model", help="a model folder")
    options = parser.parse_args()
    globals()[options.table](
        lambda without=(): load_pipeline(model=options.model, without=without),
        range(options.seed, options.seed + options.scenes),
    )
