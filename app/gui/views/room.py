"""What the 3D view and the plan share: a projection of the room that the user pans and zooms."""

import numpy as np
from PyQt5.QtCore import QLineF, QPointF, Qt
from PyQt5.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from clavicle.app.gui import theme
from clavicle.app.gui.scene import Scene, as_image
from clavicle.app.gui.views import figures
from clavicle.app.gui.views.cloud import draw_cloud
from clavicle.app.gui.views.view import View
from clavicle.core.limits import to_room

FLOOR_THICKNESS = 0.08  # metres: lower points make way for the grid
MOST_GRID_LINES = 16


class RoomView(View):
    def __init__(self) -> None:
        super().__init__()
        self._dragged = QPointF()
        self.reset_view()

    def reset_view(self) -> None:
        self.zoom, self.pan = 1.0, QPointF()
        self.update()

    def projection(self, scene: Scene) -> np.ndarray:
        """(4, 4) from the room to (x w, y w, distance, w), in pixels from the centre, before zoom and pan."""
        raise NotImplementedError

    def matrix(self, scene: Scene) -> np.ndarray:
        """`projection`, in this widget's pixels."""
        placement = np.diag([-self.zoom if scene.look.mirror else self.zoom, self.zoom, 1, 1])
        placement[:2, 3] = self.width() / 2 + self.pan.x(), self.height() / 2 + self.pan.y()
        return placement @ self.projection(scene)

    def joints(self, scene: Scene) -> np.ndarray:
        return project(self.matrix(scene), to_room(scene.result.people.xyz, scene.room))

    def draw_points(self, painter: QPainter, scene: Scene, matrix: np.ndarray, ceiling: float) -> None:
        heights = (-np.inf, np.inf) if scene.result.room is None else (FLOOR_THICKNESS, ceiling)
        size = self.width(), self.height()
        cloud = draw_cloud(scene.result.frame, scene.pixels, scene.room, matrix, size, heights)
        painter.drawImage(0, 0, as_image(cloud))

    def draw_floor(self, painter: QPainter, scene: Scene, matrix: np.ndarray) -> float:
        """Draws a grid under the scene, and returns the side of its squares in metres."""
        low, high = scene.floor
        side = float(np.ceil((high - low).max() / MOST_GRID_LINES))
        (x0, y0), (x1, y1) = (
            side * np.floor(low / side),
            side * np.ceil(high / side),
        )
        painter.setPen(Qt.NoPen)
        painter.setBrush(QColor(theme.CARD))
        painter.drawPolygon(
            figures.polygon(project(matrix, np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])))
        )
        lines = [((x, y0), (x, y1)) for x in np.arange(x0, x1 + side / 2, side)]
        lines += [((x0, y), (x1, y)) for y in np.arange(y0, y1 + side / 2, side)]
        draw_lines(painter, project(matrix, np.array(lines)), QColor(theme.LINE))
        return side

    def drag(self, move: QPointF, event: QMouseEvent) -> None:
        self.pan += move

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._dragged = event.localPos()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.drag(event.localPos() - self._dragged, event)
            self._dragged = event.localPos()
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_view()

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = float(np.clip(self.zoom * 1.15 ** (event.angleDelta().y() / 120), 0.3, 12))
        pointer = event.posF() - QPointF(self.width() / 2, self.height() / 2)
        self.zoom, self.pan = zoom, pointer + (self.pan - pointer) * zoom / self.zoom
        self.update()


def project(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Room points (..., 3), or floor points (..., 2), to pixels (..., 2); NaN for those behind the eye."""
    out = points @ matrix[:, : points.shape[-1]].T + matrix[:, 3]
    return out[..., :2] / np.where(out[..., 3:] > 0.05, out[..., 3:], np.nan)


def draw_lines(painter: QPainter, ends: np.ndarray, color: QColor) -> None:
    """The known ones of lines (K, 2, 2), one pixel wide."""
    painter.setPen(QPen(color, 1))
    if lines := [QLineF(*line) for line in ends[np.isfinite(ends).all(axis=(1, 2))].reshape(-1, 4).tolist()]:
        painter.drawLines(lines)


def view_corners(scene: Scene, depth: float) -> np.ndarray:
    """The picture's four corners at this depth, (4, 3) in the room."""
    camera = scene.result.frame.camera
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (camera.width, camera.height)
    return to_room(camera.back_project(corners, np.full(4, depth)), scene.room)


def draw_camera(painter: QPainter, scene: Scene, matrix: np.ndarray) -> None:
    """A small pyramid that opens the way the camera looks."""
    corners = view_corners(scene, 0.35)
    rays = np.stack([np.broadcast_to(scene.room[:3, 3], corners.shape), corners], axis=1)
    rim = np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)
    draw_lines(painter, project(matrix, np.vstack([rays, rim])), QColor(theme.MUTED))


def draw_zone(painter: QPainter, corners: np.ndarray) -> None:
    painter.setPen(QPen(QColor(theme.ACCENT), 1))
    painter.setBrush(theme.faded(theme.ACCENT, 0.14))
    painter.drawPolygon(figures.polygon(corners))
