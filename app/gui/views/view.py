"""What the picture, the 3D view and the plan share."""

import numpy as np
from PyQt5.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PyQt5.QtWidgets import QSizePolicy, QWidget

from clavicle.app.gui import theme
from clavicle.app.gui.scene import Scene

PICK_RADIUS = 40  # pixels from a joint within which a click selects its person
CLICK_RADIUS = 4  # pixels that the mouse may move in a click


class View(QWidget):
    """Draws a scene, and reports a click on a person (their id) or beside everyone (None)."""

    picked = pyqtSignal(object)
    background = theme.CANVAS

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.placeholder = ""  # said while there is no scene
        self.pressed = QPointF()
        self.setAttribute(Qt.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        self.setFocusPolicy(Qt.ClickFocus)  # takes the keys back from a number's box
        self.setMinimumSize(160, 110)

    def show_scene(self, scene: Scene | None) -> None:
        self.scene = scene
        self.update()

    def draw(self, painter: QPainter, scene: Scene) -> None:
        raise NotImplementedError

    def joints(self, scene: Scene) -> np.ndarray:
        """Where on this widget the people's joints are drawn, (N, 14, 2)."""
        raise NotImplementedError

    def note(self, painter: QPainter, text: str) -> None:
        """A quiet line at the foot of the view."""
        painter.setFont(theme.small_font())
        area = painter.fontMetrics().boundingRect(self.rect().adjusted(8, 0, -8, -5), _FOOT, text)
        painter.fillRect(area.adjusted(-3, -1, 3, 1), theme.faded(theme.CANVAS, 0.7))
        painter.setPen(QColor(theme.MUTED))
        painter.drawText(area, _FOOT, text)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.background))
            painter.setRenderHint(QPainter.Antialiasing)
            if self.scene is not None:
                self.draw(painter, self.scene)
            else:
                painter.setPen(QColor(theme.MUTED))
                area = QRectF(self.rect()).adjusted(24, 0, -24, 0)
                painter.drawText(area, Qt.AlignCenter | Qt.TextWordWrap, self.placeholder)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed = event.localPos()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.scene is None or not self.is_click(event):
            return
        offsets = self.joints(self.scene) - (event.x(), event.y())
        distance = np.fmin.reduce(np.linalg.norm(offsets, axis=-1), axis=1, initial=np.inf)
        near = (distance < PICK_RADIUS).any()
        self.picked.emit(int(self.scene.result.people.ids[distance.argmin()]) if near else None)

    def is_click(self, release: QMouseEvent) -> bool:
        moved = (release.localPos() - self.pressed).manhattanLength()
        return release.button() == Qt.LeftButton and moved <= CLICK_RADIUS


_FOOT = Qt.AlignLeft | Qt.AlignBottom | Qt.TextWordWrap
