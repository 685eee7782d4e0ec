from dataclasses import replace
from itertools import islice, repeat

import numpy as np
import pytest
from scipy.special import expit

torch = pytest.importorskip("torch", reason="needs the train extra")

from torch.utils.data import default_collate  # noqa: E402

from clavicle.core.camera import Camera  # noqa: E402
from clavicle.core.skeleton import LEG_JOINTS, SHOULDERS, J  # noqa: E402
from clavicle.models.loading import load_detector  # noqa: E402
from clavicle.models.store import ModelFolder  # noqa: E402
from clavicle.models.synthesis import Recipe, generate  # noqa: E402
from clavicle.models.training.network import loop  # noqa: E402
from clavicle.models.training.network.batches import Batches  # noqa: E402
from clavicle.models.training.network.parts import starting_network  # noqa: E402
from clavicle.models.training.network.proposal_targets import judge_targets  # noqa: E402
from clavicle.models.training.network.trunk_targets import trunk_targets  # noqa: E402
from clavicle.models.training.samples import generated_samples, labelled_samples, reframed_samples  # noqa: E402

CROWD = Recipe(people=4, theatre=0, overhead=0, still_life=0, posture="standing")
WINDOW = Camera(224, 160, 176, 176, 111.5, 79.5)


def shipped(part):
    return starting_network(part, ModelFolder())[0].eval().requires_grad_(False)


@pytest.fixture(scope="module")
def detector():
    return load_detector(ModelFolder())


def test_the_shipped_graphs_match_the_shipped_weights(detector):
    found = detector.proposer(generate(3_000_001, CROWD).frame)
    exact = shipped("trunk")(torch.from_numpy(found.trunk.depth[None, None]))[1][0, ..., :J].sigmoid().numpy()
    assert exact.max() > 0.7
    assert np.abs(expit(found.trunk.outputs[..., :J]) - exact)[exact > 0.2].mean() < 0.03

    judge = shipped("judge")
    expected = judge(*(torch.from_numpy(found.tensors[name]) for name in judge.inputs))
    for output, exact in zip(detector.judge(**found.tensors), expected, strict=True):
        assert output == pytest.approx(exact.numpy(), abs=0.05)


def test_joints_stay_on_their_people_and_sides_through_reframing():
    on_people, lefts = [], []
    for sample in generated_samples(replace(CROWD, turn=0.3), [WINDOW], 2, 16, 0):
        people = sample.people
        u, v = people.xy[people.visible].round().astype(int).T
        on_people.extend(sample.mask[v, u])
        lefts.extend(np.diff(people.xy[:, SHOULDERS, 0]).ravel() < 0)
    assert len(on_people) > 300 and np.mean(on_people) > 0.95 and np.mean(lefts) > 0.85


def test_a_wide_frame_labelled_without_depth_or_legs_still_teaches(detector):
    examples = [
        generate(seed, replace(CROWD, camera=Camera(848, 480, 424, 424, 423, 239))) for seed in range(4)
    ]
    for example in examples:
        example.labels.xyz[:], example.labels.xy[:, LEG_JOINTS] = np.nan, np.nan
        example.labels.visible[:, LEG_JOINTS] = False
    samples = labelled_samples(examples)
    terms = shipped("trunk").loss(
        default_collate([*map(trunk_targets, islice(reframed_samples(samples, WINDOW, 0), 8))])
    )
    assert terms["mask"] == 0 and 0 < terms["poses"] < 2

    targets = default_collate(
        [each for sample in samples for each in judge_targets(detector.proposer, sample, None)]
    )
    assert not targets.exact.any() and shipped("judge").loss(targets)["joints"] < -3


def test_someone_with_only_a_box_is_not_taught_as_no_one(detector):
    example = generate(3_000_001, CROWD)
    example.labels.xy[:], example.labels.visible[:] = np.nan, False
    penalties, mistakes = [], []
    for labels in example.labels, example.labels[[]]:
        sample = next(reframed_samples(labelled_samples([replace(example, labels=labels)]), WINDOW, 0))
        mistakes.append(len(judge_targets(detector.proposer, sample, None)))
        penalties.append(shipped("trunk").loss(default_collate([trunk_targets(sample)]))["heatmaps"])
    assert penalties[0] < 0.3 * penalties[1] and mistakes[0] <= mistakes[1] - 2


def test_each_source_has_its_share_of_a_batch_even_once_it_has_ended():
    sources = [lambda seed: iter([1, 2]), lambda seed: repeat(-1)]
    *_, batch = islice(Batches(sources, lambda: lambda sample, _: [sample], 8, 2, 100), 5)
    assert set(batch[:4].tolist()) <= {1, 2} and batch[4:].tolist() == [-1] * 4


def test_an_interrupted_run_goes_on_from_its_checkpoint(tmp_path, monkeypatch, training_clock):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 1e-9)
    seen, starts = [], []

    class Line(torch.nn.Linear):
        def loss(self, interrupt_at):
            seen.append((self.weight.item(), self.bias.item()))
            if len(seen) == interrupt_at:
                raise KeyboardInterrupt
            return {"miss": (self(torch.ones(1)) - 5).square().sum()}

    def fit(interrupt_at):
        def batches(steps):
            starts.append(steps)
            return repeat(interrupt_at)

        return loop.fit(Line(1, 1), batches, loop.Schedule(0.05, 0.05), tmp_path / "line.checkpoint")

    with pytest.raises(KeyboardInterrupt):
        fit(10)
    assert fit(None) == len(seen) - 1 and starts == [0, 9]
    assert seen[10] == seen[9] and all(np.greater(seen[-1], seen[0]))
