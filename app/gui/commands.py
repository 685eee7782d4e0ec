"""The menus and the toolbar."""

from typing import Any, Protocol

from PyQt5.QtCore import QSize, Qt
from PyQt5.QtWidgets import (
    QAction,
    QActionGroup,
    QComboBox,
    QMainWindow,
    QMenu,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QWidget,
)

from clavicle.app.gui import theme
from clavicle.app.gui.controls.widgets import action
from clavicle.app.gui.dialogs import Dialogs
from clavicle.app.gui.playback.outputs import Kind
from clavicle.app.gui.preferences import Preferences
from clavicle.app.gui.scene import LABELS
from clavicle.app.gui.workspace import Workspace
from clavicle.app.version import VERSION
from clavicle.core.skeleton import PARTS

PART_CHOICES = {"No parts": None, "Part labels": LABELS} | {
    f"{name.replace('_', ' ').capitalize()} map": index for index, name in enumerate(PARTS)
}
ROTATIONS = {0: "Not at All", 90: "90° Clockwise", 180: "180°", 270: "90° Anticlockwise"}
GUIDE = """\
Open a camera or a recording from the File menu, or drop a file or a folder on the window. \
Drop a log with its recording to review it.

A solid bone joins joints that the camera sees. A ring on a dotted bone is a hidden joint, estimated.

Click a person to plot their joints and angles. Esc goes back.

In the 3D view and the plan, drag to turn or move, scroll to zoom and double-click to reset.

Log writes every frame's skeletons to a file, which clavicle export turns into CSV and more. \
Record saves the depth itself. Neither stores colour unless File > Store Colour is ticked.

Space plays and pauses, and the arrow keys step. The menus show the other keys."""
ABOUT = f"""\
Clavicle {VERSION}

Finds the people in front of a depth camera and follows their skeletons in 3D. \
Nothing leaves this computer unless you ask for it.

Apache License 2.0. This window is built on PyQt5, which is under the GPL, version 3."""


class Commanded(Protocol):
    """What the menus ask of the window."""

    dialogs: Dialogs
    preferences: Preferences
    workspace: Workspace

    def ask_for_camera(self) -> None: ...
    def ask_for_file(self) -> None: ...
    def ask_for_folder(self) -> None: ...
    def ask_for_log(self) -> None: ...
    def open(self, source: str) -> None: ...
    def reorient(self, **options: Any) -> None: ...
    def toggle_output(self, kind: Kind) -> None: ...
    def save_picture(self) -> None: ...


class Commands:
    """Builds the actions, and keeps those whose state the window reads or sets."""

    def __init__(self, frame: QMainWindow, window: Commanded) -> None:
        self._frame, self._window = frame, window
        bar = frame.menuBar()
        self._file_menu(bar.addMenu("&File"))
        self._view_menu(bar.addMenu("&View"))
        self.playback = bar.addMenu("&Playback")
        menu = bar.addMenu("&Help")
        action(menu, "Quick Guide", "F1", lambda: window.dialogs.message("Quick Guide", GUIDE))
        action(menu, "About Clavicle", "", lambda: window.dialogs.message("About Clavicle", ABOUT))
        frame.addToolBar(self._toolbar())

    def _file_menu(self, menu: QMenu) -> None:
        window = self._window
        action(menu, "Open Camera…", "Ctrl+K", window.ask_for_camera)
        action(menu, "Open File…", "Ctrl+O", window.ask_for_file)
        action(menu, "Open Folder…", "Ctrl+Shift+O", window.ask_for_folder)
        action(menu, "Review a Log…", "Ctrl+Shift+L", window.ask_for_log)
        action(menu, "Open the Demo", "", lambda: window.open("demo"))
        self.recent = menu.addMenu("Open Recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self._opening = QMenu(self._frame)
        self._opening.addActions(menu.actions())

        menu.addSeparator()
        tip = "Save the depth as a .oni file"
        self.record = action(
            menu, "Record…", "Ctrl+R", lambda: window.toggle_output("recording"), "record", False, tip
        )
        tip = "Save every frame's skeletons as a log"
        self.log = action(menu, "Log…", "Ctrl+L", lambda: window.toggle_output("log"), "log", False, tip)
        tip = "Save this frame and its overlays as a PNG file"
        self.picture = action(menu, "Save Picture…", "Ctrl+S", window.save_picture, "picture", tip=tip)
        self.picture.setIconText("Picture")
        self.store_color = action(menu, "Store Colour in Recordings and Pictures", checked=False)
        menu.addSeparator()
        action(menu, "Quit", "Ctrl+Q", self._frame.close)

    def _view_menu(self, menu: QMenu) -> None:
        window, workspace = self._window, self._window.workspace
        self.depth = action(menu, "Depth", "D", checked=True, tip="Show the depth")
        self.switches = {"color": action(menu, "Colour", "C", checked=False, tip="Show the colour picture")}
        pair = QActionGroup(menu)
        pair.addAction(self.depth)
        pair.addAction(self.switches["color"])
        menu.addSeparator()
        self.switches |= {
            "skeletons": action(menu, "Skeletons", "S", icon="skeleton", checked=True),
            "boxes": action(menu, "Boxes", "B", icon="box", checked=True),
            "ids": action(menu, "Ids", "I", icon="id", checked=True),
            "mirror": action(
                menu, "Mirror", "M", None, "mirror", False, "Mirror the views, and nothing saved"
            ),
        }
        for name, switch in self.switches.items():
            switch.toggled.connect(lambda on, name=name: workspace.set_look(**{name: on}))
        self.parts = QComboBox(accessibleName="Body parts", focusPolicy=Qt.TabFocus)
        self.parts.setToolTip("The forest's part labels, or one part's probability map (P)")
        self.parts.addItems(PART_CHOICES)
        self.parts.currentTextChanged.connect(lambda text: workspace.set_look(parts=PART_CHOICES[text]))
        self.next_parts = action(menu, "Next Part Overlay", "P", self._next_parts)

        menu.addSeparator()
        action(menu, "Select Next Person", "N", workspace.select_next)
        action(menu, "Draw a Zone", "Z", workspace.limits.draw.click)
        action(menu, "Back", "Esc", workspace.escape)
        menu.addSeparator()
        self.turn = menu.addMenu("Turn the Source")
        self.rotations: dict[int, QAction] = {}
        turns = QActionGroup(menu)
        for degrees, text in ROTATIONS.items():
            self.rotations[degrees] = turns.addAction(action(self.turn, text, checked=False))
            self.rotations[degrees].triggered.connect(
                lambda _, degrees=degrees: window.reorient(rotate=degrees)
            )
        self.turn.addSeparator()
        self.mirrored = action(self.turn, "Its Pictures Are Mirror Images", checked=False)
        self.mirrored.triggered.connect(lambda on: window.reorient(mirrored=on))
        action(
            menu,
            "Full Screen",
            "F11",
            lambda: self._frame.setWindowState(self._frame.windowState() ^ Qt.WindowFullScreen),
        )

    def _toolbar(self) -> QToolBar:
        bar = QToolBar("Tools", movable=False, iconSize=QSize(18, 18), objectName="tools")
        bar.setToolButtonStyle(Qt.ToolButtonTextBesideIcon)
        bar.toggleViewAction().setVisible(False)
        opener = bar.addAction(theme.icon("open"), "Open")
        opener.setMenu(self._opening)
        bar.widgetForAction(opener).setPopupMode(QToolButton.InstantPopup)
        bar.addSeparator()
        bar.addActions([self.depth, self.switches["color"]])
        bar.addSeparator()
        bar.addActions([self.switches[name] for name in ("skeletons", "boxes", "ids")])
        bar.addWidget(self.parts)
        bar.addSeparator()
        bar.addAction(self.switches["mirror"])
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Preferred)
        bar.addWidget(gap)
        bar.addActions([self.record, self.log, self.picture])
        for writes in (self.record, self.log):
            bar.widgetForAction(writes).setProperty("writes", True)
        self.toolbar = bar
        return bar

    def _next_parts(self) -> None:
        self.parts.setCurrentIndex((self.parts.currentIndex() + 1) % self.parts.count())

    def _list_recent(self) -> None:
        window = self._window
        self.recent.clear()
        for entry in window.preferences.recent:
            made = self.recent.addAction(entry.source.replace("&", "&&").replace("\t", " "))
            made.triggered.connect(lambda _, source=entry.source: window.open(source))
        self.recent.addSeparator()
        forget = action(self.recent, "Clear the List", "", lambda: window.preferences.set("recent", []))
        forget.setEnabled(bool(window.preferences.recent))
