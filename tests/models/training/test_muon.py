import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from clavicle.models.training.network.muon import Muon  # noqa: E402


@pytest.mark.parametrize("shape", [(8, 40), (40, 8), (8, 4, 3, 3)])
def test_steps_agree_with_pytorchs_own(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours = start.to(memory_format=torch.channels_last) if len(shape) == 4 else start.clone()
    theirs = start.flatten(1).clone()
    optimisers = (
        Muon([ours], 0.1, torch.float32),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(5):
        ours.grad = torch.randn_like(ours)
        theirs.grad = ours.grad.flatten(1).clone()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.1
            optimiser.step()
    moved = (theirs - start.flatten(1)).norm()
    assert (ours.flatten(1) - theirs).norm() < 0.03 * moved
