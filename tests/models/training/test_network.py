from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from clavicle.core.camera import Camera  # noqa: E402
from clavicle.core.evidence.layout import pad, shrink  # noqa: E402
from clavicle.core.evidence.network import Sketcher, open_session  # noqa: E402
from clavicle.core.people import J  # noqa: E402
from clavicle.models.store import ModelFolder  # noqa: E402
from clavicle.models.synthesis import Recipe, generate  # noqa: E402
from clavicle.models.training.network import loop  # noqa: E402
from clavicle.models.training.network.augment import augment  # noqa: E402
from clavicle.models.training.network.judge import Judge  # noqa: E402
from clavicle.models.training.network.lessons import draw_lessons  # noqa: E402
from clavicle.models.training.network.loss import judge_loss, trunk_loss  # noqa: E402
from clavicle.models.training.network.samples import generate_samples, labelled_samples  # noqa: E402
from clavicle.models.training.network.trunk import Trunk  # noqa: E402
from clavicle.models.training.network.weights import with_weights  # noqa: E402

CROWD = Recipe(people=4, theatre=0, overhead=0, still_life=0)
SHIPPED = ModelFolder()


@pytest.fixture(scope="module")
def trunk():
    return with_weights(Trunk(), SHIPPED.arrays("trunk")).eval().requires_grad_(False)


@pytest.fixture(scope="module")
def judge():
    return with_weights(Judge(), SHIPPED.arrays("judge")).requires_grad_(False)


def test_the_shipped_graphs_match_the_shipped_weights(trunk, judge):
    z = pad(shrink(generate(3_000_001, CROWD).frame)[0])
    found = Sketcher(SHIPPED.read("trunk.onnx"))(z)
    exact = trunk(torch.from_numpy(z[None, None]))[1][0, ..., : J + 1].sigmoid().numpy()
    assert exact.max() > 0.8
    assert np.abs(1 / (1 + np.exp(-found.maps[..., : J + 1])) - exact)[exact > 0.2].mean() < 0.03

    inputs = {"tokens": found.tokens, "context": found.context}
    outputs = open_session(SHIPPED.read("judge.onnx")).run(None, inputs)
    for output, expected in zip(outputs, judge(*map(torch.from_numpy, inputs.values())), strict=True):
        assert output == pytest.approx(expected.numpy(), abs=0.03)


def test_joints_stay_on_their_people_through_augmentation():
    torch.manual_seed(0)
    _, mask, joints = augment(*map(torch.from_numpy, generate_samples(range(16), CROWD)))
    image, person, joint = np.nonzero(joints[..., 3].numpy() == 1)
    u, v = joints[image, person, joint, :2].round().long().T
    assert len(u) > 200
    assert mask[image, 0, v, u].mean() > 0.95


def test_a_wide_frame_labelled_without_depth_or_legs_still_teaches(trunk, judge):
    wide = replace(CROWD, camera=Camera(848, 480, 424, 424, 423, 239))
    examples = [generate(seed, wide) for seed in range(4)]
    for example in examples:
        example.labels.xyz[:], example.labels.xy[:, 10:] = np.nan, np.nan
    samples = labelled_samples(examples, np.random.default_rng(0))

    torch.manual_seed(0)
    depth, joints, generated = map(torch.from_numpy, samples)
    z, mask, joints = augment(depth, joints, generated)
    terms = trunk_loss(trunk(z)[1], mask, joints, generated)
    assert terms["mask"] == 0
    assert 0 < terms["poses"] < 1.5

    lessons = draw_lessons(Sketcher(SHIPPED.read("trunk.onnx")), samples, 0)
    tokens, context, *truth = (torch.from_numpy(column).float() for column in lessons)
    assert not lessons.known[:, :, 2].any()
    assert judge_loss(judge(tokens, context), *truth)["joints"] < -3


def test_someone_with_only_a_box_is_not_taught_as_no_one(trunk):
    example = generate(3_000_001, CROWD)
    example.labels.xy[:], example.labels.visible[:] = np.nan, False
    sketcher, penalties, sketches = Sketcher(SHIPPED.read("trunk.onnx")), [], []
    for labels in example.labels, example.labels[[]]:
        samples = labelled_samples([replace(example, labels=labels)], np.random.default_rng(0))
        sketches.append(len(draw_lessons(sketcher, samples, 0).tokens))
        depth, joints, generated = map(torch.from_numpy, samples)
        z, mask, joints = augment(depth, joints, generated)
        penalties.append(trunk_loss(trunk(z)[1], mask, joints, generated)["necks"])
    assert penalties[0] < 0.1 * penalties[1]
    assert sketches[0] <= sketches[1] - 2


def test_an_interrupted_run_goes_on_from_its_checkpoint(tmp_path, monkeypatch, training_clock):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 1e-9)
    schedule, checkpoint, seen = loop.Schedule(0.05, 0.05), tmp_path / "line.checkpoint", []

    def fit(line, interrupt_at=None):
        def loss():
            seen.append(line.bias.item())
            if len(seen) == interrupt_at:
                raise KeyboardInterrupt
            return {"miss": (line(torch.ones(1)) - 5).square().sum()}

        return loop.fit(line, loss, schedule, checkpoint)

    with pytest.raises(KeyboardInterrupt):
        fit(torch.nn.Linear(1, 1), interrupt_at=10)
    assert loop.steps_taken(checkpoint) == 9
    steps = fit(torch.nn.Linear(1, 1))
    assert seen[10] == seen[9] != seen[0]
    assert steps == len(seen) - 1
