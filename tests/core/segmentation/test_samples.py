from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clavicle.core.camera import Camera
from clavicle.core.frame import Frame
from clavicle.core.observations import NO_ONE
from clavicle.core.segmentation import capsules as c
from clavicle.core.segmentation import owner_image
from clavicle.core.segmentation import samples as o
from clavicle.core.segmentation.samples import sample_people
from clavicle.core.skeleton import LEG_JOINTS


def gaps_to_capsules(points, joints):
    """(K, N, C) metres outside each capsule."""
    a, b = joints[:, c.FROM], joints[:, c.TO]
    start, line = a + c.START[:, None] * (b - a), (c.END - c.START)[:, None] * (b - a)
    offset = points[:, None, None] - start
    t = ((offset * line).sum(-1) / (line * line).sum(-1)).clip(0, 1)
    return np.linalg.norm(offset - t[..., None] * line, axis=-1) - c.RADIUS


@pytest.mark.parametrize("masked", [True, False])
def test_each_sample_is_its_nearest_persons_and_within_reach(crowd, masked):
    _, people, mask, _ = crowd
    samples = sample_people(people, mask if masked else None)
    gaps = gaps_to_capsules(samples.xyz, people.xyz).min(axis=2)
    own = gaps[np.arange(len(gaps)), samples.place[:, 0]]
    assert set(samples.place[:, 0]) == set(range(len(people)))
    assert np.all(own <= gaps.min(axis=1) + 1e-5)
    assert own.max() <= (o.REACH_IN_MASK if masked else o.REACH_UNMASKED) + 1e-5
    assert len(np.unique(samples.pixel[:, :2], axis=0)) == len(own)


def test_samples_are_the_frames_own_points(crowd):
    example, people, mask, _ = crowd
    frame, samples = example.frame, sample_people(people, mask)
    uv = samples.pixel[:, :2]
    np.testing.assert_allclose(
        samples.xyz, frame.camera.back_project(uv, frame.metres()[*uv.T[::-1]]), atol=1e-5
    )
    assert (samples.patches != o.BACKGROUND).sum() == len(uv)
    assert np.all(samples.patches[*samples.place.T] != o.BACKGROUND)


def test_the_owner_image_shows_each_person_and_little_else(crowd):
    example, people, mask, ids = crowd
    people = replace(people, owner=owner_image(sample_people(people, mask), example.frame.camera))
    rows = people.owner_image()
    assert np.mean((example.owner == ids[rows])[rows != NO_ONE]) > 0.7
    assert np.mean((rows != NO_ONE)[np.isin(example.owner, ids) & (example.frame.depth > 0)]) > 0.85
    assert ((people[[2]].owner_image() == 0) == (rows == 2)).all()


def test_context_holds_the_gaps_in_centimetres(crowd):
    _, people, mask, _ = crowd
    samples = sample_people(people, mask)
    gaps = gaps_to_capsules(samples.xyz, people.xyz)[np.arange(len(samples.xyz)), samples.place[:, 0]]
    gaps = 100 * np.stack([gaps[:, part == c.PART].min(axis=1) for part in range(o.CLASSES)], axis=1).clip(
        max=1
    )
    leads = np.stack([gaps[:, n] - np.delete(gaps, n, axis=1).min(axis=1) for n in range(o.CLASSES)], axis=1)
    np.testing.assert_allclose(samples.context[:, o.GAPS : o.LEADS], gaps, atol=1.01)
    np.testing.assert_allclose(samples.context[:, o.LEADS : o.ALONG], leads.clip(-100, 100), atol=1.01)
    assert not samples.context[:, 0].any()


def test_the_pitch_is_metric_at_any_resolution_and_depth_unit(crowd):
    example, people, mask, _ = crowd
    frame = example.frame
    doubled = Frame(
        frame.depth.repeat(2, 0).repeat(2, 1) * 4, frame.camera.resized(1280, 960), depth_scale=0.00025
    )
    counts = [len(sample_people(replace(people, frame=f), mask).place) for f in (frame, doubled)]
    assert counts[1] == pytest.approx(counts[0], rel=0.02)


def test_nothing_is_sampled_outside_the_mask_or_without_depth(crowd):
    example, people, _, _ = crowd
    frame, split = example.frame, np.full((1, 64), -9, np.float32)
    middle = int(np.median(sample_people(people, None).pixel[:, 0])) // 10
    split[0, :middle] = 9
    assert 10 * middle - 20 < sample_people(people, split).pixel[:, 0].max() < 10 * middle
    assert len(sample_people(replace(people, frame=replace(frame, depth=0 * frame.depth)), None).place) == 0


def test_a_person_needs_no_legs(crowd):
    _, people, _, _ = crowd
    xyz = people.xyz.copy()
    xyz[:, LEG_JOINTS] = np.nan
    samples = sample_people(replace(people, xyz=xyz), None)
    assert set(samples.place[:, 0]) == set(range(len(people)))
    assert np.nanmin(gaps_to_capsules(samples.xyz, xyz), axis=(1, 2)).max() <= o.REACH_UNMASKED + 1e-5


@given(
    st.tuples(st.floats(-3, 3), st.floats(-3, 3), st.floats(-1, 9)),
    st.floats(0, 5),
    st.tuples(st.integers(1, 90), st.integers(1, 90)),
)
def test_samples_stay_inside_the_picture_wherever_the_person_is(crowd, centre, scale, size):
    people, (width, height) = crowd[1][:1], size
    xyz = (people.xyz - people.xyz.mean(axis=1)) * scale + centre
    depth = np.full((height, width), max(1000 * centre[2], 1), np.uint16)
    frame = Frame(depth, Camera(width, height, 40, 45, width / 2, height / 2))
    samples = sample_people(replace(people, xyz=xyz, frame=frame), np.zeros((3, 4), np.float32))
    assert np.all((samples.pixel[:, :2] >= 0) & (samples.pixel[:, :2] < size))
    assert np.all((samples.place[:, 1] > 0) & (samples.place[:, 1] < o.CELLS - 1))
