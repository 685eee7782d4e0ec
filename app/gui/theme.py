"""The window's colours, style sheet and icons."""

from functools import cache

from PyQt5.QtCore import QByteArray, Qt
from PyQt5.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPixmap
from PyQt5.QtSvg import QSvgRenderer
from PyQt5.QtWidgets import QApplication

from clavicle.app.palette import id_color

WINDOW, CARD, CANVAS = "#14171c", "#1d2128", "#0e1014"
RAISED, LINE = "#2a303a", "#39414e"
TEXT, MUTED, DISABLED = "#e4e8ee", "#98a2b3", "#5a6372"
ACCENT, ACCENT_SHADE = "#6cb8f0", "#24425c"
GOOD, WARNING, ALARM = "#4cc79a", "#f0b84c", "#ff7a6b"

_STYLE = f"""
QToolTip {{ background: {RAISED}; color: {TEXT}; border: 1px solid {LINE}; padding: 4px; }}
QMenuBar::item:selected, QMenu::item:selected {{ background: {ACCENT_SHADE}; }}
QMenuBar {{ border: 0; background: {WINDOW}; }}
QToolBar {{ border: 0; padding: 2px 8px; spacing: 3px; background: {WINDOW}; }}
QToolBar::separator {{ width: 1px; background: {LINE}; margin: 7px 7px; }}
QToolButton {{ border: 0; border-radius: 5px; padding: 5px 6px; color: {TEXT}; }}
QToolButton:hover, QToolButton:focus {{ background: {RAISED}; }}
QToolButton:checked {{ background: {ACCENT_SHADE}; }}
QToolButton:disabled {{ color: {DISABLED}; }}
QToolButton[writes="true"]:checked {{ background: #6b2b27; }}
QToolButton::menu-indicator {{ image: none; }}
QPushButton {{ border: 0; border-radius: 5px; padding: 6px 12px; background: {RAISED}; }}
QPushButton:hover, QPushButton:focus {{ background: {LINE}; }}
QPushButton:checked, QPushButton:default {{ background: {ACCENT_SHADE}; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {DISABLED}; width: 12px; height: 12px; }}
QSplitter::handle {{ background: {WINDOW}; }}
QStatusBar::item {{ border: 0; }}
QStatusBar QLabel {{ color: {MUTED}; padding: 0 8px; }}
QFrame#card {{ background: {CARD}; border-radius: 8px; }}
QLabel#title {{ font-weight: bold; }}
QLabel#hint {{ color: {MUTED}; }}
"""

# Outlines on a 24 × 24 grid
_ICONS = {
    "open": "M3 6h6l2 2h10v11H3z",
    "record": "M12 6a6 6 0 1 0 .01 0zM12 10a2 2 0 1 0 .01 0z",
    "log": "M6 3h9l4 4v14H6zM9 11h7M9 14h7M9 17h4",
    "picture": "M3 5h18v14H3zM3 17l6-6 5 5 3-3 4 4M16 9h.1",
    "play": "M8 5l11 7-11 7z",
    "pause": "M7 5h3v14H7zM14 5h3v14h-3z",
    "back": "M18 6l-8 6 8 6zM6 6v12",
    "forward": "M6 6l8 6-8 6zM18 6v12",
    "loop": "M4 12V8h15M16 5l3 3-3 3M20 12v4H5M8 13l-3 3 3 3",
    "skeleton": "M12 3a2 2 0 1 0 .01 0zM12 7v7M6 13l2-4h8l3-3M12 14l-4 7M12 14l4 7",
    "box": "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
    "id": "M10 5L8 19M16 5l-2 14M5 9h15M4 15h15",
    "mirror": "M12 3v18M8 8l-5 9h5zM16 8l5 9h-5z",
    "zone": "M5 8l9-4 6 8-5 8-10-3z",
    "enlarge": "M14 5h5v5M19 5l-6 6M10 19H5v-5M5 19l6-6",
    "close": "M6 6l12 12M18 6L6 18",
}


def apply(application: QApplication) -> None:
    """Give every window the same dark look on every platform."""
    palette = QPalette(QColor(CARD), QColor(WINDOW))
    for roles, color in [
        ((QPalette.WindowText, QPalette.Text, QPalette.ButtonText, QPalette.HighlightedText), TEXT),
        ((QPalette.Base, QPalette.AlternateBase), CANVAS),
        ((QPalette.Highlight,), ACCENT_SHADE),
        ((QPalette.Link,), ACCENT),
    ]:
        for role in roles:
            palette.setColor(role, QColor(color))
    for role in (QPalette.WindowText, QPalette.Text, QPalette.ButtonText):
        palette.setColor(QPalette.Disabled, role, QColor(DISABLED))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE)
    application.setWindowIcon(icon("skeleton", ACCENT))


@cache
def icon(name: str, color: str = TEXT) -> QIcon:
    drawing = (
        f'<svg viewBox="0 0 24 24"><path d="{_ICONS[name]}" fill="none" stroke="{color}" '
        'stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    pixmap = QPixmap(96, 96)
    pixmap.fill(Qt.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.encode())).render(painter)
    return QIcon(pixmap)


def small_font(bold: bool = False) -> QFont:
    """For what is written on the views."""
    font = QFont()
    font.setPixelSize(11)
    font.setBold(bold)
    return font


def person_color(person_id: int) -> QColor:
    return QColor(*id_color(person_id))


def faded(color: QColor | str, opacity: float) -> QColor:
    color = QColor(color)
    color.setAlphaF(opacity)
    return color
