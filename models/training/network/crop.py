"""The crop network's layers and its loss."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clavicle.core.detection import crops
from clavicle.core.detection.crops import STRIDE
from clavicle.core.detection.layout import UNIT
from clavicle.core.detection.second_look import CropOutput
from clavicle.core.skeleton import J
from clavicle.models.training.network.trunk_targets import IMPORTANCE
from clavicle.models.training.network.unet import UNet, depth_features
from clavicle.models.training.network.weights import Weights

INPUTS = 8
SLAB = 0.4  # metres before and behind the neck over which depth is given finely
RELIEF = 0.04  # metres; the scale of a surface's rise above its surroundings
HIDDEN = 64  # units that decide whether this is a person
PEAK_WIDTH = 0.55  # cells
ROWS, COLUMNS = crops.HEIGHT // STRIDE, crops.WIDTH // STRIDE


class CropNetwork(UNet):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(INPUTS, widths)
        self.read = nn.Linear(widths[-1], 4 * J)
        self.person = nn.Sequential(nn.Linear(2 * widths[3], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))
        column, row = np.meshgrid(range(crops.WIDTH), range(crops.HEIGHT)) - crops.NECK_PIXEL[:, None, None]
        centre = 2 * np.exp(-np.hypot(column, row) * crops.PITCH / SLAB)
        self.register_buffer(
            "centre", torch.tensor(centre[None, None], dtype=torch.float32), persistent=False
        )

    def forward(self, z: Tensor) -> CropOutput:
        """From crops (B, 1, H, W)."""
        log, valid, *slopes = depth_features(z)
        slab = torch.tanh((z - crops.DISTANCE) / SLAB) * valid
        surroundings = F.interpolate(F.avg_pool2d(slab, 8), scale_factor=8.0, mode="bilinear")
        relief = torch.tanh((slab - surroundings) * (SLAB / RELIEF)) * valid
        outside = (z < 0).float()
        coarse, _, features = self.levels(
            [log, valid, *slopes, 2 * slab, relief, outside, self.centre + 0 * z]
        )
        appearance = torch.cat(
            [coarse[:, 1:3, 1:3].mean((1, 2)), coarse.mean((1, 2))], 1
        )  # at the neck, and all
        return CropOutput(features, self.read(features), self.person(appearance)[:, 0], appearance)

    def start_from_trunk(self, trunk: Weights) -> None:
        """A trunk already knows people at this scale. The further inputs and outputs start at zero."""
        weights = self.state_dict()
        for name, known in trunk.items():
            if name.startswith("read."):
                weights[name].zero_()[:J] = known[:J]
            else:
                weights[name].zero_()[tuple(map(slice, known.shape))] = known

    def load(self, weights: Weights) -> None:
        self.load_state_dict(weights)

    def loss(self, targets: Any) -> dict[str, Tensor]:
        """`targets` is a batch of `CropTargets`, as tensors."""
        _, outputs, person, _ = self(targets.crop)
        logits, *offsets = outputs.float().flatten(1, 2).transpose(1, 2).split(J, 1)  # each (B, J, cells)
        x, y = ((targets.joints[..., :2] + 0.5) / STRIDE - 0.5).unbind(2)
        columns, rows = (torch.arange(count, device=x.device) for count in (COLUMNS, ROWS))
        across, down = x[..., None] - columns, y[..., None] - rows
        # A joint outside the crop is taught at its border, with a long offset.
        peak_across, peak_down = ((-0.5 * (away / PEAK_WIDTH) ** 2).softmax(2) for away in (across, down))
        peak = (peak_down[..., None] * peak_across[..., None, :]).flatten(2)
        weights = targets.weights * torch.as_tensor(IMPORTANCE, dtype=x.dtype, device=x.device)[:, None]
        flat_weight, depth_weight = (weights / weights[..., 0].sum().clamp(min=1)).unbind(2)
        miss_across = (offsets[0].unflatten(2, (ROWS, COLUMNS)) - across[..., None, :]).abs().flatten(2)
        miss_down = (offsets[1].unflatten(2, (ROWS, COLUMNS)) - down[..., None]).abs().flatten(2)
        miss_deeper = (offsets[2] - targets.joints[..., 2:] / UNIT).abs()
        return {
            "heatmaps": -((peak * logits.log_softmax(2)).sum(2) * flat_weight).sum(),
            "offsets": 0.5 * ((peak * (miss_across + miss_down)).sum(2) * flat_weight).sum(),
            "depths": 1.5 * ((peak * miss_deeper).sum(2) * depth_weight).sum(),
            "person": 2 * F.binary_cross_entropy_with_logits(person.float(), targets.person),
        }
