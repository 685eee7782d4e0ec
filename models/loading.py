"""From a model folder to a pipeline. Each method imports only what it runs."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.models.store import ModelFolder

if TYPE_CHECKING:
    from clavicle.core.evidence.network import NetworkEvidence
    from clavicle.core.pipeline import Detector, Pipeline

METHODS = ("default", "paper")
STEPS = frozenset({"structures", "arms"})  # that can be left out, besides the switches of the arms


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
        For experiments: "structures" (step 2), "arms" (steps 3 and 4), or any of `core.arms.SWITCHES`.
    """
    from clavicle.core.arms import Refiner
    from clavicle.core.pipeline import Pipeline

    if method not in METHODS:
        raise ClavicleError(f"There is no method {method!r}. Use {' or '.join(METHODS)}.")
    folder, without = ModelFolder(model), frozenset(without)
    try:
        refine = None
        if "arms" not in without:
            refine = Refiner(folder.arrays("forest"), folder.arrays("arms"), device, without - STEPS)
        detector = load_detector(folder, method, device, "structures" not in without)
    except KeyError as error:
        raise ClavicleError(
            f"The model folder {folder.path} lacks the array {error}. Restore it, or train it again."
        ) from error
    return Pipeline(detector, refine, smoothing, room, folder.hash(), _rehearsal(), _notes(method, device))


def load_network(folder: ModelFolder, device: str = "cpu") -> "NetworkEvidence":
    from clavicle.core.evidence.network import NetworkEvidence

    return NetworkEvidence(folder.read("trunk.onnx"), folder.read("judge.onnx"), device)


def load_detector(
    folder: ModelFolder, method: str = "default", device: str = "cpu", structures: bool = True
) -> "Detector":
    """Steps 1 and 2."""
    if method == "paper":
        from clavicle.core.templates import TemplateDetector

        return TemplateDetector(folder.arrays("templates"))
    from clavicle.core.evidence.assembly import Assembler
    from clavicle.core.evidence.detector import NetworkDetector

    return NetworkDetector(load_network(folder, device), Assembler(folder.arrays("structure"), structures))


def _notes(method: str, device: str) -> tuple[str, ...]:
    if (method, device) != ("default", "cuda"):
        return ()
    from clavicle.core.runtime import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        return ()
    return (
        "The forest and the arms run on the GPU, and the networks on the CPU. To move those too: "
        "pip uninstall onnxruntime && pip install onnxruntime-gpu",
    )


def _rehearsal() -> Frame:
    """A generated frame with people and a floor, which takes a pipeline through every kernel."""
    depth = np.load(Path(__file__).with_name("rehearsal.npz"))["depth"]
    return Frame(depth, Camera(320, 240, 269.0, 269.0, 159.5, 119.5), color=np.zeros((240, 320, 3), np.uint8))
