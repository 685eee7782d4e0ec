"""The list of the people in view."""

import numpy as np
from PyQt5.QtCore import QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QMouseEvent, QPainter

from clavicle.app.gui import theme
from clavicle.app.gui.scene import Scene
from clavicle.app.gui.views import figures
from clavicle.app.gui.views.view import View
from clavicle.core.skeleton import NECK

ROW_HEIGHT = 32
FOOT = 40  # pixels kept for the hint


class PeopleList(View):
    """A row for each person, by id. A click on one selects them."""

    background = theme.CARD

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("People")
        self.setCursor(Qt.PointingHandCursor)

    def _row_height(self, count: int) -> float:
        return min(ROW_HEIGHT, (self.height() - FOOT) / max(count, 1))

    def draw(self, painter: QPainter, scene: Scene) -> None:
        people = scene.result.people
        height = self._row_height(len(people))
        for line, row in enumerate(np.argsort(people.ids)):
            person = int(people.ids[row])
            area = QRectF(0, line * height, self.width(), height - 3)
            painter.setPen(Qt.NoPen)
            painter.setBrush(QColor(theme.RAISED))
            painter.drawRoundedRect(area, 5, 5)
            figures.draw_tag(painter, QPointF(22, area.center().y()), str(person), theme.person_color(person))
            area.adjust(48, 0, -10, 0)
            painter.setFont(self.font())
            painter.setPen(QColor(theme.TEXT))
            painter.drawText(area, Qt.AlignVCenter, f"{np.linalg.norm(people.xyz[row, NECK]):.1f} m away")
            painter.setFont(theme.small_font())
            painter.setPen(QColor(theme.MUTED))
            painter.drawText(
                area, Qt.AlignVCenter | Qt.AlignRight, f"{people.visible[row].sum()} joints seen"
            )
        painter.setFont(theme.small_font())
        painter.setPen(QColor(theme.MUTED))
        hint = "Click a person, here or in any view, to plot their joints and angles."
        nobody = "The camera sees nothing." if scene.result.frame.is_blind else "Nobody in view."
        area = QRectF(0, len(people) * height + 4, self.width(), FOOT)
        painter.drawText(area, Qt.TextWordWrap, hint if len(people) else nobody)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.scene is not None:
            ids = np.sort(self.scene.result.people.ids)
            line = int(event.y() // self._row_height(len(ids)))
            if 0 <= line < len(ids):
                self.picked.emit(int(ids[line]))
