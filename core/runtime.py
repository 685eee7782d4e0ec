"""The only place that imports ONNX Runtime, whose builds send telemetry unless told not to first."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

__all__ = ["onnxruntime"]
