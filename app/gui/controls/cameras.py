"""The dialog that lists the cameras, and says why a kind of camera can't be used."""

import threading
from contextlib import suppress

from PyQt5.QtCore import Qt, pyqtSignal
from PyQt5.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from clavicle import devices
from clavicle.app.gui.controls.widgets import label, row
from clavicle.devices.live.discovery import CameraKind
from clavicle.devices.live.driver import FoundCamera


class CameraDialog(QDialog):
    chosen = pyqtSignal(str, str)  # the source, and its mode or "" for the default
    _found = pyqtSignal(list)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle="Open a Camera")
        self.resize(640, 440)
        self.setAttribute(Qt.WA_DeleteOnClose)
        buttons = QDialogButtonBox(QDialogButtonBox.Close, rejected=self.reject)
        self._again = buttons.addButton("Look Again", QDialogButtonBox.ActionRole)
        self._again.clicked.connect(self._look)
        self._list = QScrollArea(widgetResizable=True, frameShape=QScrollArea.NoFrame)
        column = QVBoxLayout(self)
        column.addWidget(self._list)
        column.addWidget(buttons)
        self._found.connect(self._show)
        self._look()

    def _look(self) -> None:
        def look() -> None:
            kinds = devices.list_cameras()
            with suppress(RuntimeError):  # the dialog was closed meanwhile
                self._found.emit(kinds)

        self._again.setEnabled(False)
        self._list.setWidget(label("Looking for cameras…", "hint"))
        threading.Thread(target=look, name="clavicle-cameras", daemon=True).start()

    def _show(self, kinds: list[CameraKind]) -> None:
        listing = QWidget()
        column = QVBoxLayout(listing)
        for kind in sorted(kinds, key=lambda kind: not kind.cameras):
            column.addWidget(label(kind.title, "title"))
            for camera in kind.cameras:
                if not camera.problem:
                    column.addLayout(row(label(camera.name), None, *self._controls(camera)))
            problems = [kind.problem, *(f"{one.name}: {one.problem}" for one in kind.cameras if one.problem)]
            for problem in filter(None, problems):
                column.addWidget(advice := label(problem, "hint", wrap=True))
                advice.setTextInteractionFlags(Qt.TextSelectableByMouse)
            column.addSpacing(8)
        column.addStretch()
        self._again.setEnabled(True)
        self._list.setWidget(listing)

    def _controls(self, camera: FoundCamera) -> list[QWidget]:
        modes = QComboBox(accessibleName="Mode", enabled=bool(camera.modes))
        modes.addItems(camera.modes)
        choose = QPushButton("Open")
        choose.clicked.connect(lambda: self.chosen.emit(camera.source, modes.currentText()))
        choose.clicked.connect(self.accept)
        return [modes, choose]
