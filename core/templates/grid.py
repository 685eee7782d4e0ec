"""A frame as grids of described cells, one for each band of depth.

Depth chooses the scale: each level of the pyramid is resampled so that its cells have the same size in metres
at its own depth, and it looks only for people whose root lies in its band.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numba
import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.descriptors import CELL, SIZES, describe
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame

PITCH = 0.085  # metres: a cell's side
SIDE = 5  # cells: a template's side
STEP = 2 ** (1 / 3)
LEVELS = 0.72 * STEP ** np.arange(11)  # metres: each level's own depth, up to 7.3
BAND = 1.02 * STEP**0.5  # a level's roots lie within this factor of its depth
BODY = 12  # cells: how far from the root its parts are sought
BEYOND = 5  # cells: how far outside the image they are sought
NARROW_HOLE = 0.08  # metres
NOTHING = 30.0  # metres: the depth given to a wider hole


@dataclass(frozen=True)
class Appearance:
    """What templates look at.

    Attributes
    ----------
    descriptors : tuple of str
        Keys of `descriptors.SIZES`.
    slab : float
        Pixels more than this many metres outside a level's band cast no votes. The paper's is inf.
    """

    descriptors: tuple[str, ...] = ("hdd",)
    slab: float = 0.7

    @property
    def channels(self) -> int:
        """The descriptors, and last whether the cell is out of view or in front of the slab."""
        return sum(SIZES[name] for name in self.descriptors) + 1


@dataclass(frozen=True, eq=False)
class Grid:
    """A rectangle of one level's cells.

    Attributes
    ----------
    features : (H + 4, W + 4, F) uint8
        255 for 1, with the margin that a template needs.
    depth : (H, W) float32
        Each cell's nearest surface in the slab; 0 for none.
    camera : Camera
        Its pixels are these cells.
    distance : float
        The level's own depth, in metres.
    """

    features: np.ndarray
    depth: np.ndarray
    camera: Camera
    distance: float

    @property
    def roots(self) -> np.ndarray:
        """(H, W) bool: the cells in this level's band."""
        return (self.depth > self.distance / BAND) & (self.depth < self.distance * BAND)

    @property
    def cells(self) -> np.ndarray:
        """(H, W, 2): each cell's column and row."""
        return np.indices(self.depth.shape)[::-1].transpose(1, 2, 0)

    def points(self, cells: np.ndarray) -> np.ndarray:
        """Cells (..., 2), as column and row, in metres (..., 3). An empty one is at the level's depth."""
        depth = self.depth[cells[..., 1], cells[..., 0]]
        return self.camera.back_project(cells, np.where(depth > 0, depth, self.distance))

    def crop(self, rows: slice, columns: slice) -> "Grid":
        """Some of the cells. Each slice needs a start and a stop, neither negative."""
        features = self.features[rows.start : rows.stop + SIDE - 1, columns.start : columns.stop + SIDE - 1]
        depth, camera = self.depth[rows, columns], self.camera
        cx, cy = camera.cx - columns.start, camera.cy - rows.start
        camera = Camera(depth.shape[1], depth.shape[0], camera.fx, camera.fy, cx, cy)
        return Grid(features, depth, camera, self.distance)


class Pyramid:
    """Describes any rectangle of any level of a frame."""

    def __init__(self, frame: Frame, appearance: Appearance) -> None:
        self.appearance, self.camera = appearance, frame.camera
        self.depth = fill_holes(frame.metres(), frame.camera.fx)
        self.images = [self.depth]
        if "ihog" in appearance.descriptors:
            if frame.color is None:
                raise ClavicleError(
                    "These templates read colour (I-HOG), and this frame has none. "
                    "Use a source with colour, or templates on depth alone."
                )
            self.images.append(cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY))

    def grids(self) -> Iterator[Grid]:
        """For each level with a surface in its band, the cells that such a root's parts can reach."""
        stride = max(round(self.camera.fx / 130), 1)
        coarse = self.depth[::stride, ::stride]
        for distance in LEVELS:
            inside = (coarse > distance / BAND) & (coarse < distance * BAND)
            left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
            if width:
                corners = np.array(
                    [[left, top], [left + width, top + height], [coarse.shape[1], len(coarse)]]
                )
                low, high, end = self.cell_at(corners * stride, distance)
                yield self.grid(
                    distance, np.maximum(low - BODY, -BEYOND), np.minimum(high + BODY, end + BEYOND)
                )

    def cell_at(self, uv: np.ndarray, distance: float) -> np.ndarray:
        """The column and row (..., 2) of the level's cells that hold the frame's pixels (..., 2)."""
        rays = self.camera.back_project(uv, np.ones(uv.shape[:-1]))
        return np.floor((self._level(distance).project(rays) + 0.5) / CELL).astype(np.int64)

    def grid(self, distance: float, low: np.ndarray, high: np.ndarray) -> Grid:
        """A level's cells from column and row `low` up to `high`, which may lie outside the image."""
        level, margin = self._level(distance), SIDE // 2 + 1  # one more, for the descriptors' own context
        size, corner, end = (level.width, level.height), (low - margin) * CELL, (high + margin) * CELL
        images = [
            _crop(cv2.resize(image, size, interpolation=method), corner, end)
            for image, method in zip(self.images, (cv2.INTER_NEAREST_EXACT, cv2.INTER_AREA), strict=False)
        ]
        near = max(distance / BAND - self.appearance.slab, 0.01)
        far = min(distance * BAND + self.appearance.slab, NOTHING - 1)
        counted, nearest, blocked = _survey(images[0], float(near), float(far))
        if far == NOTHING - 1:  # with no slab, colour counts where depth has holes
            counted = images[0] > 0
        described = describe(self.appearance.descriptors, images[0], images[-1], level.fx, counted)
        channels = [channel[1:-1, 1:-1] for channel in (*described, blocked[..., None])]
        features = np.empty((*channels[0].shape[:2], self.appearance.channels), np.uint8)
        np.concatenate([channel * 255 for channel in channels], axis=2, out=features, casting="unsafe")
        width, height = (high - low).tolist()
        cx, cy = (np.array([level.cx, level.cy]) + 0.5) / CELL - 0.5 - low
        camera = Camera(width, height, level.fx / CELL, level.fy / CELL, cx, cy)
        return Grid(features, nearest[margin:-margin, margin:-margin].copy(), camera, float(distance))

    def _level(self, distance: float) -> Camera:
        camera, focal = self.camera, distance * CELL / PITCH
        width, height = camera.width * focal / camera.fx, camera.height * focal / camera.fy
        return camera.resized(max(round(width), 1), max(round(height), 1))


def level_for(depth: float) -> float | None:
    """The depth of the level whose band holds a root this far away, if any does."""
    gaps = np.abs(np.log(LEVELS / depth))
    return float(LEVELS[gaps.argmin()]) if gaps.min() < np.log(BAND) else None


def fill_holes(depth: np.ndarray, focal: float) -> np.ndarray:
    """Depth (H, W) with each narrow hole given its farther side's depth, and each wide one `NOTHING`."""
    filled = cv2.transpose(_fill_rows(cv2.transpose(_fill_rows(depth.copy(), float(focal))), float(focal)))
    filled[filled == 0] = NOTHING
    return filled


def _crop(image: np.ndarray, corner: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A rectangle of an image, with 0 outside it."""
    shift = np.c_[np.eye(2), -corner]
    return cv2.warpAffine(image, shift, (end - corner).tolist(), flags=cv2.INTER_NEAREST)


@numba.njit(cache=True, nogil=True)
def _fill_rows(depth: np.ndarray, focal: float) -> np.ndarray:
    for row in depth:
        last = -1
        for x in range(len(row)):
            if row[x] > 0:
                if 0 <= last < x - 1 and (x - last - 1) * min(row[last], row[x]) < NARROW_HOLE * focal:
                    row[last + 1 : x] = max(row[last], row[x])
                last = x
    return depth


@numba.njit(cache=True, nogil=True)
def _survey(depth: np.ndarray, near: float, far: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pixels in the slab, each cell's nearest one of them, and whether most of it is in front."""
    height, width = depth.shape
    counted = np.empty((height, width), np.bool_)
    nearest = np.zeros((height // CELL, width // CELL), np.float32)
    blocked = np.zeros((height // CELL, width // CELL), np.float32)
    for row in range(height // CELL):
        for column in range(width // CELL):
            least, count = far, 0
            for y in range(row * CELL, (row + 1) * CELL):
                for x in range(column * CELL, (column + 1) * CELL):
                    counted[y, x] = near < depth[y, x] < far
                    count += depth[y, x] <= near
                    least = min(least, depth[y, x] if depth[y, x] > near else far)
            nearest[row, column], blocked[row, column] = least if least < far else 0, 2 * count > CELL**2
    return counted, nearest, blocked
