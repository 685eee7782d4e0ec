"""The convolutional encoder and decoder that the trunk and the crop network are built on."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

STRIDE = 4  # pixels to a cell of its output
NEAREST = 0.3  # metres
SLOPE_GAIN = 50  # on the change of log depth from one pixel to the next


def conv(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv(channels, channels), conv(channels, channels)[:2])
        nn.init.zeros_(self.body[1][1].weight)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.body(x))


def depth_features(z: Tensor) -> list[Tensor]:
    """Metres (B, 1, H, W) to log depth, validity, and two slopes that do not depend on distance."""
    valid = (z > 0).float()
    log = torch.log(z.clamp(min=NEAREST))
    next_log, next_valid = F.pad(log, (0, 1, 0, 1)), F.pad(valid, (0, 1, 0, 1))
    across = torch.tanh((next_log[..., :-1, 1:] - log) * SLOPE_GAIN) * valid * next_valid[..., :-1, 1:]
    down = torch.tanh((next_log[..., 1:, :-1] - log) * SLOPE_GAIN) * valid * next_valid[..., 1:, :-1]
    return [(log - 1) * valid * 2, valid, across, down]


class UNet(nn.Module):
    """`widths` are the channels at strides 2, 4, 8, 16 and 32, and then those of the output."""

    def __init__(self, inputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        w2, w4, w8, w16, w32, features = widths
        self.down = nn.ModuleList(
            [
                nn.Sequential(conv(inputs, w2, 2), conv(w2, w4, 2)),
                nn.Sequential(conv(w4, w8, 2), Residual(w8)),
                nn.Sequential(conv(w8, w16, 2), Residual(w16), Residual(w16)),
                nn.Sequential(conv(w16, w32, 2), Residual(w32)),
            ]
        )
        self.narrow = nn.ModuleList([conv(w32, w16, size=1), conv(w16, w8, size=1), conv(w8, w4, size=1)])
        self.up = nn.ModuleList([conv(w16, w16), conv(w8, w8), conv(w4, features)])
        self.mix = nn.ModuleList([Residual(w16), Residual(w8), nn.Identity()])

    def levels(self, channels: list[Tensor]) -> list[Tensor]:
        """The decoder's features (B, h, w, C) at strides 16, 8 and 4, from images (B, 1, H, W)."""
        x, skips, levels = torch.cat(channels, 1).contiguous(memory_format=torch.channels_last), [], []
        for stage in self.down:
            skips.append(x := stage(x))
        for narrow, up, mix, skip in zip(self.narrow, self.up, self.mix, skips[-2::-1], strict=True):
            x = mix(up(skip + F.interpolate(narrow(x), scale_factor=2.0)))
            levels.append(x.permute(0, 2, 3, 1))
        return levels
