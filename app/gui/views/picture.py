"""The camera's picture with its overlays and its colour scale."""

from dataclasses import replace

import cv2
import numpy as np
from PyQt5.QtCore import QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QImage, QMouseEvent, QPainter, QTransform

from clavicle.app import palette
from clavicle.app.gui import theme
from clavicle.app.gui.scene import LABELS, Scene, argb, as_image
from clavicle.app.gui.views import figures
from clavicle.app.gui.views.view import View
from clavicle.core.camera import Camera
from clavicle.core.forest.maps import PartMaps
from clavicle.core.skeleton import HEAD, PARTS

LEGEND_HEIGHT = 34
SAVED_WIDTH = 640  # a smaller picture is enlarged to this, to leave room for the overlays
# In the order of PARTS. The person's left is warm and their right is cool.
PART_COLORS = np.array(
    [
        (204, 121, 167),
        (0, 158, 115),
        (213, 94, 0),
        (0, 90, 190),
        (230, 159, 0),
        (86, 180, 233),
        (240, 228, 66),
        (190, 245, 255),
    ],
    np.uint8,
)
PROBABILITY_COLORS = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], cv2.COLORMAP_INFERNO)[
    :, 0, ::-1
].copy()


class PictureView(View):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Picture")
        self.setMouseTracking(True)
        self._pointer: QPointF | None = None

    def draw(self, painter: QPainter, scene: Scene) -> None:
        draw_picture(painter, QRectF(self.rect()), scene)
        if self._pointer is not None and (metres := self.depth_at(self._pointer)):
            figures.draw_tag(painter, self._pointer + QPointF(0, -16), f"{metres:.2f} m", QColor(theme.TEXT))

    def joints(self, scene: Scene) -> np.ndarray:
        return _mapped(_placement(QRectF(self.rect()), scene), scene.result.people.xy)

    def depth_at(self, point: QPointF) -> float:
        """In metres; 0 for no reading."""
        assert self.scene is not None
        frame = self.scene.result.frame
        pixel = _placement(QRectF(self.rect()), self.scene).inverted()[0].map(point).toPoint()
        inside = 0 <= pixel.x() < frame.camera.width and 0 <= pixel.y() < frame.camera.height
        return float(frame.depth[pixel.y(), pixel.x()] * frame.depth_scale) if inside else 0.0

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.localPos()
        self.update()

    def leaveEvent(self, event: object) -> None:
        self._pointer = None
        self.update()


def saved_picture(scene: Scene, color: bool) -> QImage:
    """The picture for a file: never mirrored, and of the depth unless colour is both on view and allowed."""
    scene = replace(scene, look=replace(scene.look, mirror=False, color=scene.look.color and color))
    camera = scene.result.frame.camera
    zoom = max(1, SAVED_WIDTH / camera.width)
    image = QImage(
        round(camera.width * zoom), round(camera.height * zoom) + LEGEND_HEIGHT, QImage.Format_RGB32
    )
    image.fill(QColor(theme.CANVAS))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.Antialiasing)
        draw_picture(painter, QRectF(image.rect()), scene)
    return image


def draw_picture(painter: QPainter, area: QRectF, scene: Scene) -> None:
    look, people, camera = scene.look, scene.result.people, scene.result.frame.camera
    placement = _placement(area, scene)
    pixels = scene.pixels if look.parts is None else with_parts(scene.pixels, scene.result.maps, look.parts)
    if look.mirror:
        pixels = cv2.flip(pixels.view(np.int32), 1)
    bounds = placement.mapRect(QRectF(-0.5, -0.5, camera.width, camera.height))
    painter.save()
    painter.setClipRect(bounds.toRect())
    _draw_scaled(painter, bounds, pixels)

    joints = _mapped(placement, people.xy)
    for row, color, opacity in scene.figures():
        painter.setOpacity(opacity)
        box = placement.mapRect(QRectF(*people.box[row]))
        pixels_per_metre = placement.m22() * camera.fy / np.fmin.reduce(people.xyz[row, :, 2])
        if look.boxes and box.isValid():
            figures.draw_box(painter, box, color)
        if look.skeletons:
            width = float(np.fmin(np.fmax(0.018 * pixels_per_metre, 2), 4.5))
            figures.draw_skeleton(painter, joints[row], people.visible[row], color, width)
        if look.ids and box.isValid():
            x = np.nan_to_num(joints[row, HEAD, 0], nan=box.center().x())
            x = np.clip(x, bounds.left() + 12, bounds.right() - 12)
            tag = QPointF(x, max(box.top() - 10, bounds.top() + 11))
            figures.draw_tag(painter, tag, str(people.ids[row]), color)
    painter.restore()

    legend = QRectF(area.left() + 14, bounds.bottom(), area.width() - 28, LEGEND_HEIGHT)
    painter.setFont(theme.small_font())
    if look.parts == LABELS:
        _draw_part_legend(painter, legend)
    elif look.parts is not None:
        _draw_scale(painter, legend, PROBABILITY_COLORS, 0, 1, 0.2, "")
    elif not scene.in_color:
        near, far = scene.extent.near, scene.extent.far
        step = max(0.5, np.ceil(2 * (far - near) * 50 / min(legend.width(), 520)) / 2)
        _draw_scale(painter, legend, palette.DEPTH_COLORS, near, far, step, " m")


def with_parts(pixels: np.ndarray, maps: PartMaps, parts: int) -> np.ndarray:
    """A copy of (H, W) ARGB pixels, with each sample's square in the colour of its label or probability."""
    if parts == LABELS:
        colors = argb(PART_COLORS[None])[0][maps.probability.argmax(axis=1)]
    else:
        levels = np.rint(255 * maps.probability[:, parts].clip(0, 1)).astype(int)
        colors = argb(PROBABILITY_COLORS[None])[0][levels]
    pixels = pixels.copy()
    for step in np.unique(maps.step):
        chosen = maps.step == step
        u, v = maps.uv[chosen].T[..., None] + np.arange(step) - step // 2
        rows, columns = v.clip(0, pixels.shape[0] - 1), u.clip(0, pixels.shape[1] - 1)
        pixels[rows[:, :, None], columns[:, None, :]] = colors[chosen, None, None]
    return pixels


def _placement(area: QRectF, scene: Scene) -> QTransform:
    """From the camera's pixels to the area, above the legend."""
    camera: Camera = scene.result.frame.camera
    zoom = min(area.width() / camera.width, (area.height() - LEGEND_HEIGHT) / camera.height)
    placement = QTransform.fromTranslate(area.center().x(), area.center().y() - LEGEND_HEIGHT / 2)
    placement.scale(-zoom if scene.look.mirror else zoom, zoom)
    return placement.translate((1 - camera.width) / 2, (1 - camera.height) / 2)


def _mapped(placement: QTransform, xy: np.ndarray) -> np.ndarray:
    return xy * (placement.m11(), placement.m22()) + (placement.dx(), placement.dy())


def _draw_scaled(painter: QPainter, bounds: QRectF, pixels: np.ndarray) -> None:
    painter.setRenderHint(QPainter.SmoothPixmapTransform)
    painter.drawImage(bounds.toRect(), as_image(pixels, opaque=True))


def _draw_scale(
    painter: QPainter, area: QRectF, colors: np.ndarray, low: float, high: float, step: float, unit: str
) -> None:
    width = min(area.width() - 16, 520)
    bar = QRectF(area.center().x() - width / 2, area.top() + 8, width, 7)
    strip = argb(colors[None])
    painter.drawImage(bar, as_image(strip, opaque=True))
    painter.setPen(QColor(theme.MUTED))
    for value in np.arange(np.ceil(low / step), high / step + 0.01) * step:
        x = bar.left() + width * (value - low) / (high - low)
        painter.drawLine(QPointF(x, bar.bottom()), QPointF(x, bar.bottom() + 2))
        painter.drawText(QRectF(x - 30, bar.bottom() + 3, 60, 14), Qt.AlignCenter, f"{value:g}{unit}")


def _draw_part_legend(painter: QPainter, area: QRectF) -> None:
    columns = len(PARTS) // 2
    width = min(area.width() / columns, 125)
    for index, (name, color) in enumerate(zip(PARTS, PART_COLORS.tolist(), strict=True)):
        column, row = divmod(index, 2)
        cell = QRectF(
            area.center().x() + (column - columns / 2) * width, area.top() + 3 + 14 * row, width, 14
        )
        painter.fillRect(QRectF(cell.left(), cell.top() + 3, 8, 8), QColor(*color))
        painter.setPen(QColor(theme.MUTED))
        painter.drawText(cell.adjusted(12, 0, 0, 0), Qt.AlignVCenter, name.replace("_", " "))
