"""The status bar: the source's state, the files being written, and how well the window keeps up."""

import time
from collections import deque

import numpy as np
from PyQt5.QtWidgets import QSizePolicy, QStatusBar

from clavicle.app.gui import theme
from clavicle.app.gui.controls.widgets import label
from clavicle.app.gui.playback.session import Session
from clavicle.app.progress import counted

AVERAGED_SECONDS = 2.0
TROUBLES = {"lost": "Camera lost: trying again", "blind": "Camera blind: it sees nothing"}


class Status(QStatusBar):
    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self.state, self.writing, self.rate, self.latency, self.dropped = (label() for _ in range(5))
        self.writing.setStyleSheet(f"color: {theme.ALARM}")
        self.writing.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        self.rate.setToolTip("Frames shown each second")
        self.latency.setToolTip("From a frame's arrival until its overlay is drawn")
        self.dropped.setToolTip("Frames that were damaged, or skipped to keep up")
        self.addPermanentWidget(self.state)
        self.addPermanentWidget(self.writing, 1)
        for reading in (self.rate, self.latency, self.dropped):
            self.addPermanentWidget(reading)
        self._shown: deque[tuple[float, float]] = deque(maxlen=240)  # when, and how many seconds late
        self._color = ""

    def count_frame(self, latency: float) -> None:
        self._shown.append((time.perf_counter(), latency))

    def show_state(self, text: str, color: str = theme.MUTED) -> None:
        self.state.setText(f"● {text}")
        if color != self._color:
            self._color = color
            self.state.setStyleSheet(f"color: {color}")

    def refresh(self, session: Session | None) -> None:
        """`session` is None unless one is running."""
        recent = np.array([each for each in self._shown if each[0] > time.perf_counter() - AVERAGED_SECONDS])
        flowing = session is not None and len(recent) > 1
        self.rate.setText(f"{(len(recent) - 1) / np.ptp(recent[:, 0]):.1f} fps" if flowing else "– fps")
        self.latency.setText(
            f"{1000 * np.median(recent[:, 1]):.0f} ms latency" if flowing else "– ms latency"
        )
        self.dropped.setText(f"{session.dropped if session else 0:,} dropped")
        verbs = {"log": "Logging", "recording": "Recording"}
        outputs = session.outputs.open.values() if session else []
        self.writing.setText(
            "    ".join(
                f"{verbs[each.kind]} {each.path.name}: {counted(each.frames, 'frame')}" for each in outputs
            )
        )
        if session is None:
            return
        if session.trouble:
            self.show_state(TROUBLES[session.trouble], theme.ALARM)
        elif session.player is None:
            self.show_state("Live", theme.GOOD)
        elif session.player.playing:
            self.show_state("Playing", theme.GOOD)
        else:
            self.show_state("At the end" if session.player.at_end else "Paused")
