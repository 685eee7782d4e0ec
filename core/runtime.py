"""The only place that imports ONNX Runtime, whose builds send telemetry unless told not to first."""

import os
from types import ModuleType

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

__all__ = ["onnxruntime", "quantization"]


def quantization() -> ModuleType:
    """ONNX Runtime's quantiser, which needs the `train` extra."""
    import onnxruntime.quantization

    return onnxruntime.quantization
