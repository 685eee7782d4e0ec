"""The room in 3D: the point cloud, the floor and the skeletons."""

import numpy as np
from PyQt5.QtCore import QPointF, Qt
from PyQt5.QtGui import QMouseEvent, QPainter

from clavicle.app.gui.scene import Scene
from clavicle.app.gui.views import figures
from clavicle.app.gui.views.room import RoomView, draw_camera, draw_zone, project
from clavicle.core.skeleton import HEAD

YAW, PITCH = 0.45, 0.42  # radians: a little to the camera's right, and above it
RADIANS_PER_PIXEL = 0.008
EYE_DISTANCE = 2.6  # times the scene's radius


class SpaceView(RoomView):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("3D view")
        self.setToolTip("Drag to turn, right-drag to move, scroll to zoom, double-click to reset")

    def reset_view(self) -> None:
        self.yaw, self.pitch = YAW, PITCH
        super().reset_view()

    def projection(self, scene: Scene) -> np.ndarray:
        extent = scene.extent
        radius = max(float(np.linalg.norm(extent.high - extent.low)) / 2, 1.5)
        target = np.append((extent.low + extent.high) / 2, 0.0 if scene.result.room is None else 0.8)
        right = np.array([np.cos(self.yaw), np.sin(self.yaw), 0])
        forward = np.array(
            [-right[1] * np.cos(self.pitch), right[0] * np.cos(self.pitch), -np.sin(self.pitch)]
        )
        focal = EYE_DISTANCE * min(0.72 * self.width(), 0.95 * self.height())
        axes = np.array([focal * right, focal * np.cross(forward, right), forward, forward])
        return np.column_stack([axes, -axes @ (target - EYE_DISTANCE * radius * forward)])

    def draw(self, painter: QPainter, scene: Scene) -> None:
        matrix, people = self.matrix(scene), scene.result.people
        if scene.result.room is not None:
            self.draw_floor(painter, scene, matrix)
            if scene.limits.zone:
                draw_zone(painter, project(matrix, np.array(scene.limits.zone)))
        painter.setOpacity(0.8)
        self.draw_points(painter, scene, matrix, ceiling=np.inf)
        draw_camera(painter, scene, matrix)
        joints = self.joints(scene)
        width = float(np.clip(self.zoom * min(self.width(), self.height()) / 160, 1.6, 4))
        for row, color, opacity in scene.figures():
            painter.setOpacity(opacity)
            if scene.look.skeletons:
                figures.draw_skeleton(painter, joints[row], people.visible[row], color, width)
            if scene.look.ids and np.isfinite(joints[row, HEAD]).all():
                tag = QPointF(*joints[row, HEAD]) - QPointF(0, 12 + 3 * width)
                figures.draw_tag(painter, tag, str(people.ids[row]), color)
        painter.setOpacity(1)
        if scene.result.room is None:
            self.note(painter, "No floor found")

    def drag(self, move: QPointF, event: QMouseEvent) -> None:
        if event.buttons() != Qt.LeftButton or event.modifiers() & Qt.ShiftModifier:
            super().drag(move, event)
            return
        mirrored = self.scene is not None and self.scene.look.mirror
        self.yaw += RADIANS_PER_PIXEL * (move.x() if mirrored else -move.x())
        self.pitch = float(np.clip(self.pitch + RADIANS_PER_PIXEL * move.y(), -0.2, np.pi / 2))
