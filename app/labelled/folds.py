"""Leave-one-day-out cross-validation."""

import hashlib
import json
import statistics
from dataclasses import asdict
from pathlib import Path

from clavicle.app.labelled.predictions import Paired
from clavicle.app.labelled.scores import score
from clavicle.app.progress import counted, say
from clavicle.app.training import run_training
from clavicle.core.errors import ClavicleError
from clavicle.models import load_pipeline
from clavicle.models.data.dataset import Dataset
from clavicle.models.evaluation.detections import Detections, Figures
from clavicle.models.manifest import MANIFEST
from clavicle.models.store import ModelFolder
from clavicle.models.training.plan import Plan

TRAINED_PARTS = {"default": ["trunk"], "paper": ["templates"]}
RECORD = "folds.json"


def cross_validate(dataset: Dataset, method: str, plan: Plan, protocol: str, out: Path) -> dict[str, Figures]:
    """Each day's figures, by a model trained on the other days. The models are kept in `out`, and reused."""
    days = dataset.days
    if len(days) < 2:
        raise ClavicleError(
            f"Every frame is from the day {days[0]}, so none can be left out. "
            'Give a labelled folder for each day, or give the images a "day".'
        )
    _claim(out, dataset, method, plan)
    figures = {}
    for number, day in enumerate(days, 1):
        others, left_out = dataset.leave_out(day)
        model = out / f"fold-{number}"
        if not (model / MANIFEST).exists():
            say(f"Fold {number} of {len(days)}: training on {counted(len(others), 'frame')}, not day {day}.")
            run_training(TRAINED_PARTS[method], plan, others, model)
        pipeline = load_pipeline(method, model)
        pairs = [(example.labels, Detections.of(pipeline(example.frame))) for example in left_out]
        figures[day] = score(protocol, [Paired(day, pairs)])
    return figures


def summary(days: dict[str, Figures]) -> dict[str, Figures]:
    """The "mean" and the standard deviation, "sd", of each figure, over the days that have it."""
    columns: dict[str, list[float]] = {}
    for figures in days.values():
        for name, value in figures.items():
            columns.setdefault(name, []).append(value)
    return {
        "mean": {name: statistics.fmean(values) for name, values in columns.items()},
        "sd": {name: statistics.stdev(values) for name, values in columns.items() if len(values) > 1},
    }


def _claim(out: Path, dataset: Dataset, method: str, plan: Plan) -> None:
    """Note what the folds are made from, so that those of another run are never taken for this one's."""
    labels = hashlib.sha256()
    for item in dataset.items:
        labels.update(item.day.encode() + item.labels.box.tobytes() + item.labels.xy.tobytes())
    made_from = {"method": method, "start": ModelFolder(plan.model).hash(), "labels": labels.hexdigest()}
    record = json.dumps({"days": dataset.days} | made_from | asdict(plan), indent=1, default=str)
    if (out / RECORD).exists() and (out / RECORD).read_text(encoding="utf-8") == record:
        return
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ClavicleError(
            f"{out} holds something else, or a run with other options. Choose another folder."
        )
    out.mkdir(parents=True, exist_ok=True)
    (out / RECORD).write_text(record, encoding="utf-8")
