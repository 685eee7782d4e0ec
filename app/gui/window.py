"""The main window, which joins a session to the views and the controls."""

import math
import time
import weakref
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt5.QtCore import QByteArray, QMimeData, QSize, Qt, QTimer, pyqtSignal
from PyQt5.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt5.QtWidgets import QMainWindow, QVBoxLayout, QWidget

from clavicle.app.commands.values import is_log
from clavicle.app.gui import dialogs, theme
from clavicle.app.gui.commands import Commands
from clavicle.app.gui.controls.banner import Banner
from clavicle.app.gui.controls.cameras import CameraDialog
from clavicle.app.gui.controls.status import Status
from clavicle.app.gui.controls.transport import Transport
from clavicle.app.gui.playback.outputs import Kind, Output
from clavicle.app.gui.playback.session import Session
from clavicle.app.gui.preferences import Preferences, recalled, source_key, to_remember
from clavicle.app.gui.saving import Saving
from clavicle.app.gui.workspace import Workspace
from clavicle.app.log import LogReader
from clavicle.app.settings import Settings
from clavicle.core.errors import ClavicleError
from clavicle.core.limits import Limits

REFRESH_MILLISECONDS = 250
WELCOME = "Drop a recording or a folder here, or choose Open."
STAND_IN = "No camera was found, so this is the demo, a generated scene. Open > Open Camera says why."
FRAME = QSize(6, 40)  # room for the desktop's title bar


class Window(QMainWindow):
    """`first` is the session that the command line asked for, and `session` the present one."""

    frame_shown = pyqtSignal(float)  # with its latency in seconds
    closed = pyqtSignal()

    def __init__(self, settings: Settings, preferences: Preferences) -> None:
        super().__init__(acceptDrops=True, windowTitle="Clavicle")
        self.settings, self.preferences = settings, preferences
        self.session: Session | None = None
        self.running = False  # whether the session is open
        self.first: Session | None = None

        self.dialogs = dialogs.Dialogs(self, preferences)
        self.banner, self.workspace, self.status = Banner(), Workspace(), Status()
        self.saving = Saving(self.dialogs, self.banner)
        self.commands = Commands(self, self)
        self.transport = Transport(self.commands.playback)
        self.setCentralWidget(QWidget())
        self.setStatusBar(self.status)
        column = QVBoxLayout(self.centralWidget())
        column.setContentsMargins(8, 2, 8, 0)
        column.addWidget(self.banner)
        column.addWidget(self.workspace, 1)
        column.addWidget(self.transport)
        self.workspace.picture.setFocus()
        self.workspace.limits.changed.connect(self._limits_changed)
        self._restore()
        self._timer = QTimer(self, interval=REFRESH_MILLISECONDS, timeout=self.refresh)
        self._timer.start()
        self.refresh()

    # Opening

    def start(self) -> None:
        """Do what the command line asks. Nothing remembered bears on what it logs or streams."""
        if self.settings.source and is_log(self.settings.source):
            LogReader(self.settings.source)  # which refuses what is no log
            self._close_session()
            self._review(Path(self.settings.source))
            return
        self.first = self._open(self.settings, recall=not (self.settings.log or self.settings.osc))

    def open(self, source: str, log: Path | None = None, **options: Any) -> None:
        """Show another source, or review it with a log. `options` are `open_source`'s."""
        settings = replace(self.settings, source=source, log=None, frames=None, loop=False)
        settings = replace(
            settings, limits=replace(self.workspace.limits.limits, zone=None), source_options={}
        )
        if self.settings.source is not None and source_key(self.settings.source) == source_key(source):
            options = self.settings.source_options | options
        else:
            settings = replace(settings, room=None)
        switch = partial(self._open, replace(settings, source_options=options), log, recall=True)
        if self.session is not None and (kinds := " and the ".join(self.session.outputs.open)):
            self.dialogs.confirm(
                f"Finish the {kinds}, and open {Path(source).name}?", "Finish and Open", switch
            )
        else:
            switch()

    def open_paths(self, paths: list[Path]) -> None:
        """A recording or a folder, a log, or one of each."""
        logs = [path for path in paths if is_log(path.name)]
        others = [path for path in paths if path not in logs]
        if len(logs) > 1 or len(others) > 1:
            self.banner.alarm("Open one recording at a time, alone or with its log.")
        elif others:
            self.open(str(others[0].absolute()), *logs)
        else:
            self._review(logs[0])

    def ask_for_camera(self) -> None:
        dialog = CameraDialog(self)
        dialog.chosen.connect(lambda source, mode: self.open(source, mode=mode or None))
        dialog.open()

    def ask_for_file(self) -> None:
        self.dialogs.ask_to_open("Open a Recording", dialogs.RECORDINGS, lambda path: self.open_paths([path]))

    def ask_for_folder(self) -> None:
        self.dialogs.ask_to_open(
            "Open a Folder of Depth Pictures", None, lambda path: self.open_paths([path])
        )

    def ask_for_log(self) -> None:
        self.dialogs.ask_to_open("Review a Log", dialogs.LOGS, self._review)

    def reorient(self, **changes: Any) -> None:
        """Open the source again with another `rotate` or `mirrored`. The user can see which way is up."""
        assert self.session is not None and self.session.settings.source is not None
        settings = self.session.settings
        options, limits = settings.source_options | changes, replace(settings.limits, zone=None)
        self._open(
            replace(
                settings,
                source_options=options,
                limits=limits,
                room=None,
                log=None,
                frames=None,
                no_geometry_check=True,
            )
        )

    def _review(self, log: Path) -> None:
        """Find the log's recording: on view, beside the log, or by asking."""
        try:
            name = Path(str(LogReader(log).header.get("source"))).name
        except ClavicleError as error:
            self.banner.alarm(str(error))
            return
        beside = [
            path
            for path in (log.parent / name, log.with_suffix(".oni"), Path(name))
            if name and path.exists()
        ]
        if self.running and self.session and self.session.player and self.session.info.name == name:
            self.open(str(self.session.settings.source), log)
        elif beside:
            self.open(str(beside[0].absolute()), log)
        elif name == "demo.oni":
            self.open("demo", log)
        else:
            title = f"Open the Recording of {log.name} ({name})"
            self.dialogs.ask_to_open(title, dialogs.RECORDINGS, lambda path: self.open(str(path), log))

    def _open(self, settings: Settings, log: Path | None = None, recall: bool = False) -> Session:
        self.banner.dismiss()
        self._close_session()
        complete = partial(recalled, self.preferences.recent if recall else [])
        session = self.session = Session(settings, log, after=self.session, complete=complete)
        sender = weakref.ref(session)  # Qt keeps the slots for as long as the session lives
        for signal, slot in [
            (session.progressed, self._progressed),
            (session.opened, self._opened),
            (session.arrived, self._arrived),
            (session.warned, self.banner.warn),
            (session.recovered, self.banner.tell),
            (session.output_started, self._output_started),
            (session.output_refused, self.banner.alarm),
            (session.ended, self._ended),
        ]:  # a closed session's last words may still be on their way
            signal.connect(lambda *news, slot=slot: slot(*news) if sender() is self.session else None)
        session.output_ended.connect(self._output_ended)
        self.workspace.limits.set_limits(settings.limits)
        session.start()
        return session

    def _close_session(self) -> None:
        if self.session is not None:
            self._remember_source()
            self.session.close()
        self.running = False
        self.setWindowTitle("Clavicle")
        self.workspace.clear(WELCOME)
        self.workspace.show_source("", "")
        self.transport.attach(None)
        self.refresh()

    # Saving

    def toggle_output(self, kind: Kind) -> None:
        """Ask where to write such a file and begin; or finish the one that is being written."""
        session, color = self.session, self.commands.store_color.isChecked()
        assert session is not None

        def begin(path: Path) -> None:
            if session is self.session and self.running:
                self.transport.loop.setChecked(False)  # or it would never end
                self.banner.dismiss()
                session.start_output(kind, path, color)

        if kind in session.outputs.open:
            session.stop_output(kind)
        else:
            self.refresh()
            self.saving.ask_for_output(session, kind, color, begin)

    def save_picture(self) -> None:
        if self.session is not None and (scene := self.workspace.scene) is not None:
            self.saving.save_picture(scene, self.session.info.name, self.commands.store_color.isChecked())

    # News from the session

    def _output_started(self, output: Output) -> None:
        if self.session is not None and self.session.player is not None:
            self.banner.tell(f"Writing every frame in order to {output.path}. Seeking is off until it ends.")
        self.refresh()

    def _output_ended(self, output: Output) -> None:
        self.saving.announce_end(output)
        self.refresh()

    def _progressed(self, text: str) -> None:
        self.workspace.clear(text)
        self.status.show_state("Starting", theme.WARNING)

    def _opened(self) -> None:
        session = self.session
        assert session is not None
        info, self.running = session.info, True
        name = "Demo" if session.settings.source == "demo" else info.name
        facts = [f"{info.camera.width}×{info.camera.height}", info.fps and f"{info.fps:.3g} fps"]
        facts.append(None if info.color_aligned or not info.has_color else "colour may not line up")
        if session.reviewed:
            facts.insert(0, f"reviewing {session.reviewed.name}")
        elif session.settings.source == "demo":
            facts.insert(0, "a generated scene" + (", in place of a camera" if session.stands_in else ""))
        self.setWindowTitle(f"{name} – Clavicle".replace("[*]", "[*][*]"))
        self.workspace.show_source(name, " · ".join(fact for fact in facts if fact))
        self.workspace.limits.set_limits(session.settings.limits)
        self.transport.attach(session.player, session.review.counts if session.review else None)
        self.workspace.plots.set_duration(session.player.times[-1] if session.player else math.inf)
        if session.notes:
            self.banner.warn(" ".join(session.notes))
        elif session.stands_in and not self.banner.text:
            self.banner.tell(STAND_IN)
        self._remember_source()
        self.refresh()

    def _arrived(self) -> None:
        session = self.session
        if session is None or not session.results:
            return
        taken = [session.results.popleft() for _ in range(len(session.results))]
        for result, _ in taken:
            if not result.frame.sequence:
                self.workspace.forget_trails()
            self.workspace.history.add(result.frame.index, result.frame.time, result.people)
            self.transport.show_frame(result.frame.index, len(result.people))
        result, seen_at = taken[-1]
        session.unshown += len(taken) - 1
        self.workspace.show_result(result, hurried=len(taken) > 1)
        latency = time.perf_counter() - seen_at
        self.status.count_frame(latency)
        self.frame_shown.emit(latency)

    def _ended(self) -> None:
        session = self.session
        assert session is not None
        if session is self.first and (
            session.settings.frames or not (self.running or session.wrong_geometry)
        ):
            self.close()  # as a command would, it leaves the last word to the terminal
            return
        self._close_session()
        self.status.show_state("No source")
        if session.failure:
            self.banner.alarm(session.failure)
        if session.wrong_geometry:
            self._offer_mend(session)

    def _offer_mend(self, session: Session) -> None:
        def reopen(**changes: Any) -> None:
            again = self._open(replace(session.settings, **changes))
            self.first = again if session is self.first else self.first

        wrong = session.wrong_geometry
        assert wrong is not None
        mend = partial(reopen, source_options=session.settings.source_options | wrong.mend)
        choices = {f"Use {wrong.options}": mend, "Open As It Is": partial(reopen, no_geometry_check=True)}
        self.dialogs.offer(wrong.finding, choices)

    def _limits_changed(self, limits: Limits) -> None:
        if self.session is not None:
            self.session.settings = replace(self.session.settings, limits=limits)

    def refresh(self) -> None:
        """Bring the controls into line with the session."""
        session = self.session if self.running else None
        commands, outputs = self.commands, session.outputs.open if session else {}
        computing = session is not None and session.review is None
        for kind, toggle in [("recording", commands.record), ("log", commands.log)]:
            toggle.setChecked(kind in outputs)
            toggle.setIconText(f"Stop {kind}" if kind in outputs else toggle.text().rstrip("…"))
        commands.record.setEnabled(session is not None)
        commands.log.setEnabled(computing)
        commands.picture.setEnabled(session is not None)
        commands.parts.setEnabled(computing)
        commands.next_parts.setEnabled(computing)
        commands.switches["color"].setEnabled(session is None or session.info.has_color)
        commands.store_color.setEnabled("recording" not in outputs)
        commands.turn.setEnabled(computing and not outputs)
        if session is not None:
            commands.rotations[session.settings.source_options.get("rotate") or 0].setChecked(True)
            commands.mirrored.setChecked(bool(session.settings.source_options.get("mirrored")))
        self.workspace.lock_limits("log" in outputs)
        self.transport.refresh()
        self.status.refresh(session)

    # Remembering

    def _restore(self) -> None:
        get, commands = self.preferences.get, self.commands
        self.resize(QSize(1360, 800).boundedTo(self.screen().availableSize() - FRAME))
        for name, restore in [
            ("geometry", self.restoreGeometry),
            ("columns", self.workspace.restoreState),
            ("rows", self.workspace.rooms.restoreState),
        ]:
            restore(QByteArray.fromHex(get(name, "").encode()))
        for name, switch in commands.switches.items():
            switch.setChecked(get(name, switch.isChecked()))
        commands.parts.setCurrentText(get("parts", ""))
        if not (self.settings.log or self.settings.osc):
            given = self.settings.limits
            distance = given.max_distance or max(get("max_distance", 0.0), 0) or None
            count = given.max_people or max(get("max_people", 0), 0) or None
            self.settings = replace(self.settings, limits=Limits(distance, count, given.zone))
        self.workspace.limits.set_limits(self.settings.limits)

    def _remember_source(self) -> None:
        if self.running and self.session is not None and not self.session.stands_in:
            self.preferences.remember(
                to_remember(self.preferences.recent, self.session.settings, self.settings)
            )

    def closeEvent(self, event: QCloseEvent) -> None:
        self._remember_source()
        if self.session is not None:
            self.session.close()
        self.running = False
        self._timer.stop()
        limits = self.workspace.limits.limits
        states = {
            "geometry": self.saveGeometry(),
            "columns": self.workspace.saveState(),
            "rows": self.workspace.rooms.saveState(),
        }
        values: dict[str, Any] = {name: bytes(state).hex() for name, state in states.items()}
        values |= {name: switch.isChecked() for name, switch in self.commands.switches.items()}
        values |= {"parts": self.commands.parts.currentText()}
        for name in "max_distance", "max_people":  # only if changed here, since options are not remembered
            if getattr(limits, name) != getattr(self.settings.limits, name):
                values[name] = getattr(limits, name)
        for name, value in values.items():
            self.preferences.set(name, value)
        self.preferences.save()
        self.closed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_paths(event.mimeData()):
            event.setDropAction(Qt.CopyAction)  # after a move, the file manager would delete the original
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragEnterEvent(event)
        self.open_paths(_dropped_paths(event.mimeData()))


def _dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
