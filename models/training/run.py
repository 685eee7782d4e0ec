"""Trains parts in turn into a model folder, which appears only once all are done."""

import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from clavicle.core.detection.judge import Candidates
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.core.pipeline import Pipeline
from clavicle.core.structures.assembly import Assembler
from clavicle.models.data.example import Example, GeneratedExample
from clavicle.models.loading import load_detector, load_steps
from clavicle.models.manifest import MANIFEST
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.mocap import load_mocap
from clavicle.models.synthesis.scene import UPRIGHT
from clavicle.models.training.arms import train_arms
from clavicle.models.training.confidence import calibrate_confidence
from clavicle.models.training.empty_room import train_empty_room
from clavicle.models.training.forest import train_forest
from clavicle.models.training.plan import Plan
from clavicle.models.training.samples import Sample, labelled_samples
from clavicle.models.training.structure import train_structure
from clavicle.models.training.templates import train_templates
from clavicle.models.training.templates.lazy import Lazy

NETWORKS = ("trunk", "crop", "judge")
SCENES = {
    "forest": 8000,
    "structure": 1500,
    "arms": 5000,
    "templates": 7000,
    "confidence": 500,
    "empty": 6000,
}
# Each part has scenes of its own, since it learns from the mistakes of those before it. In millions.
SEED_OFFSETS = {
    "forest": 0,
    "arms": 1,
    "structure": 2,
    "templates": 3,
    "confidence": 4,
    "empty": 5,
    "judge": 20,
    "trunk": 30,
    "crop": 40,
}
OPTIONS = dict.fromkeys(NETWORKS, ("overhead", "minutes", "learning_rate", "device")) | {
    "templates": ("descriptors", "pairwise", "clustering")
}
CALIBRATED = {"arms": "default", "templates": "paper"}  # the method whose confidence each part bears on
PROGRESS = {".done", ".checkpoint"}  # files that are worth keeping
WORLD = Recipe(theatre=0.3, ward=0.16, hall=0.1, still_life=0.1, rolled=0.14, children=0.1, sensor="any")


@dataclass(frozen=True)
class Data:
    """What the user gives to learn from: labelled frames, frames of any empty rooms, and of their own."""

    labelled: Sequence[Example] = ()
    backgrounds: Sequence[Frame] = ()
    empty_room: Sequence[Frame] = ()


def work_folder(out: Path) -> Path:
    return out.resolve().with_name(f"{out.resolve().name}.unfinished")


def train(parts: Sequence[str], plan: Plan, data: Data, out: Path, overwrite: bool = False) -> None:
    """Write a whole model folder: `plan.model`, with these parts trained, and those that depend on them.

    The work is kept in a folder beside `out`, so the same call goes on from where it was interrupted.
    """
    start = ModelFolder(plan.model)
    parts = start.manifest.with_dependents(parts)
    if "empty" in parts and not data.empty_room:
        raise ClavicleError(
            f"{start.path} is adapted to a room, which it must learn again. Add --empty RECORDING."
        )
    if set(NETWORKS) & set(parts):
        _check_pytorch(plan.device)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        if not (out / MANIFEST).exists():
            raise ClavicleError(f"{out} already exists and is not a model folder. Choose another name.")
        if not overwrite:
            raise ClavicleError(f"{out} already holds a model. Choose another name, or add --overwrite.")
    mocap = load_mocap(*plan.mocap) if plan.mocap else None
    recipe = replace(WORLD, overhead=plan.overhead, mocap=mocap, backgrounds=data.backgrounds)

    work = work_folder(out)
    _begin(
        work,
        json.dumps(
            [parts, asdict(plan), start.hash(), len(data.labelled), len(data.empty_room)], default=str
        ),
        start,
    )
    trainer = _Trainer(ModelFolder(work), plan, recipe, data)
    for part in parts:
        if not (work / f"{part}.done").exists():
            trainer.train(part)
            (work / f"{part}.done").touch()
    trainer.folder.copy_to(out)
    shutil.rmtree(work)


def _begin(work: Path, job: str, start: ModelFolder) -> None:
    """Fill the working folder, unless this job has got somewhere in it."""
    note = work / "job"
    if not note.exists():
        work.mkdir(parents=True, exist_ok=True)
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
class _Trainer:
    folder: ModelFolder
    plan: Plan
    recipe: Recipe
    data: Data

    def train(self, part: str) -> None:
        folder, plan, record = self.folder, self.plan, self._record(part)
        if part in NETWORKS:
            from clavicle.models.training.network.parts import train_network

            train_network(part, folder, plan, self.recipe, self._labelled_samples, self._seeds(part), record)
            return
        if part == "forest":
            arrays = train_forest(self._scenes(part), plan.seed)
        elif part == "structure":
            arrays = train_structure(self._scenes(part), load_detector(folder))
        elif part == "empty":
            arrays = self._empty_room()
        elif part == "arms":
            find_people = Pipeline(load_steps(folder, without={"arms"})).find_people
            arrays = train_arms(self._scenes(part), folder.arrays("forest"), find_people, plan.seed)
        else:
            recipe = replace(self._templates_recipe, color=plan.needs_color)
            examples = self.data.labelled or Lazy(partial(generate, recipe=recipe), self._seeds(part))
            arrays = train_templates(examples, plan.descriptors, plan.pairwise, plan.clustering, plan.seed)
        folder.write(part, arrays, record)
        if method := CALIBRATED.get(part):
            scenes = self._scenes("confidence", recipe if part == "templates" else self.recipe)
            fitted = calibrate_confidence(load_steps(folder, method), scenes)
            folder.describe(confidence=folder.manifest.confidence | {method: fitted})

    def _empty_room(self) -> dict[str, np.ndarray]:
        """The generated people stand before this room and others, seen through its lens."""
        room, detect, assembler = (
            self.data.empty_room,
            load_detector(self.folder),
            Assembler(self.folder.arrays("structure")),
        )
        recipe = replace(
            self.recipe, camera=room[0].camera, still_life=0, backgrounds=[*room, *self.data.backgrounds]
        )

        def propose(frame: Frame) -> Candidates:
            return assembler.scored(detect(frame).candidates)

        return train_empty_room(
            room, self._scenes("empty", recipe), propose, len(self._seeds("empty")), self.plan.seed
        )

    def _record(self, part: str) -> dict[str, Any]:
        """How a part is made. It names no path."""
        record: dict[str, Any] = {"seed": self.plan.seed, "mocap": bool(self.plan.mocap)}
        record |= {name.removeprefix("learning_"): getattr(self.plan, name) for name in OPTIONS.get(part, ())}
        if self.data.backgrounds:
            record["backgrounds"] = len(self.data.backgrounds)
        if self.data.labelled and part in OPTIONS:
            record["labelled_frames"] = len(self.data.labelled)
        if self._seeds(part).stop < sys.maxsize and not (part == "templates" and self.data.labelled):
            record["scenes"] = len(self._seeds(part))
        return record

    def _seeds(self, part: str) -> range:
        """By default, a network takes fresh scenes for as long as it trains. The trunk always does."""
        first, count = self.plan.seed + 1_000_000 * SEED_OFFSETS[part], self.plan.scenes or SCENES.get(part)
        count = min(count, SCENES[part]) if count and part == "confidence" else count
        return range(first, first + count if count and part != "trunk" else sys.maxsize)

    def _scenes(self, part: str, recipe: Recipe | None = None) -> Iterator[GeneratedExample]:
        seeds = tqdm(self._seeds(part), part, unit=" scenes", disable=None)
        return (generate(seed, recipe or self.recipe) for seed in seeds)

    @property
    def _templates_recipe(self) -> Recipe:
        """Templates are upright, and of one size."""
        return replace(self.recipe, ward=0, rolled=0, children=0, posture=UPRIGHT)

    @cached_property
    def _labelled_samples(self) -> list[Sample]:
        return labelled_samples(self.data.labelled)
