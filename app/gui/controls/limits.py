"""The controls that limit tracking to a distance, a number of people or a zone."""

from dataclasses import replace

from PyQt5.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt5.QtWidgets import (
    QApplication,
    QCheckBox,
    QDoubleSpinBox,
    QGridLayout,
    QPushButton,
    QSpinBox,
    QWidget,
)

from clavicle.core.limits import Limits

Zone = tuple[tuple[float, float], ...]


class LimitsPanel(QWidget):
    changed = pyqtSignal(object)  # Limits

    def __init__(self) -> None:
        super().__init__()
        self.limits = Limits()
        self._zone: Zone | None = None  # kept while its box is unticked
        self.near, self.few, self.zoned = (
            QCheckBox(text, focusPolicy=Qt.TabFocus)
            for text in ("No further than", "Only the nearest", "Inside a zone")
        )
        self.distance = QDoubleSpinBox(minimum=0.01, maximum=1000, singleStep=0.25, value=3, suffix=" m")
        self.count = QSpinBox(minimum=1, maximum=1000)
        for box, number in [(self.near, self.distance), (self.few, self.count)]:
            number.setAccessibleName(box.text())
            number.setKeyboardTracking(False)
            number.editingFinished.connect(number.clearFocus)
            number.valueChanged.connect(lambda _, box=box: box.setChecked(True))
            number.valueChanged.connect(self._read)
            box.toggled.connect(self._read)
        self.draw = QPushButton(
            "Draw", checkable=True, toolTip="Draw a zone on the plan (Z)", focusPolicy=Qt.TabFocus
        )
        self.zoned.toggled.connect(self._zone_toggled)
        self.copy = QPushButton("Copy as options", focusPolicy=Qt.TabFocus)
        self.copy.setToolTip("Copy these limits, to paste after clavicle SOURCE --no-gui")
        self.copy.clicked.connect(lambda: QApplication.clipboard().setText(as_options(self.limits)))

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for line, pair in enumerate(
            [(self.near, self.distance), (self.few, self.count), (self.zoned, self.draw)]
        ):
            for column, widget in enumerate(pair):
                grid.addWidget(widget, line, column)
        grid.addWidget(self.copy, 3, 0, 1, 2)
        self.set_limits(self.limits)

    def set_limits(self, limits: Limits) -> None:
        """Exactly these, even where a box cannot show every digit."""
        with QSignalBlocker(self):
            self._zone = limits.zone
            self.distance.setValue(limits.max_distance or self.distance.value())
            self.count.setValue(min(limits.max_people or self.count.value(), self.count.maximum()))
            self.near.setChecked(limits.max_distance is not None)
            self.few.setChecked(limits.max_people is not None)
            self.zoned.setChecked(limits.zone is not None)
        self._announce(limits)

    def set_zone(self, zone: Zone) -> None:
        self.draw.setChecked(False)
        self.set_limits(replace(self.limits, zone=zone))

    def _zone_toggled(self, on: bool) -> None:
        if on and self._zone is None:
            self.zoned.setChecked(False)
            self.draw.setChecked(True)
        self._read()

    def _read(self) -> None:
        self._announce(
            Limits(
                self.distance.value() if self.near.isChecked() else None,
                self.count.value() if self.few.isChecked() else None,
                self._zone if self.zoned.isChecked() else None,
            )
        )

    def _announce(self, limits: Limits) -> None:
        self.limits = limits
        self.copy.setEnabled(limits != Limits())
        self.changed.emit(limits)


def as_options(limits: Limits) -> str:
    corners = " ".join(f"{x:g},{y:g}" for x, y in limits.zone or ())
    options = [
        limits.max_distance and f"--max-distance {limits.max_distance:g}",
        limits.max_people and f"--max-people {limits.max_people}",
        corners and f'--zone="{corners}"',
    ]
    return " ".join(option for option in options if option)


def in_words(limits: Limits) -> str:
    words = [
        limits.max_distance and f"within {limits.max_distance:g} m",
        limits.max_people and f"nearest {limits.max_people}",
        limits.zone and "in the zone",
    ]
    return ", ".join(word for word in words if word)
