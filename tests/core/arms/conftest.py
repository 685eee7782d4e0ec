import numpy as np
import pytest

from clavicle.core.arms.ransac import ARM_THICKNESS
from clavicle.models.store import ModelFolder


@pytest.fixture(scope="session")
def models():
    return ModelFolder().arrays("forest"), ModelFolder().arrays("arms")


@pytest.fixture
def arm():
    """A shoulder, an elbow and a wrist."""
    return np.array([[0.2, -0.3, 2.5], [0.27, -0.05, 2.45], [0.06, -0.02, 2.35]])


@pytest.fixture
def paint():
    """Makes the points and maps of rods, each given as its two ends and {part: probability}."""

    def paint(*rods):
        points, maps = [], []
        for start, end, parts in rods:
            aside = np.cross(end - start, start)
            aside /= np.linalg.norm(aside)
            for t in np.linspace(0, 1, round(np.linalg.norm(end - start) / 0.02)):
                for offset in (-0.02, 0, 0.02):
                    point = start + t * (end - start) + offset * aside
                    points.append(point * (1 - ARM_THICKNESS / np.linalg.norm(point)))
                    maps.append([parts.get(part, 0) for part in range(8)])
        return np.array(points, np.float32).reshape(-1, 3), np.array(maps, np.float32).reshape(-1, 8)

    return paint
