"""The room from above, with each person's trail. The zone is drawn here."""

from collections.abc import Sequence

import numpy as np
from PyQt5.QtCore import QPointF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QMouseEvent, QPainter, QPen
from PyQt5.QtWidgets import QApplication

from clavicle.app.gui import theme
from clavicle.app.gui.scene import Scene
from clavicle.app.gui.views import figures
from clavicle.app.gui.views.room import RoomView, draw_camera, draw_lines, draw_zone, project
from clavicle.core.limits import plan_positions
from clavicle.core.skeleton import BONES, UPPER_JOINTS

CEILING = 2.1  # metres: higher points would hide the room
GRIP = 9  # pixels from a corner within which the mouse takes hold of it
TRAIL_POINTS = 50
UPPER_BONES = BONES[np.isin(BONES, UPPER_JOINTS).all(axis=1)]


class PlanView(RoomView):
    """While `drawing`, a drag makes a rectangular zone and clicks make a polygon. Corners can be dragged."""

    zone_drawn = pyqtSignal(tuple)  # of (x, y) in the room, in metres

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Plan view")
        self.setMouseTracking(True)
        self.editable = True
        self.set_drawing(False)

    def set_drawing(self, drawing: bool) -> None:
        self.drawing = drawing
        self._corners: list[tuple[float, float]] = []  # of the zone in the making
        self._pointer: QPointF | None = None
        self._held: int | None = None  # the corner of the finished zone that is being dragged
        self.setCursor(Qt.CrossCursor if drawing else Qt.ArrowCursor)
        self.setToolTip("" if drawing else "Drag to move, scroll to zoom, double-click to reset")
        self.update()

    def projection(self, scene: Scene) -> np.ndarray:
        low, high = scene.floor
        scale = 0.94 * ((self.width(), self.height()) / (high - low)).min()
        x, y = scale * (low + high) / 2
        return np.array([[scale, 0, 0, -x], [0, -scale, 0, y], [0, 0, -1, 0], [0, 0, 0, 1]])

    def floor_point(self, point: QPointF) -> tuple[float, float]:
        """The place in the room, to the centimetre, that is under a point of this widget."""
        assert self.scene is not None
        x, y = np.linalg.solve(self.matrix(self.scene), [point.x(), point.y(), 0, 1])[:2].round(2).tolist()
        return x, y

    def draw(self, painter: QPainter, scene: Scene) -> None:
        matrix = self.matrix(scene)
        side = self.draw_floor(painter, scene, matrix)
        painter.setOpacity(0.45)
        self.draw_points(painter, scene, matrix, CEILING)
        painter.setOpacity(1)
        draw_camera(painter, scene, matrix)
        if corners := self._sketch() if self.drawing else scene.limits.zone:
            pixels = project(matrix, np.array(corners))
            draw_zone(painter, pixels)
            painter.setBrush(QColor(theme.ACCENT))
            for corner in pixels if self.editable else ():
                painter.drawEllipse(QPointF(*corner), 3, 3)
        self._draw_people(painter, scene, matrix)
        if self.drawing:
            self.note(painter, "Drag a rectangle, or click each corner and then the first again")
        else:
            self.note(
                painter, f"{side:g} m squares" + (" · no floor found" if scene.result.room is None else "")
            )

    def _draw_people(self, painter: QPainter, scene: Scene, matrix: np.ndarray) -> None:
        people, joints = scene.result.people, self.joints(scene)
        places = project(matrix, plan_positions(people.xyz, scene.room))
        for row, color, opacity in scene.figures():
            painter.setOpacity(opacity)
            past = scene.history.recent(int(people.ids[row]), scene.result.frame.time).xyz
            past = past[:: -1 - len(past) // TRAIL_POINTS]  # the newest first
            trail = project(matrix, plan_positions(past, scene.room))
            for age, piece in enumerate(range(0, len(trail) - 1, TRAIL_POINTS // 5)):
                painter.setPen(QPen(theme.faded(color, 0.9 - 0.16 * age), 2, cap=Qt.FlatCap))
                painter.drawPolyline(figures.polygon(trail[piece : piece + TRAIL_POINTS // 5 + 1]))
            draw_lines(painter, joints[row][UPPER_BONES], color)
            if np.isfinite(places[row]).all():
                figures.draw_tag(painter, QPointF(*places[row]), str(people.ids[row]) * scene.look.ids, color)
        painter.setOpacity(1)

    def _sketch(self) -> list[tuple[float, float]]:
        if self._pointer is None:
            return self._corners
        pointer = self.floor_point(self._pointer)
        if self._corners or not QApplication.mouseButtons() & Qt.LeftButton:
            return [*self._corners, pointer]
        return _rectangle(self.floor_point(self.pressed), pointer)

    def _corner_at(self, point: QPointF, corners: Sequence[tuple[float, float]] | None) -> int | None:
        if self.scene is None or not corners:
            return None
        distance = np.linalg.norm(
            project(self.matrix(self.scene), np.array(corners)) - (point.x(), point.y()), axis=1
        )
        return int(distance.argmin()) if distance.min() <= GRIP else None

    def _finish(self, corners: list[tuple[float, float]]) -> None:
        if len(set(corners)) >= 3:
            self.zone_drawn.emit(tuple(corners))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self.scene is not None and self.editable and not self.drawing:
            self._held = self._corner_at(event.localPos(), self.scene.limits.zone)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.scene is None:
            return
        if self.drawing:
            self._pointer = event.localPos()
            self.update()
        elif self._held is not None and self.scene.limits.zone:
            corners = list(self.scene.limits.zone)
            corners[self._held] = self.floor_point(event.localPos())
            self._finish(corners)
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held is not None or self.scene is None:
            self._held = None
        elif not self.drawing:
            super().mouseReleaseEvent(event)
        elif not self._corners and not self.is_click(event):
            self._finish(_rectangle(self.floor_point(self.pressed), self.floor_point(event.localPos())))
        elif self._corner_at(event.localPos(), self._corners) is None:
            self._corners.append(self.floor_point(event.localPos()))
        else:  # the first corner again, or the second click of a double one
            self._finish(self._corners)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.drawing:
            super().mouseDoubleClickEvent(event)


def _rectangle(one: tuple[float, float], other: tuple[float, float]) -> list[tuple[float, float]]:
    return [one, (other[0], one[1]), other, (one[0], other[1])]
