"""The timeline: the head count of each frame, under a playhead that can be dragged."""

import numpy as np
from PyQt5.QtCore import QPointF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt5.QtWidgets import QSizePolicy, QWidget

from clavicle.app.gui import theme
from clavicle.app.gui.scene import as_image

MARGIN = 6  # pixels at each end, for the playhead
UNKNOWN = -1


class Timeline(QWidget):
    """`counts` (frames,) holds `UNKNOWN` for each frame that has not been seen."""

    sought = pyqtSignal(int)
    held = pyqtSignal(bool)  # whether the mouse is down

    def __init__(self) -> None:
        super().__init__(accessibleName="Timeline")
        self.setToolTip("Everyone found in each frame, filled in as it plays. Drag to move about.")
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Fixed)
        self.setMinimumSize(120, 36)
        self.setCursor(Qt.PointingHandCursor)
        self.show_recording(np.zeros(1))

    def show_recording(self, times: np.ndarray, counts: np.ndarray | None = None) -> None:
        self.position = 0
        self.counts = np.full(len(times), UNKNOWN) if counts is None else counts
        self._shares = times / times[-1] if times[-1] > 0 else np.linspace(0, 1, len(times))
        self.update()

    def move_to(self, position: int) -> None:
        self.position = position
        self.update()

    def frame_at(self, x: float) -> int:
        return int(np.abs(self._shares - (x - MARGIN) / (self.width() - 2 * MARGIN)).argmin())

    def _chart(self, width: int, height: int) -> tuple[np.ndarray, int]:
        """A bar for each column of pixels, as high as the most people in its frames; and the top count."""
        firsts = np.searchsorted(self._shares, np.arange(width) / width, "right") - 1
        counts = np.maximum.reduceat(self.counts, firsts.clip(0))
        most = max(int(counts.max()), 1)
        tops = np.where(counts == UNKNOWN, height, np.rint((height - 2) * (1 - 0.85 * counts / most))).astype(
            int
        )
        below = np.arange(height)[:, None] - tops
        shades = np.array(
            [QColor(name).rgb() for name in (theme.CANVAS, theme.ACCENT, theme.ACCENT_SHADE)], np.uint32
        )
        return shades[np.sign(below) + 1], int(counts.max())

    def paintEvent(self, event: QPaintEvent) -> None:
        track = self.rect().adjusted(MARGIN, 4, -MARGIN, -2)
        chart, most = self._chart(track.width(), track.height())
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            painter.drawImage(track.topLeft(), as_image(chart, opaque=True))
            painter.setRenderHint(QPainter.Antialiasing)
            if most > 0:
                painter.setFont(theme.small_font())
                painter.setPen(QColor(theme.TEXT))
                text = f"up to {most} people" if most > 1 else "1 person"
                area = painter.fontMetrics().boundingRect(track.adjusted(5, 0, 0, -2), Qt.AlignBottom, text)
                painter.fillRect(area.adjusted(-3, 0, 3, 0), theme.faded(theme.CANVAS, 0.6))
                painter.drawText(area, Qt.AlignCenter, text)
            x = track.left() + track.width() * float(self._shares[self.position])
            painter.setPen(QPen(QColor(theme.TEXT), 2))
            painter.setBrush(QColor(theme.TEXT))
            painter.drawLine(QPointF(x, 4), QPointF(x, self.height() - 2))
            painter.drawEllipse(QPointF(x, 4.5), 3.5, 3.5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.LeftButton:
            self.held.emit(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.LeftButton:
            self.sought.emit(self.frame_at(event.x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.LeftButton:
            self.held.emit(False)
