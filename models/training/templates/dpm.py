"""A deformable part model from boxes alone (Felzenszwalb et al., 2010), on the same descriptors and solver.

It is a star whose types are its components. The root filter is five tiles, held rigidly over the box.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from clavicle.core.errors import ClavicleError
from clavicle.core.templates.boxes import layout
from clavicle.core.templates.grid import PITCH, SIDE, Appearance, Pyramid, level_for
from clavicle.core.templates.model import Templates
from clavicle.models.data.example import Example
from clavicle.models.training.templates.calibration import ridge
from clavicle.models.training.templates.learner import complete
from clavicle.models.training.templates.mining import MINED_FRAMES, learn_with_mining
from clavicle.models.training.templates.mixtures import first_model
from clavicle.models.training.templates.windows import Positive, cells_of, mirrored, window_at

COMPONENTS, TILES, PARTS = 3, 5, 4
RIGID = -1000.0  # as a spring, or as the bias between two components


def train_dpm(
    examples: Sequence[Example],
    appearance: Appearance,
    seed: int = 0,
    rounds: int = 3,
    mined_frames: int = MINED_FRAMES,
) -> dict[str, np.ndarray]:
    """The arrays of a `BoxDetector`. Of the labels it reads only `box` and `difficult`."""
    rng = np.random.default_rng(seed)
    cut = [
        pair
        for example in examples
        for view in (example, mirrored(example))
        for pair in _windows(view, appearance)
    ]
    if len(cut) < 2 * COMPONENTS:
        raise ClavicleError(
            f"A part model needs at least {COMPONENTS} boxes round people in range. Label more."
        )
    corners = np.array([corner for _, corner in cut])
    sizes = corners[:, 1] - corners[:, 0]
    component = np.argsort(np.argsort(sizes[:, 0] / sizes[:, 1])) * COMPONENTS // len(cut)

    def people(parts: int) -> list[Positive]:
        places = np.full((parts - 1, 2), np.nan)
        return [
            Positive(window.grid, np.vstack([window.places, places]), np.full(parts, kind))
            for (window, _), kind in zip(cut, component, strict=True)
        ]

    extents = np.array([np.median(corners[component == kind], axis=0) for kind in range(COMPONENTS)])
    model = learn_with_mining(
        _root_filter(appearance, extents), people(TILES), examples, chests, 1, 0, rng, poses=False
    )
    model = learn_with_mining(
        _with_parts(model), people(TILES + PARTS), examples, chests, rounds, mined_frames, rng, poses=False
    )

    inputs, targets = np.zeros((len(cut), 2 * (TILES + PARTS) - 1)), np.full(corners.shape, np.nan)
    for row, window in enumerate(people(TILES + PARTS)):
        if match := complete(model, window, model.scores(window.grid, window.near_root())):
            inputs[row], targets[row] = layout(match), corners[row] + window.places[0] - match.cells[0]
    weights = [
        [
            ridge(inputs[component == kind], target, usual * np.eye(inputs.shape[1])[0])
            for target, usual in zip(
                targets[component == kind].reshape(-1, 4).T, extents[kind].ravel(), strict=True
            )
        ]
        for kind in range(COMPONENTS)
    ]
    return model.arrays() | {"corners": np.array(weights)}


def chests(example: Example) -> np.ndarray:
    """Each person's root (N, 2) in pixels: a little above the middle of their box."""
    return example.labels.box[:, :2] + example.labels.box[:, 2:] * (0.5, 0.4)


def _windows(example: Example, appearance: Appearance) -> list[tuple[Positive, np.ndarray]]:
    """Each person's window, and their box's corners (2, 2) in cells from the root."""
    pyramid, windows, normal = Pyramid(example.frame, appearance), [], ~example.labels.difficult
    for root, box in zip(chests(example)[normal], example.labels.box[normal], strict=True):
        (left, top), (right, bottom) = np.rint([root - box[2:] / 8, root + box[2:] / 8]).astype(int).clip(0)
        middle = pyramid.depth[top : bottom + 1, left : right + 1]
        if (
            middle.size
            and (distance := level_for(np.median(middle)))
            and (grid := window_at(pyramid, root, distance))
        ):
            place, *corners = cells_of(pyramid, grid, np.array([root, box[:2], box[:2] + box[2:]]))
            windows.append((Positive(grid, place[None], np.zeros(1, int)), corners - place))
    return windows


def _star(appearance: Appearance, offsets: np.ndarray) -> Templates:
    """A blank model with its parts at offsets (P, T, 2) in cells from the root."""
    anchors = np.zeros((*offsets.shape[:2], 6))
    anchors[..., 1:3] = offsets * PITCH
    bias = np.tile(RIGID * (1 - np.eye(COMPONENTS)), (len(offsets), 1, 1))
    model = first_model(appearance, "2d", np.r_[-1, np.zeros(len(offsets) - 1, int)], anchors, bias)
    model.pairwise.weights[:TILES, ..., 1::2] = RIGID
    return model


def _root_filter(appearance: Appearance, extents: np.ndarray) -> Templates:
    """One tile on the root, and one in each corner of each component's usual box (T, 2, 2)."""
    (left, top), (right, bottom) = np.rint(extents + np.array([[2], [-2]])).clip(-5, 5).transpose(1, 2, 0)
    offsets = np.array([(0 * left, 0 * top), (left, top), (right, top), (left, bottom), (right, bottom)])
    return _star(appearance, offsets.transpose(0, 2, 1))


def _with_parts(root: Templates) -> Templates:
    """Start each part as a copy of the place where the root filter's positive weights are strongest."""
    tiles = np.rint(root.pairwise.anchors[..., 1:3] / PITCH).astype(int)
    offsets, filters = (
        np.zeros((PARTS, COMPONENTS, 2), int),
        np.zeros((PARTS, *root.filters.shape[1:]), np.float32),
    )
    for kind in range(COMPONENTS):
        corner = tiles[:, kind].min(axis=0)
        whole = np.zeros(
            (*(np.ptp(tiles[:, kind], axis=0)[::-1] + SIDE), root.appearance.channels), np.float32
        )
        for (x, y), tile in zip(tiles[:, kind] - corner, root.filters[:, kind], strict=True):
            whole[y : y + SIDE, x : x + SIDE] += tile
        energy = (np.maximum(whole, 0) ** 2).sum(axis=2)
        for part in range(PARTS):
            sums = sliding_window_view(energy, (SIDE, SIDE)).sum(axis=(2, 3))
            y, x = np.unravel_index(sums.argmax(), sums.shape)
            offsets[part, kind], filters[part, kind] = (
                np.add(corner, (x, y)),
                whole[y : y + SIDE, x : x + SIDE] / 2,
            )
            energy[y : y + SIDE, x : x + SIDE] = 0
    model = _star(root.appearance, np.concatenate([tiles, offsets]))
    return replace(model, filters=np.concatenate([root.filters / 2, filters]))
