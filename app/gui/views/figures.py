"""Draws people: skeletons, boxes and id tags."""

import numpy as np
from PyQt5.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QPainter, QPen, QPolygonF

from clavicle.app.gui import theme
from clavicle.core.skeleton import BONES, HEAD

OUTLINE = QColor(8, 10, 14, 190)


def draw_skeleton(
    painter: QPainter, xy: np.ndarray, visible: np.ndarray, color: QColor, width: float
) -> None:
    """Joints (14, 2) in the painter's pixels, NaN for none. A hidden joint is a ring on a dashed bone."""
    known = np.isfinite(xy).all(axis=1)
    bones = BONES[known[BONES].all(axis=1)]
    seen = visible[bones].all(axis=1)
    solid, dashed = (
        [QLineF(*ends) for ends in xy[some].reshape(-1, 4).tolist()] for some in (bones[seen], bones[~seen])
    )
    for lines, pen in [
        (solid, QPen(OUTLINE, width + 2, cap=Qt.FlatCap)),
        (solid, QPen(color, width, cap=Qt.FlatCap)),
        (dashed, QPen(color, width * 0.6, Qt.DotLine)),
    ]:
        if lines:
            painter.setPen(pen)
            painter.drawLines(lines)
    for joint in np.flatnonzero(known):
        radius = width * (2.4 if joint == HEAD else 1.35)
        painter.setPen(QPen(OUTLINE, 1) if visible[joint] else QPen(color, 1))
        painter.setBrush(color if visible[joint] else OUTLINE)
        painter.drawEllipse(QPointF(*xy[joint]), radius, radius)


def draw_box(painter: QPainter, box: QRectF, color: QColor) -> None:
    painter.setPen(QPen(theme.faded(color, 0.8), 1))
    painter.setBrush(Qt.NoBrush)
    painter.drawRoundedRect(box, 4, 4)


def draw_tag(painter: QPainter, centre: QPointF, text: str, color: QColor) -> None:
    """Dark text on a pill of colour."""
    painter.setFont(theme.small_font(bold=True))
    pill = QRectF(0, 0, max(18, painter.fontMetrics().horizontalAdvance(text) + 10), 18)
    pill.moveCenter(centre)
    painter.setPen(QPen(OUTLINE, 1))
    painter.setBrush(color)
    painter.drawRoundedRect(pill, 9, 9)
    painter.setPen(QColor(theme.CANVAS))
    painter.drawText(pill, Qt.AlignCenter, text)


def polygon(xy: np.ndarray) -> QPolygonF:
    """The known ones of points (K, 2)."""
    return QPolygonF([QPointF(*point) for point in xy[np.isfinite(xy).all(axis=1)].tolist()])
