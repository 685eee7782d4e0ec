"""Train the first paper's flexible mixtures of parts, on generated scenes or on users' labelled frames."""

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from clavicle.core.errors import ClavicleError
from clavicle.core.templates.grid import LEVELS, Appearance, Pyramid
from clavicle.core.templates.model import Templates
from clavicle.models.data.example import Example
from clavicle.models.training.templates.calibration import calibrate
from clavicle.models.training.templates.lazy import Lazy
from clavicle.models.training.templates.mining import MINED_FRAMES, learn_with_mining
from clavicle.models.training.templates.mixtures import TYPES, assign_types, first_pose_model
from clavicle.models.training.templates.windows import Positive, heads, mirrored, pose_windows

HELD_OUT, MOST_HELD_OUT = 7, 600  # one frame in so many, up to so many, is kept for the readout
MOST_PEOPLE = 60_000  # windows, mirror images included; each takes about 70 kB with HDD


def train_templates(
    examples: Sequence[Example],
    descriptors: Sequence[str] = ("hdd",),
    pairwise: str = "3d4",
    clustering: str = "2d",
    seed: int = 0,
    rounds: int = 3,
    slab: float = Appearance.slab,
) -> dict[str, np.ndarray]:
    """The arrays of a `TemplateDetector`.

    Parameters
    ----------
    examples : sequence of Example
        Each is read a few times, and none is kept. Labels in 2D are enough. Everyone in a frame must have
        at least a box, since the rest of the frame is taken to be empty.
    descriptors : sequence of "ihog", "dhog", "honv" and "hdd"
    pairwise : "2d", "3d1", "3d2", "3d3" or "3d4"
    clustering : "2d" or "3d"
    rounds : int
        Passes over the windows, with a search for false alarms between each two.
    slab : float
        See `Appearance`.
    """
    appearance, rng = Appearance(tuple(dict.fromkeys(descriptors)), slab), np.random.default_rng(seed)
    order = rng.permutation(len(examples)).tolist()
    count = min(len(order) // HELD_OUT, MOST_HELD_OUT)
    training_set = Lazy(examples.__getitem__, order[count:])
    arrays = learn_templates(training_set, appearance, pairwise, clustering, seed, rounds).arrays()
    held_out = tqdm(
        Lazy(examples.__getitem__, order[:count]), "readout", unit=" frames", disable=None, leave=False
    )
    return arrays | calibrate(Templates.from_arrays(arrays), held_out)


def learn_templates(
    examples: Sequence[Example],
    appearance: Appearance,
    pairwise: str,
    clustering: str,
    seed: int,
    rounds: int,
    mined_frames: int = MINED_FRAMES,
) -> Templates:
    """The paper's own model, with no readout."""
    rng = np.random.default_rng(seed)
    people: list[Positive] = []
    for example in tqdm(examples, "people", unit=" frames", disable=None, leave=False):
        for view in (example, mirrored(example)):
            people += pose_windows(Pyramid(view.frame, appearance), view)
        if len(people) >= MOST_PEOPLE:
            break
    if len(people) < 2 * TYPES:
        raise ClavicleError(
            f"The templates need at least {TYPES} people to learn from, and hundreds to learn well. These "
            f"frames have {len(people) // 2} with a labelled head in sight, {LEVELS[0]:.1f} to "
            f"{LEVELS[-1]:.1f} m away. Label more, and check the depth's unit."
        )
    people = assign_types(people, clustering, rng)
    first = first_pose_model(people, appearance, pairwise)
    return learn_with_mining(first, people, examples, heads, rounds, mined_frames, rng)
