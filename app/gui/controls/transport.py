"""The strip that plays a recording, with its menu and keys."""

from collections.abc import Callable

import numpy as np
from PyQt5.QtCore import QSignalBlocker, Qt
from PyQt5.QtWidgets import QAbstractSpinBox, QAction, QComboBox, QFrame, QMenu, QSpinBox

from clavicle.app.gui import theme
from clavicle.app.gui.controls.timeline import UNKNOWN, Timeline
from clavicle.app.gui.controls.widgets import action, button, label, row
from clavicle.app.gui.playback.player import Player

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)


class Transport(QFrame):
    def __init__(self, menu: QMenu) -> None:
        super().__init__(objectName="card")
        self.player: Player | None = None
        self._menu = menu
        self._was_playing = False

        def add(text: str, keys: str, control: Callable[[Player], object], icon: str = "") -> QAction:
            return action(menu, text, keys, lambda: self._control(control), icon)

        self.play = add("Play or Pause", "Space", lambda player: player.play(not player.playing), "play")
        self.forward = add("Next Frame", "Right; .", lambda player: player.step(1), "forward")
        self.back = add("Previous Frame", "Left; ,", lambda player: player.step(-1), "back")
        menu.addSeparator()
        self._seeks = [
            self.back,
            add("Forward 1 Second", "Shift+Right", lambda player: player.skip(1)),
            add("Back 1 Second", "Shift+Left", lambda player: player.skip(-1)),
            add("Forward 10 Seconds", "PgDown", lambda player: player.skip(10)),
            add("Back 10 Seconds", "PgUp", lambda player: player.skip(-10)),
            add("First Frame", "Home", lambda player: player.seek(0)),
            add("Last Frame", "End", lambda player: player.seek(len(player) - 1)),
        ]
        menu.addSeparator()
        action(menu, "Faster", "]; +; =", lambda: self._change_speed(1))
        action(menu, "Slower", "[; -", lambda: self._change_speed(-1))
        self.loop = action(menu, "Loop", "L", icon="loop", checked=False)
        self.loop.toggled.connect(lambda on: self._control(lambda player: player.set_loop(on)))

        self.speed = QComboBox(toolTip="Speed ([ and ])", accessibleName="Speed", focusPolicy=Qt.TabFocus)
        self.speed.addItems([f"{speed:g}×" for speed in SPEEDS])
        self.speed.currentIndexChanged.connect(
            lambda index: self._control(lambda player: player.set_speed(SPEEDS[index]))
        )
        self.frame = QSpinBox(accessibleName="Frame", keyboardTracking=False, alignment=Qt.AlignRight)
        self.frame.setButtonSymbols(QAbstractSpinBox.NoButtons)
        self.frame.setToolTip("Type a frame's number, counted from 0, and press Enter")
        self.frame.valueChanged.connect(self._seek)
        self.frame.editingFinished.connect(self.frame.clearFocus)
        self.clock = label(style="hint")
        self.timeline = Timeline()
        self.timeline.sought.connect(self._seek)
        self.timeline.held.connect(lambda held: self._control(lambda player: self._hold(player, held)))
        buttons = [button(self.back), button(self.play, size=22), button(self.forward)]
        ends = [self.clock, label("Frame", "hint"), self.frame, self.speed, button(self.loop, size=20)]
        self.setLayout(row(*buttons, self.timeline, *ends, margins=(6, 4, 6, 4)))
        self.attach(None)

    def attach(self, player: Player | None, counts: np.ndarray | None = None) -> None:
        """Control this player; or, with None, go away."""
        self.player = None
        self.speed.setCurrentIndex(SPEEDS.index(1))
        if player is not None:
            self.loop.setChecked(player.loop)
            self.frame.setRange(0, len(player) - 1)
            self.timeline.show_recording(player.times, counts)
            widest = self.clock.fontMetrics().horizontalAdvance(" / ".join([_clock(player.times[-1])] * 2))
            self.clock.setFixedWidth(widest + 10)
        self.player = player
        self.setVisible(player is not None)
        for each in self._menu.actions():
            each.setEnabled(player is not None)
        self.refresh()

    def show_frame(self, index: int, count: int) -> None:
        if self.player is None:
            return
        index %= len(self.player)
        counts, times, last = self.timeline.counts, self.player.times, self.timeline.position
        if times[index] - times[last] < 1:  # frames skipped to keep time leave no hole
            counts[last:index][counts[last:index] == UNKNOWN] = count
        counts[index] = count
        self.timeline.move_to(index)
        self.clock.setText(f"{_clock(times[index])} / {_clock(times[-1])}")
        if not self.frame.hasFocus():
            with QSignalBlocker(self.frame):
                self.frame.setValue(index)

    def refresh(self) -> None:
        """Follow the player, which pauses by itself at the end and refuses seeks while a file is written."""
        if self.player is None:
            return
        icon = theme.icon("pause" if self.player.playing else "play")
        if icon.cacheKey() != self.play.icon().cacheKey():
            self.play.setIcon(icon)
        for control in [*self._seeks, self.timeline, self.frame]:
            control.setEnabled(not self.player.in_order)

    def _control(self, control: Callable[[Player], object]) -> None:
        if self.player is not None:
            control(self.player)
            self.refresh()

    def _seek(self, index: int) -> None:
        self._control(lambda player: player.seek(index))

    def _hold(self, player: Player, held: bool) -> None:
        if held:
            self._was_playing = player.playing
        player.play(not held and self._was_playing and not player.at_end)

    def _change_speed(self, steps: int) -> None:
        self.speed.setCurrentIndex(min(max(self.speed.currentIndex() + steps, 0), len(SPEEDS) - 1))


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(int(10 * seconds + 1e-6), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"
