"""The small transformer that weighs all of one person's places against each other."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clavicle.core.evidence.places import PLACES
from clavicle.core.evidence.tokens import CONTEXT, NECK_LOGIT, TOKEN
from clavicle.core.people import J
from clavicle.core.skeleton import UPPER_BODY

WIDTH, HEADS, BLOCKS = 64, 2, 3


class Verdict(NamedTuple):
    """Each joint is a mixture, with a component for each of its places."""

    shift: Tensor  # (N, J, PLACES, 3) metres across, down and deeper from the place
    share: Tensor  # (N, J, PLACES) log of the component's weight
    scale: Tensor  # (N, J, PLACES, 2) log of its width in metres: in the image's plane, and in depth
    visible: Tensor  # (N, J) logit
    score: Tensor  # (N,) logit that this is a person


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.before_attention, self.before_layers = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.project, self.merge = nn.Linear(WIDTH, 3 * WIDTH, bias=False), nn.Linear(WIDTH, WIDTH)
        self.layers = nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))
        self.affinity = nn.Parameter(torch.zeros(HEADS, J * PLACES, J * PLACES))  # tenths of a logit

    def forward(self, x: Tensor) -> Tensor:
        projected = self.project(self.before_attention(x)).reshape(-1, J * PLACES, 3, HEADS, WIDTH // HEADS)
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind(0)
        attention = (query @ key.transpose(2, 3) * (WIDTH // HEADS) ** -0.5 + 10 * self.affinity).softmax(3)
        x = x + self.merge((attention @ value).transpose(1, 2).reshape(-1, J * PLACES, WIDTH))
        return x + self.layers(self.before_layers(x))


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.narrow = nn.Linear(TOKEN, 96), nn.Linear(96, WIDTH)
        self.identity = nn.Parameter(torch.zeros(J * PLACES, 96))  # which joint and place a token is
        self.context = nn.Sequential(nn.Linear(CONTEXT, 128), nn.ReLU(), nn.Linear(128, J * WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)), nn.LayerNorm(WIDTH))
        self.read, self.read_bias = nn.Parameter(torch.zeros(J, WIDTH, 8)), nn.Parameter(torch.zeros(J, 1, 8))

    def forward(self, tokens: Tensor, context: Tensor) -> Verdict:
        """The inputs are those of `core.evidence.tokens.describe`."""
        x = self.narrow(F.relu(self.embed(tokens.reshape(-1, J * PLACES, TOKEN)) + self.identity))
        x = x.reshape(-1, J, PLACES, WIDTH) + self.context(context).reshape(-1, J, 1, WIDTH)
        x = self.blocks(x.reshape(-1, J * PLACES, WIDTH)).reshape(-1, J, PLACES, WIDTH)
        by_joint = x.transpose(0, 1).reshape(J, -1, WIDTH) @ self.read + self.read_bias
        out = by_joint.reshape(J, -1, PLACES, 8).transpose(0, 1)
        score = out[:, :UPPER_BODY, :, 7].mean((1, 2)) + context[:, NECK_LOGIT]
        return Verdict(
            0.05 * out[..., :3], out[..., 3].log_softmax(2), out[..., 4:6] / 2 - 3, out[..., 6].mean(2), score
        )
