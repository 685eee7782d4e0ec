"""The figures of docs/accuracy.md.

python benchmarks/accuracy.py steps         each step left out in turn, on generated scenes
python benchmarks/accuracy.py sets          the same on the evaluation sets, beside MoveNet (CLAVICLE_DATA)
python benchmarks/accuracy.py cameras       other resolutions, lenses and mountings
python benchmarks/accuracy.py confidence    stated against real confidence; draws docs/images/confidence.png
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize

from clavicle.core.camera import Camera
from clavicle.core.skeleton import LEFT_ELBOW, UPPER_BODY
from clavicle.devices import open_source
from clavicle.models import load_pipeline
from clavicle.models.evaluation.clavicle import match, score_clavicle
from clavicle.models.evaluation.detections import Detections
from clavicle.models.synthesis import Recipe, generate

CORRECTION = {"pca", "lengths", "angles", "coverage"}
ABLATIONS = {
    "Default": set(),
    "No step 2": {"structures"},
    "No steps 3, 4": {"arms"},
    "No correction": CORRECTION,
}
CAMERAS = {
    "640×480, 61°": Recipe(),
    "320×240, 61°": Recipe(Camera(320, 240, 269, 269, 159.5, 119.5)),
    "848×480, 90°": Recipe(Camera(848, 480, 424, 424, 423.5, 239.5)),
    "1280×720, 90°": Recipe(Camera(1280, 720, 640, 640, 639.5, 359.5)),
    "512×512, 110°": Recipe(Camera(512, 512, 180, 180, 255.5, 255.5)),
    "480×640, on its side": Recipe(Camera(480, 640, 538, 538, 239.5, 319.5)),
    "640×480, from the ceiling": Recipe(overhead=1),
}
FIGURES = ("recall", "precision", "pck", "pck_strict", "pck_wrist", "within_10cm")


def table(corner, columns):
    """Print {column: {row: value}} as Markdown."""
    print(f"| {corner} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(f'{column[row]:.4g}' for column in columns.values())} |")


def matched(labels, people):
    """The labels that someone was reported for, and those people."""
    rows, _ = match(labels, Detections.of(people))
    return labels[rows >= 0], people[rows[rows >= 0]]


def flat_errors(labels, people):
    """Errors (N, 14) in the image, as shares of each person's size."""
    return np.linalg.norm(people.xy - labels.xy, axis=2) / labels.box[:, 2:].max(axis=1, keepdims=True)


def summarise(results):
    scores = score_clavicle([(labels, Detections.of(people)) for labels, people in results])
    arms, legs = [], []
    for labels, people in (matched(*result) for result in results):
        metres = np.linalg.norm(people.xyz - labels.xyz, axis=2)
        arms.extend(metres[:, LEFT_ELBOW:UPPER_BODY][labels.visible[:, LEFT_ELBOW:UPPER_BODY]])
        legs.extend(flat_errors(labels, people)[:, UPPER_BODY:][labels.visible[:, UPPER_BODY:]] <= 0.2)
    return {name: round(scores[name], 1) for name in ("people", *FIGURES)} | {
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
    results = run([load(without) for without in ABLATIONS.values()], Recipe(), seeds)
    table("Generated scenes", dict(zip(ABLATIONS, map(summarise, results), strict=True)))


def cameras(load, seeds):
    rows = {name: summarise(run([load()], recipe, seeds)[0]) for name, recipe in CAMERAS.items()}
    names = ("people", "recall", "precision", "pck", "within_10cm")
    table("Camera", {name: {camera: row[name] for camera, row in rows.items()} for name in names})


def sets(load, _):
    data, columns = Path(os.environ["CLAVICLE_DATA"]), {}
    folders = sorted((data / "evaluation/sets").iterdir())

    def score(write_log):
        with TemporaryDirectory() as logs:
            for folder in folders:
                write_log(folder, Path(logs, f"{folder.name}.jsonl"))
            scores = subprocess.check_output([sys.executable, data / "tools/score.py", folder.parent, logs])
        return {f"{group}: {name}": v for group, row in json.loads(scores).items() for name, v in row.items()}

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
    table("Set: figure", columns | {"No step 5": score(logger(tracked=False)), "MoveNet 256": score(movenet)})


def confidence(load, seeds):
    pipeline, rows = load(), []
    for seed in seeds:
        example = generate(seed)
        estimate = pipeline.estimate(example.frame)
        people = pipeline.follow(example.frame, estimate)
        rows_found, _ = match(example.labels, Detections.of(people))
        spread = estimate.poses.spread[rows_found[rows_found >= 0]]
        labels, people = matched(example.labels, people)
        error, metres = flat_errors(labels, people), np.linalg.norm(people.xyz - labels.xyz, axis=2)
        rows.extend(np.dstack([people.confidence, error <= 0.2, metres <= 0.15, spread])[np.isfinite(error)])
    stated, right, near, spread = np.array(rows).T

    def surprise(shape):
        logit = shape[1] * np.log(abs(shape[0]) / spread)
        return np.mean(np.logaddexp(0, logit) - right * logit)

    print("Best EVEN_SPREAD and SHARPNESS on these scenes:", minimize(surprise, [0.2, 3]).x.round(3))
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
    parser.add_argument("table", choices=["steps", "sets", "cameras", "confidence"])
    parser.add_argument("--scenes", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2_000_000, help="tune from 1000000, and report from this")
    parser.add_argument("--model", help="a model folder")
    options = parser.parse_args()
    globals()[options.table](
        lambda without=(): load_pipeline(model=options.model, without=without),
        range(options.seed, options.seed + options.scenes),
    )
