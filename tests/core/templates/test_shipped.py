import numpy as np
import pytest

from clavicle.core.frame import Frame
from clavicle.core.skeleton import LEG_JOINTS, UPPER_JOINTS
from clavicle.core.templates import TemplateDetector
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.scene import XTION


@pytest.fixture(scope="module")
def detector():
    return TemplateDetector(ModelFolder().arrays("templates"))


@pytest.mark.parametrize("size", [(320, 240), (640, 480)])
def test_it_places_most_joints_of_people_who_stand_alone(detector, size):
    recipe = Recipe(
        XTION.resized(*size), theatre=0, overhead=0, still_life=0, people=1, posture="standing", clutter=0
    )
    examples = (generate(2_000_000 + seed, recipe) for seed in range(14))
    right = []
    for example in (example for example in examples if (~example.labels.difficult).any()):
        poses = detector.assemble(example.frame, detector.detect(example.frame))
        assert np.isnan(poses.xyz[:, LEG_JOINTS]).all()
        gaps = np.linalg.norm(poses.xyz - example.labels.xyz, axis=2)[:, UPPER_JOINTS]
        right.append((gaps < 0.2).mean(axis=1).max(initial=0))
    assert np.mean(right) > 0.55


@pytest.mark.parametrize("millimetres", [0, 1, 2000, 65535])
def test_a_blank_frame_holds_no_one(detector, millimetres):
    frame = Frame(np.full((480, 640), millimetres, np.uint16), XTION)
    assert len(detector.assemble(frame, detector.detect(frame))) == 0
