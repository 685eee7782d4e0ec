"""The trunk's layers and its loss."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clavicle.core.detection.layout import ACROSS, CHANNELS, HEATMAPS, MASK
from clavicle.core.skeleton import HEAD, LEFT_HIP, J
from clavicle.models.training.network.trunk_targets import HEATMAP_CHANNELS
from clavicle.models.training.network.unet import UNet, depth_features
from clavicle.models.training.network.weights import Weights

INPUTS = 4
RARE = -4.0  # the logit at which heatmaps start


class Trunk(UNet):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(INPUTS, widths)
        self.read = nn.Linear(widths[-1], CHANNELS)
        self.read.bias.data[HEATMAP_CHANNELS] = RARE

    def features(self, z: Tensor) -> Tensor:
        return self.levels(depth_features(z))[-1]

    def forward(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """Metres (B, 1, H, W) to features and outputs, each (B, H / 4, W / 4, C)."""
        features = self.features(z)
        return features, self.read(features)

    def load(self, weights: Weights) -> None:
        """One that proposes only from necks starts its other anchors from the head's and a hip's heatmaps."""
        if len(weights["read.bias"]) < CHANNELS:
            rows = [*range(len(weights["read.bias"])), HEATMAPS + HEAD, HEATMAPS + LEFT_HIP]
            weights = weights | {name: weights[name][rows] for name in ("read.weight", "read.bias")}
        self.load_state_dict(weights)

    def loss(self, targets: Any) -> dict[str, Tensor]:
        """`targets` is a batch of `TrunkTargets`, as tensors.

        Each output is computed only where it is scored.
        """
        features = self.features(targets.depth)

        def read(at: Tensor, channels: slice | list[int]) -> Tensor:
            return F.linear(at, self.read.weight[channels], self.read.bias[channels]).float()

        logits = read(features, HEATMAP_CHANNELS)
        entropy = F.binary_cross_entropy_with_logits(
            logits, targets.heatmaps, targets.heatmap_weights, reduction="none"
        )
        miss = (logits.sigmoid() - targets.heatmaps).abs() + 1e-9
        at_cells = features.flatten(1, 2).gather(
            1, targets.cells[..., None].expand(-1, -1, features.shape[3])
        )
        with torch.autocast(features.device.type, enabled=False):
            offsets, visible = read(at_cells.float(), slice(ACROSS, MASK)).split(3 * J, 2)
        (true_offsets, true_visible), (offset_weights, visible_weights) = (
            each.split(3 * J, 2) for each in (targets.poses, targets.pose_weights)
        )
        total, mask = visible_weights.sum().clamp(min=1e-3), read(features, slice(MASK, MASK + 4))
        return {
            "heatmaps": (entropy * miss * miss.sqrt()).sum()
            / targets.people.sum().clamp(min=1),  # a focal loss
            "poses": 1.5 * ((offsets - true_offsets).abs() * offset_weights).sum() / total,
            "visible": 0.5
            * F.binary_cross_entropy_with_logits(visible, true_visible, visible_weights, reduction="sum")
            / total,
            "mask": 3
            * F.binary_cross_entropy_with_logits(
                mask, targets.mask, targets.mask_weight[:, None, None, None]
            ),
        }
