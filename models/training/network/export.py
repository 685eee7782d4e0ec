"""The trained networks as ONNX graphs."""

import io
import logging
import warnings
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import onnx
import torch

from clavicle.core.evidence.layout import pad, shrink
from clavicle.core.evidence.places import PLACES
from clavicle.core.evidence.tokens import CONTEXT, TOKEN
from clavicle.core.frame import Frame
from clavicle.core.people import J
from clavicle.core.runtime import quantization
from clavicle.models.training.network.judge import Judge, Verdict
from clavicle.models.training.network.trunk import Trunk


def export_judge(judge: Judge) -> bytes:
    inputs = {"tokens": torch.zeros(2, J, PLACES, TOKEN), "context": torch.zeros(2, CONTEXT)}
    return _graph(judge, inputs, {0: "people"}, [*Verdict._fields])


def export_trunk(trunk: Trunk, frames: Iterable[Frame]) -> bytes:
    """With 8-bit convolutions. The frames set the range of each 8-bit tensor."""
    exact = _graph(trunk, {"z": torch.ones(1, 1, 160, 224)}, {2: "height", 3: "width"}, ["features", "maps"])
    model, tools = onnx.load_from_string(exact), quantization()
    feeds = ({"z": pad(shrink(frame)[0])[None, None]} for frame in frames)
    with TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)  # advice to fold constants, which the exporter has done
        try:
            tools.quantize_static(
                model,
                path := Path(folder, "trunk.onnx"),
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                nodes_to_quantize=_convolution_nodes(model),
                per_channel=True,
                reduce_range=True,  # 7-bit weights cannot saturate AVX2's 16-bit sums
                activation_type=tools.QuantType.QUInt8,
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
            )
        finally:
            logging.disable(logging.NOTSET)
        return path.read_bytes()


def _graph(module: torch.nn.Module, inputs: dict, free_axes: dict[int, str], outputs: list[str]) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but needs no further package
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            graph,
            input_names=[*inputs],
            output_names=outputs,
            dynamic_axes=dict.fromkeys(inputs, free_axes),
            dynamo=False,
        )
    return graph.getvalue()


def _convolution_nodes(model: onnx.ModelProto) -> list[str]:
    """The convolutions and what joins them. The last layer stays in floating point."""
    names = []
    made: set[str] = set()
    for node in model.graph.node:
        if node.op_type == "Conv" or (node.op_type in ("Add", "Relu", "Resize") and made & set(node.input)):
            names.append(node.name)
            made.update(node.output)
    return names
