"""The trained networks as ONNX graphs."""

import io
import logging
import warnings
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
import torch

from clavicle.core.detection import crops
from clavicle.core.detection.candidates import DEPTH
from clavicle.core.detection.judge import JudgeOutput
from clavicle.core.detection.layout import pad, resample
from clavicle.core.detection.network import Proposer
from clavicle.core.detection.second_look import CropOutput
from clavicle.core.frame import Frame
from clavicle.core.runtime import quantization
from clavicle.models.training.network.crop import CropNetwork
from clavicle.models.training.network.judge import Judge
from clavicle.models.training.network.trunk import Trunk


def export_trunk(trunk: Trunk, frames: Iterable[Frame], focal: float) -> bytes:
    graph = _graph(
        trunk, {"z": torch.ones(1, 1, 160, 224)}, {2: "height", 3: "width"}, ["features", "outputs"]
    )
    return _quantised(graph, (pad(resample(frame, focal)[0])[None, None] for frame in frames))


def export_crop(network: CropNetwork, frames: Iterable[Frame], proposer: Proposer) -> bytes:
    inputs = []
    for frame in frames:
        camera, _, proposals = proposer.propose(frame)
        xyz = camera.back_project(proposals.joints[..., :DEPTH], proposals.joints[..., DEPTH])
        inputs += [crops.crop(frame, crops.CropPoses.around(xyz))] if len(xyz) else []
    flat = torch.full((2, 1, crops.HEIGHT, crops.WIDTH), crops.DISTANCE)
    return _quantised(
        _graph(network, {"z": flat}, {0: "people"}, [*CropOutput._fields]), inputs or [flat.numpy()]
    )


def export_judge(judge: Judge) -> bytes:
    inputs = {name: torch.zeros(2, *shape) for name, shape in judge.inputs.items()}
    return _graph(judge, inputs, {0: "people"}, [*JudgeOutput._fields])


def _quantised(graph: bytes, inputs: Iterable[np.ndarray]) -> bytes:
    """With 8-bit convolutions. The inputs set the range of each 8-bit tensor."""
    model, tools, feeds = onnx.load_from_string(graph), quantization(), ({"z": each} for each in inputs)
    with TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)  # advice to fold constants, which the exporter has done
        try:
            tools.quantize_static(
                model,
                path := Path(folder, "network.onnx"),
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
