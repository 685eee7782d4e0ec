import itertools
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "spawn" in item.fixturenames:  # a process of its own takes a second to start
            item.add_marker("slow")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and evaluation sets, which is not part of the project."""
    if "CLAVICLE_DATA" not in os.environ:
        pytest.skip("CLAVICLE_DATA is not set")
    return Path(os.environ["CLAVICLE_DATA"])


@pytest.fixture
def training_clock(monkeypatch):
    """Each step of training takes 0.1 s, however fast the machine is."""
    loop = pytest.importorskip("clavicle.models.training.network.loop", reason="needs the train extra")
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=itertools.count(0, 0.1).__next__))
