"""What the trunk and the judge are asked for. Each loss is a dict of weighted terms."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from clavicle.core.evidence import layout
from clavicle.core.evidence.layout import FOCAL, MIDDLE, STRIDE, UNIT
from clavicle.core.people import J
from clavicle.core.skeleton import HEAD, LEFT_ELBOW, LEFT_HIP, NECK, UPPER_BODY
from clavicle.models.training.network.judge import Verdict

TAUGHT, REAL = 0.4, 0.25  # metres from a person within which a sketch learns their pose, and counts as them


class Truth(NamedTuple):
    """People (..., N), with zeros where nothing is labelled."""

    joints: Tensor  # (..., N, J, 3) u, v, z
    labelled: Tensor  # (..., N, J)
    visible: Tensor  # (..., N, J)
    exact: Tensor  # (..., N, J) z is known
    counted: Tensor  # (..., N) enough is seen that this person should be reported

    @classmethod
    def of(cls, table: Tensor) -> "Truth":
        """From `Samples.joints`."""
        known = table.nan_to_num(0)
        visible = known[..., 3]
        seen, shoulders = visible[..., :UPPER_BODY].sum(-1), visible[..., NECK:LEFT_HIP].sum(-1)
        counted = torch.where(visible[..., HEAD] > 0, seen >= 2, (seen >= 3) & (shoulders >= 2))
        return cls(known[..., :3], table[..., 0].isfinite().float(), visible, known[..., 4], counted.float())


def _importance(device: torch.device) -> Tensor:
    index = torch.arange(J, device=device)
    return torch.where(index >= UPPER_BODY, 0.5, torch.where(index >= LEFT_ELBOW, 1.5, 1.0))


def _entropy(logits: Tensor, target: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, target, reduction="none")


def _focal(logits: Tensor, target: Tensor) -> Tensor:
    return _entropy(logits, target) * (logits.sigmoid() - target).abs().pow(1.5)


def _average(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.expand_as(values).sum().clamp(min=1e-3)


def trunk_loss(maps: Tensor, mask: Tensor, table: Tensor, generated: Tensor) -> dict[str, Tensor]:
    """For maps (B, h, w, CHANNELS), against the outputs of `augment`."""
    maps, truth = maps.float().permute(0, 3, 1, 2), Truth.of(table)
    rows, columns = (torch.arange(n, device=maps.device) * STRIDE + MIDDLE for n in maps.shape[2:])
    importance, generated = _importance(maps.device)[:, None, None], generated[:, None, None, None].float()
    u, v, z = truth.joints.unbind(3)
    z = z.clamp(min=0.5)
    sigma = (0.06 * FOCAL / z).clamp(3.5, 9)[..., None]
    present = truth.labelled * (truth.visible.sum(2, keepdim=True) > 0)
    down = torch.exp(-0.5 * ((rows - v[..., None]) / sigma) ** 2) * present[..., None]
    bumps = down[..., None] * torch.exp(-0.5 * ((columns - u[..., None]) / sigma) ** 2)[..., None, :]
    necks, nearest = (bumps[:, :, NECK].sqrt() * truth.counted[..., None, None]).max(1, True)
    # A joint that no one in a user's frame has a label for may still be there.
    taught = torch.maximum(generated, truth.labelled.amax(1)[..., None, None])
    # And nothing is known of a real person who has only a box.
    known = torch.maximum(torch.maximum(generated, 1 - F.max_pool2d(mask, STRIDE)), (necks > 0.1).float())
    people = truth.counted.sum().clamp(min=1)

    # Each cell learns the pose of the person whose neck is nearest.
    columns_of = torch.cat([u, v, z, truth.visible, truth.labelled, truth.exact], 2).transpose(1, 2)
    at_cells = columns_of.gather(2, nearest.flatten(2).expand(-1, 6 * J, -1)).unflatten(2, maps.shape[2:])
    u, v, z, visible, labelled, exact = at_cells.split(J, 1)
    depth = z[:, NECK, None]
    wanted = torch.cat([(u - columns) * depth / FOCAL, (v - rows[:, None]) * depth / FOCAL, z - depth], 1)
    across, down, deeper = (maps[:, layout.ACROSS : layout.VISIBLE] - (wanted / UNIT).clamp(-8, 8)).split(
        J, 1
    )
    weight = necks * (necks > 0.4) * labelled
    outline = _entropy(F.pixel_shuffle(maps[:, layout.MASK :], 2), F.avg_pool2d(mask, 2))
    return {
        "joints": (_focal(maps[:, :J], bumps.amax(1)) * importance * taught * known).sum() / people / 10,
        "necks": (_focal(maps[:, layout.PERSON, None], necks) * known).sum() / people / 2,
        "poses": 1.5 * _average((across.abs() + down.abs() + deeper.abs() * exact) * importance, weight),
        "visible": 0.5 * _average(_entropy(maps[:, layout.VISIBLE : layout.MASK], visible), weight),
        "mask": 3 * _average(outline, generated),
    }


def judge_loss(verdict: Verdict, miss: Tensor, known: Tensor, person: Tensor) -> dict[str, Tensor]:
    """Against the arrays of `lessons.Lessons`. The components have heavy tails, as Student's t does."""
    (visible, labelled, exact), (gap, counted) = known.unbind(2), person.unbind(1)
    error, (flat_scale, depth_scale) = verdict.shift - miss, verdict.scale.unbind(3)
    flat = (error[..., :2].square().sum(3) + 1e-6).sqrt() / flat_scale.exp()
    deep = error[..., 2].abs() / depth_scale.exp()
    likelihood = verdict.share - 2 * flat_scale - 5 * torch.log1p(flat / 2)
    likelihood = likelihood - exact[..., None] * (depth_scale + 3 * torch.log1p(deep / 2))
    weight = ((gap < TAUGHT) * (0.3 + 0.7 * counted))[:, None] * labelled * _importance(miss.device)
    return {
        "joints": -_average(likelihood.logsumexp(2), weight),
        "visible": _average(_entropy(verdict.visible, visible), weight),
        "score": 2 * _entropy(verdict.score, (gap < REAL) * counted).mean(),
    }
