"""Trains one network of a model folder, behind those before it."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import torch

from clavicle.core.camera import Camera
from clavicle.models.loading import load_proposer
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.training.network import export
from clavicle.models.training.network.batches import Batches, Samples, Targets
from clavicle.models.training.network.crop import CropNetwork
from clavicle.models.training.network.judge import Judge
from clavicle.models.training.network.loop import Schedule, fit
from clavicle.models.training.network.proposal_targets import crop_targets, judge_targets
from clavicle.models.training.network.trunk import Trunk
from clavicle.models.training.network.trunk_targets import trunk_targets
from clavicle.models.training.network.weights import to_arrays, to_weights
from clavicle.models.training.plan import Plan
from clavicle.models.training.samples import Sample, generated_samples, reframed_samples


class Feeding(NamedTuple):
    batch: int  # on a CPU
    scene_uses: int  # each under another sensor
    target_uses: float
    buffer: int  # targets, of about 25 kB each for the crop network and the judge


FEEDING = {
    "trunk": Feeding(32, 3, 1, 4096),
    "crop": Feeding(128, 2, 1.7, 20_000),
    "judge": Feeding(128, 2, 4, 40_000),
}
GPU_BATCHES = 8  # times as large
TRUNK_WINDOW = (224, 160)  # pixels
# Width, height and focal length of the pictures that crops come from, in proportion to their use.
CAMERAS = [(320, 240, 270)] * 3 + [(256, 192, 183), (320, 192, 212), (400, 288, 360), (480, 352, 480)]
CALIBRATION_SCENES = 60  # that set the ranges of the 8-bit tensors


def train_network(
    part: str,
    folder: ModelFolder,
    plan: Plan,
    recipe: Recipe,
    own: Sequence[Sample],
    seeds: range,
    record: dict[str, Any],
) -> None:
    """Write it into the folder, with its `record`. The checkpoint is kept there too."""
    torch.manual_seed(seeds[0])
    module, is_new = starting_network(part, folder, plan.from_scratch)
    module.to(plan.device).train(is_new)  # what a model has learned of its activations' statistics stays
    feeding, manifest = FEEDING[part], folder.manifest
    shapes = [(*TRUNK_WINDOW, manifest.focal)] if part == "trunk" else CAMERAS
    cameras = [
        Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
        for width, height, focal in shapes
    ]
    sources: list[Samples] = [partial(generated_samples, recipe, cameras, feeding.scene_uses, len(seeds))]
    sources += [partial(reframed_samples, own, cameras[0] if part == "trunk" else None)] if own else []
    size = feeding.batch * (GPU_BATCHES if plan.device == "cuda" else 1)
    batches = Batches(sources, partial(_targets, part, folder), size, feeding.target_uses, feeding.buffer)

    schedule, checkpoint = Schedule(plan.minutes, plan.learning_rate), folder.path / f"{part}.checkpoint"
    steps = fit(
        module, lambda done: batches.loaded(seeds[0] + size * done, plan.device), schedule, checkpoint
    )
    record = record | {
        "samples": size * steps,
        "started_from": {} if is_new else folder.record(part if part in manifest.parts else "trunk"),
    }
    store_network(part, module.cpu(), folder, recipe, record)


def store_network(
    part: str, module: torch.nn.Module, folder: ModelFolder, recipe: Recipe, record: dict[str, Any]
) -> None:
    frames = (generate(seed, recipe).frame for seed in range(CALIBRATION_SCENES))
    if part == "trunk":
        graph = export.export_trunk(module, frames, folder.manifest.focal)
    elif part == "crop":
        graph = export.export_crop(module, frames, load_proposer(folder, second_look=False))
    else:
        graph = export.export_judge(module)
    folder.describe(widths={part: folder.manifest.widths["trunk"]} | folder.manifest.widths)
    folder.write(part, to_arrays(module), record, graph)


def starting_network(
    part: str, folder: ModelFolder, from_scratch: bool = False
) -> tuple[torch.nn.Module, bool]:
    """The network with the weights that it starts from, and whether those are random."""
    widths = folder.manifest.widths
    if part == "crop" and (from_scratch or part not in folder.manifest.parts):
        module = CropNetwork(widths["trunk"])
        module.start_from_trunk(to_weights(folder.arrays("trunk")))
        return module, False
    if part == "judge":
        module = Judge(widths[part], widths["trunk"][-1], widths["crop"][-1] if "crop" in widths else None)
    else:
        module = (Trunk if part == "trunk" else CropNetwork)(widths[part])
    if not from_scratch:
        try:
            module.load(to_weights(folder.arrays(part)))
        except (KeyError, RuntimeError) as error:
            raise folder.fault(f"{part}.npz", "does not fit the widths in model.json") from error
    return module, from_scratch


def _targets(part: str, folder: ModelFolder) -> Targets:
    if part == "trunk":
        return lambda sample, _: [trunk_targets(sample)]
    return partial(
        crop_targets if part == "crop" else judge_targets, load_proposer(folder, second_look=part == "judge")
    )
