"""Fresh faults for every use of a sample, drawn wide enough to cover all kinds of depth camera."""

import torch
from torch import Tensor
from torch.nn import functional as F

from clavicle.core.evidence.layout import FOCAL
from clavicle.models.synthesis.render import FARTHEST

HEIGHT, WIDTH = 160, 224


def _uniform(like: Tensor, low: float = 0.0, high: float = 1.0) -> Tensor:
    """One draw for each image."""
    return low + (high - low) * torch.rand(len(like), 1, 1, 1, device=like.device)


def _blotches(like: Tensor, size: int) -> Tensor:
    """Smooth noise (B, 1, HEIGHT, WIDTH) with features of about `size` pixels."""
    coarse = torch.randn(len(like), 1, HEIGHT // size + 2, WIDTH // size + 2, device=like.device)
    return F.interpolate(coarse, (HEIGHT, WIDTH), mode="bilinear")


def _mean(z: Tensor, size: int) -> Tensor:
    return F.avg_pool2d(F.pad(z, [size // 2] * 4, mode="replicate"), size, 1)


def _nearest(z: Tensor) -> Tensor:
    return -F.max_pool2d(-z, 3, 1, 1)


def augment(depth: Tensor, joints: Tensor, generated: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The arrays of `Samples` to metres (B, 1, HEIGHT, WIDTH), the mask of negated pixels, and joints."""
    signed, joints = _reframe(depth[:, None] / 1e3, joints)
    z, mask = signed.abs() * (signed.abs() > 0.01), (signed < 0).float()
    farthest_joint = joints[..., 2:3].nan_to_num(0).amax((1, 2), keepdim=True)
    damaged = _damage(torch.where(z > 0, z, FARTHEST), mask, farthest_joint)
    return torch.where(generated[:, None, None, None], damaged, z), mask, joints


def _reframe(z: Tensor, joints: Tensor) -> tuple[Tensor, Tensor]:
    """Zoom, shift, mirror and fray."""
    flip, zoom = torch.where(_uniform(z) < 0.5, -1.0, 1.0), _uniform(z, 0.92, 1.1)
    across, down, fray = _uniform(z, -8, 8), _uniform(z, -8, 8), _uniform(z, 0, 0.6)
    u = (torch.arange(WIDTH, device=z.device) - (WIDTH - 1) / 2) * flip / zoom + across
    v = (torch.arange(HEIGHT, device=z.device)[:, None] - (HEIGHT - 1) / 2) / zoom + down
    height, width = z.shape[2:]
    grid = torch.stack([(u + fray * _blotches(z, 2)) / width, (v + fray * _blotches(z, 2)) / height], -1)
    z = F.grid_sample(z, 2 * grid[:, 0], mode="nearest", padding_mode="border", align_corners=False)

    swapped = joints[:, :, 2:].unflatten(2, (-1, 2)).flip(3).flatten(2, 3)
    joints = torch.where(flip < 0, torch.cat([joints[:, :, :2], swapped], 2), joints)
    u, v, depth, visible, exact = joints.split(1, 3)
    u = (u - (width - 1) / 2 - across) * zoom * flip + (WIDTH - 1) / 2
    v = (v - (height - 1) / 2 - down) * zoom + (HEIGHT - 1) / 2
    inside = (u > -0.5) & (u < WIDTH - 0.5) & (v > -0.5) & (v < HEIGHT - 0.5)
    return z, torch.cat([u, v, depth, visible * inside, exact], 3)


def _damage(z: Tensor, mask: Tensor, farthest_joint: Tensor) -> Tensor:
    columns, rows = torch.arange(WIDTH, device=z.device), torch.arange(HEIGHT, device=z.device)[:, None]

    # Outlines swell, and time-of-flight cameras put flying pixels along them.
    fat = _nearest(z)
    z = torch.where(_blotches(z, 3) > _uniform(z, -0.3, 3), fat, z)
    blurred = _mean(z, 3)
    edge = (blurred - z).abs() / z
    z = torch.where((edge < 0.01) | ((_uniform(z) < 0.25) & (_blotches(z, 2) > 0)), blurred, z)

    # Stereo cameras smear outlines, and their surfaces ripple.
    stereo = _uniform(z) < 0.22
    swollen = torch.where(_blotches(z, 6) > _uniform(z, -1, 1.5), _nearest(z), z)
    smeared = _mean(_mean(1 / swollen, 5), 3)
    smeared = 1 / torch.where(_uniform(z) < 0.3, _mean(smeared, 5), smeared)
    softness = (_uniform(z, 0.3, 1.3) + 0.3 * _blotches(z, 6)).clamp(0, 1)
    softness = softness / (1 + ((smeared - swollen) / z / _uniform(z, 0.03, 0.3)) ** 2)
    z = torch.where(stereo, torch.lerp(swollen, smeared, softness), z)

    # Holes: the projector's shadow, outlines, dark things, range, a removed background and the borders.
    other_side = _uniform(z) < 0.5
    lit = columns - _uniform(z, 0, 0.09) * FOCAL / torch.where(other_side, z.flip(3), z)
    hole = lit > lit.flip(3).cummin(3).values.flip(3) + 0.3
    hole = torch.where(other_side, hole.flip(3), hole)
    hole = hole | (edge > 0.015) & (_blotches(z, 2) > _uniform(z, -0.5, 3))
    hole = hole | (_blotches(z, 14) + 0.4 * _blotches(z, 3) > _uniform(z, 0.9, 4) + 0.5 * mask)
    felt = z * (1 + 0.1 * _blotches(z, 10) + 0.1 * _blotches(z, 3) * (1 - mask))
    hole = hole | (felt > torch.maximum(_uniform(z, 4, 14), 1.15 * farthest_joint))
    hole = hole | (_uniform(z) < 0.08) & (F.max_pool2d(mask, 3, 1, 1) * (z - fat < 0.15) == 0)
    hole = hole | (columns < _uniform(z, -14, 14)) | (columns > WIDTH - _uniform(z, -14, 14))
    hole = hole | (rows < _uniform(z, -14, 14)) | (rows > HEIGHT - _uniform(z, -14, 14))

    ripple = _blotches(z, 5) * torch.where(stereo, _uniform(z, 0.001, 0.008), _uniform(z, 0, 0.002))
    z = z + z * z * (ripple + torch.randn_like(z) * _uniform(z, 0, 0.0012))
    step = _uniform(z, 0.0002, 0.0035)  # of disparity
    return torch.where(hole, 0, 1 / (torch.round(1 / z / step) * step).clamp(min=0.04))
