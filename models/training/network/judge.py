"""The judge's layers and its loss. It is a small transformer over all of one proposal's candidates."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clavicle.core.detection.candidates import CANDIDATES
from clavicle.core.detection.judge import USUAL_LOG_SCALE, JudgeOutput
from clavicle.core.detection.second_look import CROP_CANDIDATES, CROP_CONTEXT, CROP_TOKEN
from clavicle.core.detection.tokens import CONTEXT, TOKEN, width
from clavicle.core.skeleton import HEAD_AND_NECK, UPPER_JOINTS, J
from clavicle.models.training.network.trunk_targets import IMPORTANCE
from clavicle.models.training.network.weights import Weights

HEADS, BLOCKS = 2, 3
AFFINITY_GAIN, SHIFT_UNIT = 10, 0.05  # so that all weights learn at one rate
OUTPUTS = (3, 1, 2, 1, 1)  # for each token, as in `JudgeOutput`
ANCHOR_LOGIT = CONTEXT.fields["logit"][1] // 4 - width(CONTEXT)  # type: ignore[index]
FOUND = 0.25  # metres, on average, within which the judge must put a head and a neck to have found someone
DEPTH_WEIGHT = 0.5  # of an error in depth, in that


class Block(nn.Module):
    def __init__(self, tokens: int, size: int) -> None:
        super().__init__()
        self.before_attention, self.before_layers = nn.LayerNorm(size), nn.LayerNorm(size)
        self.project, self.merge = nn.Linear(size, 3 * size, bias=False), nn.Linear(size, size)
        self.layers = nn.Sequential(nn.Linear(size, 2 * size), nn.ReLU(), nn.Linear(2 * size, size))
        self.affinity = nn.Parameter(torch.zeros(HEADS, tokens, tokens))
        self.tokens, self.size = tokens, size

    def forward(self, x: Tensor) -> Tensor:
        per_head = self.size // HEADS
        projected = self.project(self.before_attention(x)).reshape(-1, self.tokens, 3, HEADS, per_head)
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind(0)
        attention = (query @ key.transpose(2, 3) * per_head**-0.5 + AFFINITY_GAIN * self.affinity).softmax(3)
        x = x + self.merge((attention @ value).transpose(1, 2).reshape(-1, self.tokens, self.size))
        return x + self.layers(self.before_layers(x))


class Judge(nn.Module):
    """`widths` are those of a token's first layer, the blocks and the context's hidden layer.

    The other two are the numbers of features of the trunk and, if there is one, the crop network.
    """

    def __init__(self, widths: Sequence[int], trunk: int, crop: int | None) -> None:
        super().__init__()
        first, self.size, hidden = widths
        self.candidates = CANDIDATES + (CROP_CANDIDATES if crop else 0)
        self.inputs = {
            "tokens": (J, self.candidates, trunk + width(TOKEN)),
            "context": (trunk + width(CONTEXT),),
        }
        self.embed, self.narrow = nn.Linear(trunk + width(TOKEN), first), nn.Linear(first, self.size)
        self.identity = nn.Parameter(
            torch.zeros(J * self.candidates, first)
        )  # which joint and slot a token is
        self.context = nn.Sequential(
            nn.Linear(trunk + width(CONTEXT), hidden), nn.ReLU(), nn.Linear(hidden, J * self.size)
        )
        self.blocks = nn.Sequential(
            *(Block(J * self.candidates, self.size) for _ in range(BLOCKS)), nn.LayerNorm(self.size)
        )
        self.read = nn.Parameter(torch.zeros(J, self.size, sum(OUTPUTS)))
        self.read_bias = nn.Parameter(torch.zeros(J, 1, sum(OUTPUTS)))
        if crop:
            self.inputs |= {
                "crop_tokens": (J, self.candidates, crop + width(CROP_TOKEN)),
                "crop_context": (width(CROP_CONTEXT),),
            }
            self.embed_crop = nn.Parameter(torch.zeros(crop + width(CROP_TOKEN), first))
            self.context_crop = nn.Parameter(torch.zeros(width(CROP_CONTEXT), hidden))

    def forward(self, tokens: Tensor, context: Tensor, *from_crop: Tensor) -> JudgeOutput:
        """The inputs are those of `self.inputs`, in order."""
        x, hidden = self.embed(tokens.flatten(1, 2)) + self.identity, self.context[0](context)
        if from_crop:
            x, hidden = (
                x + from_crop[0].flatten(1, 2) @ self.embed_crop,
                hidden + from_crop[1] @ self.context_crop,
            )
        by_joint = -1, J, self.candidates, self.size
        x = self.narrow(F.relu(x)).reshape(by_joint) + self.context[1:](hidden).reshape(-1, J, 1, self.size)
        x = self.blocks(x.flatten(1, 2).float()).reshape(by_joint)
        with torch.autocast(x.device.type, enabled=False):
            out = x.transpose(0, 1).reshape(J, -1, self.size) @ self.read + self.read_bias
        out = out.reshape(J, -1, self.candidates, sum(OUTPUTS)).transpose(0, 1)
        shift, weight, scale, visible, person = out.split(OUTPUTS, 3)
        return JudgeOutput(
            SHIFT_UNIT * shift,
            weight[..., 0].log_softmax(2),
            scale / 2 + USUAL_LOG_SCALE,
            visible.mean((2, 3)),
            person[:, UPPER_JOINTS.tolist()].mean((1, 2, 3)) + context[:, ANCHOR_LOGIT],
        )

    def load(self, weights: Weights) -> None:
        """One that knows no crop network first treats its candidates as it does the trunk's peaks."""
        if len(weights["identity"]) < len(self.identity):
            slots = [*range(CANDIDATES), *range(CANDIDATES - CROP_CANDIDATES, CANDIDATES)]
            rows = torch.arange(J * CANDIDATES).reshape(J, -1)[:, slots].flatten()
            affinities = {
                name: each[:, rows][:, :, rows] for name, each in weights.items() if "affinity" in name
            }
            weights = self.state_dict() | weights | affinities | {"identity": weights["identity"][rows]}
        self.load_state_dict(weights)

    def loss(self, targets: Any) -> dict[str, Tensor]:
        """`targets` is a batch of `JudgeTargets`, as tensors.

        The components have heavy tails, as Student's t does.
        """
        output = self(*(targets.tensors[name].float() for name in self.inputs))
        error, (flat_scale, depth_scale) = output.shift - targets.miss, output.log_scale.unbind(3)
        flat, deep = (
            (error[..., :2].square().sum(3) + 1e-6).sqrt(),
            error[..., 2].abs() * targets.exact[..., None],
        )
        likelihood = output.log_weight - 2 * flat_scale - 5 * torch.log1p(flat / flat_scale.exp() / 2)
        likelihood = likelihood - targets.exact[..., None] * (
            depth_scale + 3 * torch.log1p(deep / depth_scale.exp() / 2)
        )
        weight = targets.labelled * torch.as_tensor(IMPORTANCE, dtype=flat.dtype, device=flat.device)
        weight = weight / weight.sum().clamp(min=1e-3)

        gaps = torch.hypot(flat, DEPTH_WEIGHT * deep).gather(2, output.log_weight.argmax(2, True))[..., 0]
        top = targets.labelled[:, HEAD_AND_NECK]
        found = (gaps[:, HEAD_AND_NECK] * top).sum(1) < FOUND * top.sum(1)
        return {
            "joints": -(likelihood.logsumexp(2) * weight).sum(),
            "visible": F.binary_cross_entropy_with_logits(
                output.visible, targets.visible, weight, reduction="sum"
            ),
            "person": 2 * F.binary_cross_entropy_with_logits(output.person, found.float()),
        }
