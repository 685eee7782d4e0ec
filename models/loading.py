"""From a model folder to a pipeline. Each method imports only what it runs."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.core.perceptron import Perceptron
from clavicle.models.manifest import METHODS
from clavicle.models.store import ModelFolder

if TYPE_CHECKING:
    from clavicle.core.detection.network import Detector, Proposer
    from clavicle.core.pipeline import Pipeline, Steps

Built = TypeVar("Built")
DEVICES = ("cpu", "cuda")
SWITCHES = frozenset({"structures", "arms", "two_stage"})  # besides those of the arms


def load_pipeline(
    method: str = "default",
    model: str | Path | None = None,
    device: str = "cpu",
    smoothing: float = 0.5,
    room: np.ndarray | None = None,
    without: Collection[str] = (),
) -> "Pipeline":
    """A pipeline for one source: call it with each frame, in order.

    Parameters
    ----------
    method : "default" or "paper"
        Part evidence from the network, or from the paper's templates.
    model : path, optional
        A folder that `clavicle train` wrote, in place of the shipped models.
    device : "cpu" or "cuda"
    smoothing : float
        From 0, for each frame's own estimate, to 1.
    room : (4, 4) ndarray, optional
        A calibrated transform from the camera's frame to the room's, in place of finding the floor.
    without : collection of str
        For experiments: "structures" (step 2), "arms" (steps 3 and 4), "two_stage", or any of
        `core.arms.SWITCHES`.
    """
    from clavicle.core import arms
    from clavicle.core.pipeline import Pipeline

    for kind, value, choices in ("method", method, METHODS), ("device", device, DEVICES):
        if value not in choices:
            raise ClavicleError(f"There is no {kind} {value!r}. Use {' or '.join(choices)}.")
    if unknown := set(without) - (known := SWITCHES | arms.SWITCHES):
        raise ValueError(f"cannot go without {sorted(unknown)}; the switches are {sorted(known)}")
    folder = ModelFolder(model)
    for part in folder.manifest.stale():
        raise folder.fault(f"{part}.npz", "was trained behind other parts than those beside it")
    steps = load_steps(folder, method, device, without)
    return Pipeline(steps, smoothing, room, folder.hash(), _warm_up_frame(), _notes(method, device))


def load_steps(
    folder: ModelFolder, method: str = "default", device: str = "cpu", without: Collection[str] = ()
) -> "Steps":
    from clavicle.core.pipeline import Steps

    confidence = folder.manifest.confidence[method]
    if method == "paper":
        from clavicle.core.templates import TemplateDetector

        templates = _built(folder, "templates", TemplateDetector)
        steps = Steps(templates.detect, templates.assemble, confidence)
    else:
        from clavicle.core.structures.assembly import Assembler

        empty_room = None
        if "empty" in folder.manifest.parts:
            empty_room = _built(
                folder, "empty", lambda arrays: Perceptron.from_arrays(arrays, "empty", None, 1)
            )
        assembler = _built(
            folder, "structure", lambda arrays: Assembler(arrays, "structures" not in without, empty_room)
        )
        steps = Steps(load_detector(folder, device), assembler, confidence)
    if "arms" in without:
        return steps

    from clavicle.core.arms import ArmRefiner
    from clavicle.core.forest.trees import Forest

    forest = _built(folder, "forest", lambda arrays: Forest.from_arrays(arrays, "two_stage" not in without))
    if device == "cuda":
        from clavicle.core.forest.cuda import CudaForest

        forest = CudaForest(forest.first, forest.second)
    arms = _built(folder, "arms", lambda arrays: ArmRefiner(arrays, device, without))
    return replace(steps, label_parts=forest, fit_arms=arms)


def load_proposer(folder: ModelFolder, device: str = "cpu", second_look: bool = True) -> "Proposer":
    from clavicle.core.detection.network import Proposer
    from clavicle.core.runtime import Session

    crop = Session(folder.graph("crop"), device) if second_look and "crop" in folder.manifest.parts else None
    return Proposer(
        Session(folder.graph("trunk"), device), crop, folder.manifest.focal, folder.manifest.stride
    )


def load_detector(folder: ModelFolder, device: str = "cpu") -> "Detector":
    from clavicle.core.detection.network import Detector
    from clavicle.core.runtime import Session

    return Detector(load_proposer(folder, device), Session(folder.graph("judge"), device))


def _built(folder: ModelFolder, part: str, build: Callable[[dict[str, np.ndarray]], Built]) -> Built:
    try:
        return build(folder.arrays(part))
    except (KeyError, ValueError) as error:
        raise folder.fault(f"{part}.npz", f"lacks an array, or has a wrong one ({error})") from error


def _notes(method: str, device: str) -> tuple[str, ...]:
    if (method, device) != ("default", "cuda"):
        return ()
    from clavicle.core.runtime import has_cuda

    if has_cuda():
        return ()
    return (
        "The forest and the arms run on the GPU, and the networks on the CPU. To move those too: "
        "pip uninstall onnxruntime && pip install onnxruntime-gpu",
    )


def _warm_up_frame() -> Frame:
    """A generated frame with people and a floor, which takes a pipeline through every kernel."""
    depth = np.load(Path(__file__).with_name("warm_up.npz"))["depth"]
    return Frame(depth, Camera(320, 240, 269.0, 269.0, 159.5, 119.5), color=np.zeros((240, 320, 3), np.uint8))
