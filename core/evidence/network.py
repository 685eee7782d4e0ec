"""Step 1: the trunk and the judge, on ONNX Runtime."""

from dataclasses import dataclass

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.core.evidence.candidates import Candidates, Sketches, read_verdict
from clavicle.core.evidence.layout import MASK, PERSON, pad, shrink
from clavicle.core.evidence.places import find_places
from clavicle.core.evidence.sketch import peaks, sketch
from clavicle.core.evidence.tokens import describe
from clavicle.core.frame import Frame
from clavicle.core.runtime import onnxruntime
from clavicle.core.skeleton import NECK

LEAST_NECK = -1.5  # the logit from which a neck is worth a sketch
MOST_SKETCHES = 48  # a frame; more than this keeps the strongest


@dataclass(frozen=True, eq=False)
class Evidence:
    """Where each possible person's joints may be, and the logit (h, w) of "some person" over the frame."""

    candidates: Candidates
    mask: np.ndarray | None


def open_session(graph: bytes, device: str = "cpu") -> onnxruntime.InferenceSession:
    """A session that works on its caller's thread alone, since frames are what run in parallel."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    cuda = device == "cuda" and "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    try:
        return onnxruntime.InferenceSession(
            graph, options, ["CUDAExecutionProvider"] * cuda + ["CPUExecutionProvider"]
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ClavicleError(
            f"The model's network does not load ({error}). Restore it, or train it again."
        ) from error


class Sketcher:
    """Runs the trunk, and prepares what the judge reads."""

    def __init__(self, trunk: bytes, device: str = "cpu") -> None:
        self._trunk = open_session(trunk, device)

    def __call__(self, z: np.ndarray) -> Sketches:
        """`z` is (H, W) float32 metres at the network's focal length, with sides that are multiples of 32."""
        features, maps = (output[0] for output in self._trunk.run(None, {"z": z[None, None]}))
        necks = peaks(maps, PERSON, LEAST_NECK)
        necks = necks[np.argsort(-necks[:, 2], kind="stable")[:MOST_SKETCHES]]
        joints = sketch(z, maps, necks)
        placed = joints[:, NECK, 2] > 0
        necks, joints = necks[placed], joints[placed]
        places = find_places(z, maps, joints)
        tokens, context = describe(z, features, maps, necks, joints, places)
        return Sketches(joints[:, NECK, 2], places, tokens, context, maps)


class NetworkEvidence:
    """Threads may share it."""

    def __init__(self, trunk: bytes, judge: bytes, device: str = "cpu") -> None:
        self._sketcher, self._judge = Sketcher(trunk, device), open_session(judge, device)

    def __call__(self, frame: Frame) -> Evidence:
        z, camera = shrink(frame)
        found = self._sketcher(pad(z))
        if not len(found.depth):
            return Evidence(Candidates.nobody(), None)
        verdict = self._judge.run(None, {"tokens": found.tokens, "context": found.context})
        height, width, _ = found.maps.shape
        quarters = found.maps[..., MASK:].reshape(height, width, 2, 2).transpose(0, 2, 1, 3)
        mask = quarters.reshape(2 * height, 2 * width)[: (camera.height + 1) // 2, : (camera.width + 1) // 2]
        return Evidence(read_verdict(camera, found, verdict, mask), np.ascontiguousarray(mask))
