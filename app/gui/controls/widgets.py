"""Small parts that several controls use."""

from collections.abc import Callable

from PyQt5.QtCore import QSize, Qt
from PyQt5.QtGui import QKeySequence
from PyQt5.QtWidgets import (
    QAction,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QMenu,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from clavicle.app.gui import theme


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Plain text, since file names end up in labels. `style` is "title" or "hint"."""
    return QLabel(text, objectName=style, textFormat=Qt.PlainText, wordWrap=wrap)


def action(
    menu: QMenu,
    text: str,
    keys: str = "",
    slot: Callable[[], object] | None = None,
    icon: str = "",
    checked: bool | None = None,
    tip: str = "",
) -> QAction:
    """A new entry of a menu, with a tick unless `checked` is None. `keys` are separated by "; "."""
    made = menu.addAction(text)
    made.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
    key = made.shortcut().toString(QKeySequence.NativeText)
    made.setToolTip((tip or text.rstrip("…")) + (f" ({key})" if key else ""))
    made.setCheckable(checked is not None)
    made.setChecked(bool(checked))
    if icon:
        made.setIcon(theme.icon(icon))
        made.setIconVisibleInMenu(False)
    if slot is not None:
        made.triggered.connect(lambda: slot())
    return made


def button(action: QAction, with_text: bool = False, size: int = 16) -> QToolButton:
    made = QToolButton(iconSize=QSize(size, size), focusPolicy=Qt.TabFocus)
    made.setDefaultAction(action)
    made.setToolButtonStyle(Qt.ToolButtonTextBesideIcon if with_text else Qt.ToolButtonIconOnly)
    return made


def row(*parts: QWidget | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    """Widgets side by side, with None for a stretch."""
    layout = QHBoxLayout()
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            layout.addWidget(part)
    return layout


class Card(QFrame):
    """A panel with a title, a remark beside it, and buttons at the right."""

    def __init__(self, title: str, body: QWidget, *buttons: QWidget, padding: int = 4) -> None:
        super().__init__(objectName="card")
        self.title, self.remark = label(title, "title"), label(style="hint")
        self.title.setMinimumSize(30, 26)
        self.remark.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        heading = row(self.title, self.remark, *buttons, margins=(10 - padding, 0, 0, 0))
        heading.setStretch(1, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(padding, 3, padding, padding)
        layout.setSpacing(3)
        layout.addLayout(heading)
        layout.addWidget(body, 1)
