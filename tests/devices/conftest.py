from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

import numpy as np
import pytest
from hypothesis import strategies as st

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices import SourceInfo, open_source, open_writer


@pytest.fixture(scope="session")
def info():
    camera = Camera(64, 48, 58.5, 59.25, 30.75, 24.5)
    captured = datetime(2026, 3, 1, 9, 30, tzinfo=UTC)
    return SourceInfo("scene", camera, 30, 8, has_color=True, serial="A17", captured=captured)


@pytest.fixture(scope="session")
def frames(info):
    """Eight frames at uneven times, each with its own noise, and as red as 30 times its index."""
    random = np.random.default_rng(0)
    made = []
    for index, time in enumerate([0, 0.033, 0.067, 0.1, 0.134, 0.167, 0.5, 0.533]):
        depth = (1000 + 20 * np.arange(64) + random.integers(0, 9, (48, 64))).astype(np.uint16)
        depth[10:20, 5 + index : 30] = 0
        color = np.full((48, 64, 3), (30 * index, 100, 200), np.uint8)
        made.append(Frame(depth, info.camera, index, time, color=color))
    return made


@pytest.fixture(scope="session")
def record(info, frames):
    def record(path, info=info, frames=frames, **options):
        with open_writer(path, info, **options) as writer:
            for frame in frames:
                writer.write(frame)
        return path

    return record


@pytest.fixture(scope="session")
def events_of():
    def events_of(path, **options):
        with open_source(path, **options) as source:
            return list(source.events())

    return events_of


@pytest.fixture(scope="session")
def fuzz():
    """Damage a file's bytes as hypothesis chooses. Reading must give sound frames, or a clear error."""

    def fuzz(data, original, path):
        damaged = bytearray(original)
        place = st.integers(0, len(original) - 1) | st.integers(0, min(len(original), 1500) - 1)
        patch = st.binary(min_size=1, max_size=8) | st.sampled_from(
            [b"\xff" * 4, b"\0" * 64, b"\xff\xff\xff\x7f"]
        )
        for at, new in data.draw(st.lists(st.tuples(place, patch), max_size=6)):
            damaged[at : at + len(new)] = new
        path.write_bytes(damaged[: data.draw(st.none() | place)])
        with suppress(ClavicleError), open_source(path) as source:
            assert source.info.frames == len(source.times) < 1000
            assert np.isfinite(source.times).all()
            assert (np.diff(source.times) >= 0).all()
            for frame in islice(source, 20):
                assert frame.camera == source.info.camera
                assert frame.color is None or frame.color.shape == (*frame.depth.shape, 3)

    return fuzz
