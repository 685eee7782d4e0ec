"""Messages, in a strip above the views: nothing to click away before work goes on."""

from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtGui import QColor
from PyQt5.QtWidgets import QAction, QFrame

from clavicle.app.gui import theme
from clavicle.app.gui.controls.widgets import button, label, row

NEWS_MILLISECONDS = 10_000


class Banner(QFrame):
    """Good news fades, and never hides an error. Warnings and errors stay until dismissed."""

    def __init__(self) -> None:
        super().__init__(objectName="banner", visible=False)
        self._label = label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextSelectableByMouse)
        self._color = ""
        self._timer = QTimer(self, singleShot=True, interval=NEWS_MILLISECONDS, timeout=self.dismiss)
        dismiss = QAction(theme.icon("close"), "Dismiss", self, triggered=self.dismiss)
        self.setLayout(row(self._label, button(dismiss), margins=(10, 2, 2, 2)))

    @property
    def text(self) -> str:
        return self._label.text()

    def tell(self, text: str) -> None:
        if self._color != theme.ALARM:
            self._show(text, theme.GOOD)
            self._timer.start()

    def warn(self, text: str) -> None:
        if self._color != theme.ALARM:
            self._show(text, theme.WARNING)

    def alarm(self, text: str) -> None:
        self._show(text, theme.ALARM)

    def dismiss(self) -> None:
        self._label.clear()
        self._color = ""
        self.hide()

    def _show(self, text: str, color: str) -> None:
        self._timer.stop()
        self._label.setText(text)
        if color != self._color:
            self._color = color
            shade = theme.faded(color, 0.16).name(QColor.HexArgb)
            self.setStyleSheet(f"#banner {{ background: {shade}; border-left: 3px solid {color}; }}")
        self.show()
