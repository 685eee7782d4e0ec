"""Live plots of one person: a joint's position, and the angles of elbows, shoulders, hips and knees."""

import numpy as np
import pyqtgraph
from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QComboBox, QHBoxLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

from clavicle.app.gui import theme
from clavicle.app.gui.history import SECONDS
from clavicle.app.gui.scene import Scene
from clavicle.core.angles import ANGLES, joint_angles
from clavicle.core.limits import to_room
from clavicle.core.skeleton import JOINTS

CURVE_COLORS = (theme.TEXT, theme.ACCENT, theme.ALARM)
LONGEST_JOIN = 0.5  # seconds: a curve breaks at a longer absence


class Plot(pyqtgraph.PlotWidget):
    """A few curves over the last seconds, with their latest values in the heading."""

    def __init__(self, title: str, names: list[str], style: str) -> None:
        super().__init__(background=theme.CARD, enableMenu=False)
        self.title, self.names, self.style_of_value = title, names, style
        self.heading = QLabel()
        self.heading.setFont(theme.small_font())
        self.heading.setFixedHeight(16)
        self.heading.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
        self.curves = [
            self.plot(pen=color, connect="finite", antialias=True) for color in CURVE_COLORS[: len(names)]
        ]
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.NoFocus)
        self.setMinimumHeight(24)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.getViewBox().setBackgroundColor(theme.CANVAS)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.MUTED)
            axis.setStyle(
                tickFont=theme.small_font(), tickLength=3, maxTickLevel=0, hideOverlappingLabels=False
            )
        self.getAxis("left").setWidth(32)
        self.hideAxis("bottom")
        self.getPlotItem().layout.setContentsMargins(0, 6, 0, 6)

    def show_values(self, ago: np.ndarray, values: np.ndarray) -> None:
        """Values (T, curves) at times (T,) in seconds before now; NaN leaves a gap."""
        breaks = np.flatnonzero(np.diff(ago) > LONGEST_JOIN) + 1
        latest = values[-1] if len(ago) and ago[-1] == 0 else np.full(len(self.names), np.nan)
        ago, values = np.insert(ago, breaks, ago[breaks]), np.insert(values, breaks, np.nan, axis=0)
        readings = []
        for curve, name, color, column, value in zip(
            self.curves, self.names, CURVE_COLORS, values.T, latest, strict=False
        ):
            curve.setData(ago, column)
            reading = "–" if np.isnan(value) else self.style_of_value.format(value)
            readings.append(f'<span style="color: {color}">{name} {reading}</span>')
        self.heading.setText(" &nbsp; ".join([f"<b>{self.title}</b>", *readings]))


class PersonPlots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.joint = QComboBox()
        self.joint.addItems([name.replace("_", " ").capitalize() for name in JOINTS])
        self.joint.setAccessibleName("Joint")
        self.joint.setMaxVisibleItems(len(JOINTS))
        self.joint.currentIndexChanged.connect(lambda: self.show_scene(self.scene))
        self.position = Plot("Metres", ["x", "y", "z"], "{:.2f}")
        self.position.setToolTip("In the room: x to the camera's right, y away from it, z up")
        self.angles = [
            Plot(name.removeprefix("left_").title(), ["left", "right"], "{:.0f}°") for name in ANGLES[::2]
        ]
        for plot in self.angles:
            plot.setYRange(0, 180, padding=0.03)
            plot.getAxis("left").setTicks([[(0, "0"), (90, "90"), (180, "180")]])
            plot.setToolTip("A gap means that a joint was hidden")
        self.angles[-1].showAxis("bottom")
        self._metres = (0.0, 0.0)

        chooser = QHBoxLayout(spacing=8)
        chooser.addWidget(QLabel("Position of"))
        chooser.addWidget(self.joint, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(chooser)
        layout.addSpacing(6)
        for plot, share in zip([self.position, *self.angles], (5, 3, 3, 3, 4), strict=True):
            layout.addWidget(plot.heading)
            layout.addWidget(plot, share)

    def set_duration(self, seconds: float) -> None:
        """A source that is shorter than the history still fills the plots."""
        span = min(SECONDS, np.ceil(seconds) or 1)
        for plot in [self.position, *self.angles]:
            plot.setXRange(-span, 0, padding=0.01)
        self.angles[-1].getAxis("bottom").setTicks([[(-ago, f"−{ago:g} s") for ago in (span, span / 2)]])

    def show_scene(self, scene: Scene | None) -> None:
        self.scene = scene
        if scene is None or scene.look.selected is None:
            return
        now = scene.result.frame.time
        track = scene.history.recent(scene.look.selected, now)
        position = to_room(track.xyz[:, self.joint.currentIndex()], scene.room)
        self.position.show_values(track.time - now, position)
        if np.isfinite(position).any():
            metres = float(np.floor(np.nanmin(position))), float(np.ceil(np.nanmax(position)))
            if metres != self._metres:
                self._metres = metres
                self.position.setYRange(*metres, padding=0.03)
        angles = joint_angles(track.xyz, track.visible)
        for index, plot in enumerate(self.angles):
            plot.show_values(track.time - now, angles[:, 2 * index : 2 * index + 2])
