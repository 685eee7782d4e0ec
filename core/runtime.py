"""The only place that imports ONNX Runtime, whose builds send telemetry unless told not to first."""

import os
from types import ModuleType

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

from clavicle.core.errors import ClavicleError


def has_cuda() -> bool:
    return "CUDAExecutionProvider" in onnxruntime.get_available_providers()


class Session:
    """An ONNX graph. It works on its caller's thread alone, since frames are what run in parallel."""

    def __init__(self, graph: bytes, device: str = "cpu") -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        providers = ["CUDAExecutionProvider"] * (device == "cuda" and has_cuda()) + ["CPUExecutionProvider"]
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ClavicleError(
                f"The model's network does not load ({error}). Restore it, or train it again."
            ) from error

    def __call__(self, **inputs: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, inputs)


def quantization() -> ModuleType:
    """ONNX Runtime's quantiser, which needs the `train` extra."""
    import onnxruntime.quantization

    return onnxruntime.quantization
