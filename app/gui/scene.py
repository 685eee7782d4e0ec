"""What the views are given to draw."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import cv2
import numpy as np
from PyQt5.QtGui import QColor, QImage

from clavicle.app import palette
from clavicle.app.gui import theme
from clavicle.app.gui.history import History
from clavicle.app.loop import Result
from clavicle.core.frame import Frame
from clavicle.core.limits import LEVEL_CAMERA, Limits, to_room

LABELS = -1  # for `Look.parts`: each pixel's likeliest part
UNSELECTED_OPACITY = 0.7


@dataclass(frozen=True)
class Look:
    """The user's choices of what to show."""

    color: bool = False
    skeletons: bool = True
    boxes: bool = True
    ids: bool = True
    mirror: bool = False
    parts: int | None = None  # LABELS, or the index of one probability map
    selected: int | None = None  # a person's id


@dataclass(frozen=True, eq=False)
class Extent:
    """How far a scene reaches, in metres: in depth, and between two corners of the room's plan."""

    near: float = palette.NEAR
    far: float = palette.FAR
    low: np.ndarray = field(default_factory=lambda: np.array([-3.0, 0.0]))
    high: np.ndarray = field(default_factory=lambda: np.array([3.0, 6.0]))

    @classmethod
    def of(cls, frame: Frame, room: np.ndarray | None) -> "Extent":
        v, u = np.nonzero(frame.depth[::8, ::8])
        if len(u) < 20:
            return cls()
        z = frame.depth[8 * v, 8 * u] * frame.depth_scale
        near, far = np.percentile(z, [1, 98])
        plan = to_room(frame.camera.back_project(8 * np.column_stack([u, v]), z), room)[:, :2]
        low, high = np.percentile(plan, [1, 99], axis=0)
        near = np.floor(2 * near) / 2
        return cls(near, max(np.ceil(2 * far) / 2, near + 1), low - 0.3, high + 0.3)

    def resembles(self, other: "Extent") -> bool:
        """Whether the views can keep their scales, so that they hold still while people come and go."""
        changes = np.hstack(
            [self.near - other.near, self.far - other.far, self.low - other.low, self.high - other.high]
        )
        return bool(np.abs(changes).max() <= max(1.0, self.far / 4))


@dataclass(frozen=True, eq=False)
class Scene:
    result: Result
    look: Look
    extent: Extent
    history: History
    limits: Limits

    @property
    def in_color(self) -> bool:
        return self.look.color and self.result.frame.color is not None

    @property
    def room(self) -> np.ndarray:
        return LEVEL_CAMERA if self.result.room is None else self.result.room

    @property
    def floor(self) -> tuple[np.ndarray, np.ndarray]:
        """Two corners of the plan that hold both the scene and the camera."""
        camera = self.room[:2, 3]
        return np.minimum(self.extent.low, camera - 0.3), np.maximum(self.extent.high, camera + 0.3)

    @cached_property
    def pixels(self) -> np.ndarray:
        """The frame's depth or colour as (H, W) uint32 ARGB."""
        frame = self.result.frame
        if self.look.color and frame.color is not None:
            return argb(frame.color)
        return _depth_table(frame.depth_scale, self.extent.near, self.extent.far).take(frame.depth)

    def figures(self) -> Iterator[tuple[int, QColor, float]]:
        """Each person's row, colour and opacity, the furthest first."""
        people = self.result.people
        picked = self.look.selected in people.ids
        for row in np.argsort(-np.fmin.reduce(people.xyz[..., 2], axis=1)).tolist():
            dimmed = picked and people.ids[row] != self.look.selected
            yield row, theme.person_color(int(people.ids[row])), UNSELECTED_OPACITY if dimmed else 1.0


def argb(rgb: np.ndarray) -> np.ndarray:
    """Colours (H, W, 3) uint8 as opaque (H, W) uint32."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA).view(np.uint32)[..., 0]


def as_image(pixels: np.ndarray, opaque: bool = False) -> QImage:
    """A view of (H, W) uint32 premultiplied ARGB. The array must outlive it."""
    layout = QImage.Format_RGB32 if opaque else QImage.Format_ARGB32_Premultiplied
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout)


@lru_cache(maxsize=2)
def _depth_table(depth_scale: float, near: float, far: float) -> np.ndarray:
    return argb(palette.depth_table(depth_scale, near, far)[None])[0]
