"""The convolutional network that turns a depth image into maps."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clavicle.core.evidence.layout import CHANNELS, FEATURES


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


def depth_features(z: Tensor) -> Tensor:
    """Metres (B, 1, H, W) to log depth, validity, and two slopes that do not depend on distance."""
    valid = (z > 0).float()
    log = torch.log(z.clamp(min=0.3))
    next_log, next_valid = F.pad(log, (0, 1, 0, 1)), F.pad(valid, (0, 1, 0, 1))
    across = torch.tanh((next_log[..., :-1, 1:] - log) * 50) * valid * next_valid[..., :-1, 1:]
    down = torch.tanh((next_log[..., 1:, :-1] - log) * 50) * valid * next_valid[..., 1:, :-1]
    return torch.cat([(log - 1) * valid * 2, valid, across, down], 1)


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(conv(4, 16, 2), conv(16, 32, 2)),
                nn.Sequential(conv(32, 64, 2), Residual(64)),
                nn.Sequential(conv(64, 96, 2), Residual(96), Residual(96)),
                nn.Sequential(conv(96, 128, 2), Residual(128)),
            ]
        )
        self.narrow = nn.ModuleList([conv(128, 96, size=1), conv(96, 64, size=1), conv(64, 32, size=1)])
        self.up = nn.ModuleList([conv(96, 96), conv(64, 64), conv(32, FEATURES)])
        self.mix = nn.ModuleList([Residual(96), Residual(64), nn.Identity()])
        self.read = nn.Linear(FEATURES, CHANNELS)

    def forward(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """Metres (B, 1, H, W) to features and maps, each (B, H / 4, W / 4, C)."""
        x, skips = depth_features(z).contiguous(memory_format=torch.channels_last), []
        for stage in self.down:
            skips.append(x := stage(x))
        for narrow, up, mix, skip in zip(self.narrow, self.up, self.mix, skips[-2::-1], strict=True):
            x = mix(up(skip + F.interpolate(narrow(x), scale_factor=2.0)))
        features = x.permute(0, 2, 3, 1)
        return features, self.read(features)
