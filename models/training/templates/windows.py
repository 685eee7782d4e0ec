"""Cut labelled frames into the small grids that training works on."""

from dataclasses import dataclass, replace

import numpy as np

from clavicle.core.frame import Frame
from clavicle.core.skeleton import HEAD, MIRRORED
from clavicle.core.templates.grid import NOTHING, Grid, Pyramid, level_for
from clavicle.core.templates.readout import JOINT_OF_PART
from clavicle.models.data.example import Example, Labels

BEFORE, AFTER = np.array([10, 7]), np.array([11, 12])  # columns and rows of a window round its root
SAME_PERSON = 3.0  # cells: a root this near to a labelled one is no false alarm


@dataclass(frozen=True, eq=False)
class Positive:
    """A window round one person.

    Attributes
    ----------
    places : (P, 2) float
        Each part's column and row; NaN where it is left to the model.
    types : (P,) int
        -1 where it is left to the model.
    """

    grid: Grid
    places: np.ndarray
    types: np.ndarray

    def gaps(self) -> np.ndarray:
        """(P, H, W): how many cells each cell is from each part's label, or 0 if it has none."""
        height, width = self.grid.depth.shape
        rows, columns = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
        u, v = self.places.T.astype(np.float32)[..., None, None]
        return np.nan_to_num(np.sqrt((columns - u) ** 2 + (rows - v) ** 2))

    def near_root(self) -> np.ndarray:
        """(H, W) bool: where a root would be this person's."""
        return self.gaps()[0] < SAME_PERSON


@dataclass(frozen=True, eq=False)
class Negative:
    """A window, and the cells (H, W) in it that are no one's root."""

    grid: Grid
    roots: np.ndarray


def mirrored(example: Example) -> Example:
    """The same example seen in a mirror."""
    frame, labels = example.frame, example.labels
    last = frame.camera.width - 1
    color = None if frame.color is None else np.ascontiguousarray(frame.color[:, ::-1])
    box = labels.box.copy()
    box[:, 0] = last - box[:, 0] - box[:, 2]
    xy, xyz = labels.xy[:, MIRRORED] * (-1, 1) + (last, 0), labels.xyz[:, MIRRORED] * (-1, 1, 1)
    return Example(
        replace(
            frame,
            depth=np.ascontiguousarray(frame.depth[:, ::-1]),
            camera=frame.camera.mirrored(),
            color=color,
        ),
        replace(labels, box=box, xy=xy, xyz=xyz, visible=labels.visible[:, MIRRORED]),
    )


def joint_pixels(frame: Frame, labels: Labels) -> np.ndarray:
    """Joints (N, 14, 2), with those outside the image too where their place in 3D is known."""
    return np.where(np.isfinite(labels.xy), labels.xy, frame.camera.project(labels.xyz))


def heads(example: Example) -> np.ndarray:
    """Each person's root (N, 2) in pixels; NaN if it is not known."""
    return joint_pixels(example.frame, example.labels)[:, HEAD]


def cells_of(pyramid: Pyramid, grid: Grid, uv: np.ndarray) -> np.ndarray:
    """The frame's pixels (..., 2) as a grid's columns and rows."""
    return grid.camera.project(pyramid.camera.back_project(uv, np.ones(uv.shape[:-1])))


def window_at(pyramid: Pyramid, uv: np.ndarray, distance: float | None = None) -> Grid | None:
    """The window round a root at a pixel, on the level that the depth there chooses, unless one is given."""
    if distance is None:
        u, v = np.rint(uv).astype(int).clip(0)
        radius = max(round(pyramid.camera.fx / 200), 1)
        patch = pyramid.depth[max(v - radius, 0) : v + radius + 1, max(u - radius, 0) : u + radius + 1]
        distance = level_for(np.median(patch) if patch.size else NOTHING)
    if distance is None:
        return None
    root = pyramid.cell_at(uv, distance)
    return pyramid.grid(distance, root - BEFORE, root + AFTER)


def pose_windows(pyramid: Pyramid, example: Example) -> list[Positive]:
    """A window for each person who is not difficult and whose head is labelled and in range."""
    windows = []
    labels = example.labels[~example.labels.difficult]
    for joints in joint_pixels(example.frame, labels):
        if np.isfinite(joints[HEAD]).all() and (grid := window_at(pyramid, joints[HEAD])):
            places = cells_of(pyramid, grid, joints[JOINT_OF_PART]).clip(0, BEFORE + AFTER - 1)
            windows.append(Positive(grid, places, np.full(len(places), -1)))
    return windows


def free_roots(pyramid: Pyramid, grid: Grid, roots: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The cells (H, W) of a grid's band that are surely no one's root.

    `roots` (N, 2) are people's roots in pixels. Where one is NaN, the whole of their box (N, 4) is avoided.
    """
    cells = grid.cells[:, :, None]
    near = np.linalg.norm(cells - cells_of(pyramid, grid, roots), axis=3) < SAME_PERSON
    low, high = (cells_of(pyramid, grid, corner) for corner in (boxes[:, :2], boxes[:, :2] + boxes[:, 2:]))
    inside = ((low <= cells) & (cells <= high)).all(axis=3) & np.isnan(roots[:, 0])
    return grid.roots & ~(near | inside).any(axis=2)


def negative_at(
    pyramid: Pyramid, uv: np.ndarray, distance: float | None, roots: np.ndarray, boxes: np.ndarray
) -> Negative | None:
    """The window round a pixel, if it has `free_roots` near its middle, where a body fits round them."""
    if (grid := window_at(pyramid, uv, distance)) is None:
        return None
    free = free_roots(pyramid, grid, roots, boxes) & (np.abs(grid.cells - BEFORE).max(axis=2) <= SAME_PERSON)
    return Negative(grid, free) if free.any() else None
