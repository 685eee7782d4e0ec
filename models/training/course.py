"""Trains parts in turn into a model folder, which appears only once all are done."""

import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from clavicle.core.errors import ClavicleError
from clavicle.models.data.example import Example, GeneratedExample
from clavicle.models.loading import load_detector, load_network
from clavicle.models.store import MANIFEST, ModelFolder
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.mocap import load_mocap
from clavicle.models.training.arms import train_arms
from clavicle.models.training.forest import train_forest
from clavicle.models.training.plan import Plan
from clavicle.models.training.structure import train_structure
from clavicle.models.training.templates import train_templates
from clavicle.models.training.templates.lazy import Lazy

NETWORK = ("trunk", "judge")
THEATRE = 0.35  # the share of the network's scenes that have a team round a table
SCENES = {"judge": 20_000, "forest": 8000, "structure": 1500, "arms": 5000, "templates": 7000}
CALIBRATION_SCENES = 60  # that set the ranges of the trunk's 8-bit tensors
# Each part has scenes of its own, since it learns from the mistakes of those before it. In millions.
SEED_OFFSETS = {"forest": 0, "arms": 1, "structure": 2, "templates": 3, "judge": 20, "trunk": 30}
OPTIONS = dict.fromkeys(NETWORK, ("overhead", "minutes", "rate", "device")) | {
    "templates": ("descriptors", "pairwise", "clustering")
}
PROGRESS = {".done", ".checkpoint", ".lessons"}  # files that are worth keeping


def train(
    parts: Sequence[str], plan: Plan, own: Sequence[Example] | None, out: Path, overwrite: bool = False
) -> None:
    """Write a whole model folder: `plan.model`, with these parts trained.

    The work is kept in a folder beside `out`, so the same call goes on from where it was interrupted.
    """
    if set(NETWORK) & set(parts):
        _check_pytorch(plan.device)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        if not (out / MANIFEST).exists():
            raise ClavicleError(f"{out} already exists and is not a model folder. Choose another name.")
        if not overwrite:
            raise ClavicleError(f"{out} already holds a model. Choose another name, or add --overwrite.")
    start = ModelFolder(plan.model)
    recipe = Recipe(mocap=load_mocap(plan.mocap) if plan.mocap else None)

    work = out.resolve().with_name(f"{out.resolve().name}.unfinished")
    job = json.dumps([parts, asdict(plan), start.hash(), len(own or ())], default=str)
    _begin(work, job, start)
    course = _Course(ModelFolder(work), plan, recipe, own)
    for part in parts:
        if not (work / f"{part}.done").exists():
            course.teach(part)
            (work / f"{part}.done").touch()
    course.folder.copy_to(out)
    shutil.rmtree(work)


def _begin(work: Path, job: str, start: ModelFolder) -> None:
    """Fill the working folder, unless this job has got somewhere in it."""
    note = work / "job"
    if not note.exists():
        work.mkdir(parents=True)
    elif any(file.suffix in PROGRESS for file in work.iterdir()):
        if note.read_text(encoding="utf-8") == job:
            return
        raise ClavicleError(f"{work} holds an unfinished run with other options. Repeat those, or delete it.")
    note.write_text(job, encoding="utf-8")
    start.copy_to(work)


def _check_pytorch(device: str) -> None:
    if not (find_spec("torch") and find_spec("onnx")):
        raise ClavicleError(
            'Training the network needs PyTorch and ONNX. Install them: pip install ".[train]"'
        )
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise ClavicleError("PyTorch finds no CUDA GPU. Install its CUDA build, or use --device cpu.")


@dataclass(frozen=True)
class _Course:
    folder: ModelFolder
    plan: Plan
    recipe: Recipe
    own: Sequence[Example] | None

    def teach(self, part: str) -> None:
        folder, plan = self.folder, self.plan
        record: dict[str, Any] = {"seed": plan.seed, "mocap": plan.mocap is not None}
        record |= {name: getattr(plan, name) for name in OPTIONS.get(part, ())}
        if self.own is not None and part in OPTIONS:
            record["labelled_frames"] = len(self.own)
        if part in SCENES and not (part == "templates" and self.own):
            record["scenes"] = len(self._seeds(part))

        if part in NETWORK:
            arrays = self._network(part, record)
        elif part == "forest":
            arrays = train_forest(self._scenes(part), plan.seed)
        elif part == "structure":
            arrays = train_structure(self._scenes(part), load_network(folder))
        elif part == "arms":
            arrays = train_arms(self._scenes(part), folder.arrays("forest"), load_detector(folder), plan.seed)
        else:
            arrays = self._templates()
        folder.write(part, arrays, record)

    def _seeds(self, part: str) -> range:
        first = self.plan.seed + 1_000_000 * SEED_OFFSETS[part]
        if part not in SCENES:  # it takes fresh scenes for as long as it trains
            return range(first, sys.maxsize)
        return range(first, first + (self.plan.scenes or SCENES[part]))

    def _scenes(self, part: str) -> Iterator[GeneratedExample]:
        seeds = tqdm(self._seeds(part), part, unit=" scenes", disable=None)
        return (generate(seed, self.recipe) for seed in seeds)

    def _network(self, part: str, record: dict[str, Any]) -> dict[str, np.ndarray]:
        """Also writes the part's graph, and adds the samples seen and the earlier runs to the record."""
        from clavicle.models.training.network.export import export_judge, export_trunk
        from clavicle.models.training.network.judge import Judge
        from clavicle.models.training.network.loop import Schedule
        from clavicle.models.training.network.samples import labelled_samples
        from clavicle.models.training.network.train_judge import train_judge
        from clavicle.models.training.network.train_trunk import train_trunk
        from clavicle.models.training.network.trunk import Trunk
        from clavicle.models.training.network.weights import to_arrays, with_weights

        folder, plan, seeds = self.folder, self.plan, self._seeds(part)
        own = labelled_samples(self.own, np.random.default_rng(plan.seed)) if self.own else None
        module = with_weights(Trunk() if part == "trunk" else Judge(), folder.arrays(part))
        recipe = replace(self.recipe, theatre=THEATRE, overhead=plan.overhead)
        job = Schedule(plan.minutes, plan.rate), recipe, own, seeds, folder.path
        if isinstance(module, Trunk):
            record["samples"] = train_trunk(module, *job, plan.device)
            graph = export_trunk(module, (generate(seed).frame for seed in seeds[:CALIBRATION_SCENES]))
        else:
            record["samples"] = train_judge(module, folder.read("trunk.onnx"), *job, plan.device)
            graph = export_judge(module)
        folder.write_bytes(f"{part}.onnx", graph)
        record["started_from"] = json.loads(folder.read(f"{part}.json"))
        return to_arrays(module)

    def _templates(self) -> dict[str, np.ndarray]:
        plan, recipe = self.plan, replace(self.recipe, color=self.plan.needs_color)
        examples = self.own or Lazy(partial(generate, recipe=recipe), self._seeds("templates"))
        return train_templates(examples, plan.descriptors, plan.pairwise, plan.clustering, plan.seed)
