"""One source on view: opens it, runs the loop on it and writes its files, all off the GUI thread."""

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt5.QtCore import QObject, pyqtSignal

from clavicle import devices
from clavicle.app import loop
from clavicle.app.compiling import announcing_compilation
from clavicle.app.files import check_output
from clavicle.app.geometry import WrongGeometry
from clavicle.app.gui.playback.memory import Remembering
from clavicle.app.gui.playback.outputs import Kind, Output, Outputs
from clavicle.app.gui.playback.player import Cue, Player
from clavicle.app.gui.playback.review import Review, logged_source_options
from clavicle.app.gui.views import cloud
from clavicle.app.log import read_log
from clavicle.app.settings import Settings
from clavicle.core.errors import ClavicleError
from clavicle.core.forest.maps import PartMaps
from clavicle.core.limits import Selection
from clavicle.core.people import People
from clavicle.devices.source import RECOVERIES, Gap, Recording, Source, SourceInfo

BACKLOG = 8  # results kept for a window that is slow to take them; older ones are dropped


class Session(QObject):
    """Its methods return at once, and its signals tell what came of them.

    Attributes
    ----------
    settings : Settings
        Replace it to change the limits. With no source, the first camera is opened, or else the demo.
    results : deque of (Result, float)
        Everyone in each frame, limits aside, and the `time.perf_counter` at which the frame was there to see.
    player : Player or None
        None for a live camera.
    stands_in : bool
        Whether this is the demo, in place of a camera.
    trouble : "lost", "blind" or None
        Why the camera shows nothing at present.
    failure : str
        Why the source, or the log in `settings`, failed; empty if neither did.
    wrong_geometry : WrongGeometry or None
        The failure, if it is one that other options would mend.
    """

    progressed = pyqtSignal(str)
    opened = pyqtSignal()
    arrived = pyqtSignal()
    warned = pyqtSignal(str)
    recovered = pyqtSignal(str)
    output_started = pyqtSignal(object)
    output_ended = pyqtSignal(object)
    output_refused = pyqtSignal(str)
    ended = pyqtSignal()  # with a `failure`, or once `settings.frames` are done

    info: SourceInfo

    def __init__(
        self,
        settings: Settings,
        log: Path | None,
        after: "Session | None",
        complete: Callable[[Settings], Settings],
    ) -> None:
        """With a `log`, review it.

        `after` is a closed session that may still hold the camera. `complete` adds to the settings what
        depends on the source, once that is known.
        """
        super().__init__()
        self.settings, self.reviewed = settings, log
        self.results: deque[tuple[loop.Result, float]] = deque(maxlen=BACKLOG)
        self.outputs = Outputs(self._output_ended)
        self.player: Player | None = None
        self.review: Review | None = None
        self.stands_in = False
        self.trouble: str | None = None
        self.wrong_geometry: WrongGeometry | None = None
        self.notes: tuple[str, ...] = ()
        self._selection = Selection(settings.limits)
        self.failure = ""
        self.unshown = 0  # frames that the window passed over; it counts them itself
        self._missed = 0
        self._after, self._complete = after, complete
        self._source: Source | None = None
        self._osc: list[loop.Sink] = []
        self._stop = threading.Event()
        self._jobs = ThreadPoolExecutor(1, "clavicle-files")
        self.thread_of_loop = threading.Thread(target=self._work, name="clavicle-session", daemon=True)

    @property
    def dropped(self) -> int:
        return self._missed + self.unshown + (self.player.dropped if self.player is not None else 0)

    def start(self) -> None:
        self.thread_of_loop.start()

    def start_output(self, kind: Kind, path: Path, color: bool = False) -> None:
        """It replaces any file at the path."""

        def start() -> None:
            try:
                check_output(path, True, self.settings.source)
                self.outputs.stop(kind)
                if kind == "log":
                    self._start_log(replace(self.settings, log=str(path), overwrite=True, roll_over=None))
                else:
                    self._add(Output(kind, devices.open_writer(path, self.info, color=color, overwrite=True)))
            except Exception as error:
                self.output_refused.emit(explain(error))

        self._jobs.submit(start)

    def stop_output(self, kind: Kind) -> None:
        self._jobs.submit(self.outputs.stop, kind)

    def close(self) -> None:
        """The files are finished even if the process exits next, since it waits for these jobs."""
        if self._stop.is_set():
            return
        self._stop.set()
        self._jobs.submit(self.outputs.close)
        self._jobs.shutdown(wait=False)
        if self.player is not None:
            self.player.close()
        elif self._source is not None and self._source.info.frames is None:
            threading.Thread(target=self._source.close, daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """After `close`: wait for the files, and then this long for the loop. Whether that has ended."""
        self._jobs.shutdown()
        self.thread_of_loop.join(seconds)
        return not self.thread_of_loop.is_alive()

    def _work(self) -> None:
        try:
            with ExitStack() as stack:
                with announcing_compilation(self.progressed.emit):
                    events = self._open(stack)
                if not self._stop.is_set():
                    self.opened.emit()
                    loop.run(events, self._pipeline, [self], threads=self.settings.threads, stop=self._stop)
                if not self._stop.is_set():
                    self.outputs.finish()
        except Exception as error:
            if not self._stop.is_set():
                self.failure = explain(error)
                self.wrong_geometry = error if isinstance(error, WrongGeometry) else None
        self.ended.emit()

    def _open(self, stack: ExitStack) -> Iterable[loop.Event]:
        if self._after is not None:
            self.progressed.emit("Closing the last source…")
            self._after.wait(5)
            self._after = None
        log = None
        if self.reviewed is not None:
            self.progressed.emit(f"Reading {self.reviewed.name}…")
            log = read_log(self.reviewed)
            options = logged_source_options(log)
            self._complete = lambda settings: replace(settings, source_options=options)
        source = self._source = stack.enter_context(self._open_source())
        self.info, self.notes = source.info, source.info.notes
        self._pipeline: Any
        if log is not None and self.reviewed is not None:
            if not isinstance(source, Recording):
                raise ClavicleError("A log is reviewed with its recording, not with a camera. Open that.")
            self._pipeline = self.review = Review(log, self.reviewed, source)
        else:
            self.progressed.emit("Loading the models…")
            self._pipeline = self.settings.load_pipeline()
            self._pipeline.warm_up()
            self.settings.check_geometry(source, self._pipeline)
            self.notes += self._pipeline.notes
        cloud.warm_up()

        events: Source | Player = source
        if isinstance(source, Recording):
            events = self.player = Player(source, self._reached_end)
            self.player.loop = self.settings.loop or (
                self.settings.source == "demo" and not self.settings.log
            )
            if self.review is None:
                self._pipeline = Remembering(self._pipeline)
        stack.callback(self.outputs.close)
        self._osc = [stack.enter_context(closing(each)) for each in self.settings.open_osc()]
        if self.settings.log and not self._stop.is_set():
            self._start_log(self.settings)
        return loop.play(events, frames=self.settings.frames)  # type: ignore[arg-type]

    def _open_source(self) -> Source:
        if self.settings.source is not None:
            self.progressed.emit(f"Opening {Path(self.settings.source).name}…")
            self.settings = self._complete(self.settings)
            return self.settings.open_source(color=True)
        self.progressed.emit("Looking for a camera…")
        try:
            if (camera := devices.first_camera()) is not None:
                self.settings = replace(self.settings, source=camera)
                return self._open_source()
            if self.settings.log or self.settings.osc:
                raise ClavicleError("No camera was found: `clavicle devices` says why. Or name a recording.")
        except ClavicleError as error:
            if self.settings.log or self.settings.osc:
                raise
            self.warned.emit(str(error))
        self.stands_in = True
        self.settings = replace(self.settings, source="demo", source_options={}, room=None)
        return self._open_source()

    def write(self, event: loop.Result | Gap) -> None:
        if isinstance(event, Cue):
            event.action()
            return
        if self._selection.limits != self.settings.limits:
            self._selection = Selection(self.settings.limits)
        outgoing = event.limited(self._selection) if isinstance(event, loop.Result) else event
        if isinstance(event, loop.Blind):
            if self.trouble != "blind":
                self.trouble = "blind"
                self.warned.emit(event.message)
            self._show(
                loop.Result(event.frame, People.empty(), PartMaps.empty(), None, {}, time.perf_counter())
            )
        elif isinstance(event, Gap):
            self._missed += event.frames or 0
            self.trouble = "lost" if event.reason == "lost" else self.trouble
            if event.reason != "dropped":
                self.warned.emit(event.message)
        else:
            if self.trouble:
                self.recovered.emit(RECOVERIES[self.trouble])
                self.trouble = None
            if event.frame.color_fault:
                self.warned.emit(event.frame.color_fault)
            self._show(event)
        for sink in [*self._osc, self.outputs]:
            sink.write(outgoing)

    def _show(self, result: loop.Result) -> None:
        self._missed += len(self.results) == BACKLOG
        self.results.append((result, self._seen_at(result)))
        self.arrived.emit()

    def _reached_end(self) -> None:
        self.outputs.finish()
        if self.settings.frames:  # there are fewer than were asked for
            self.ended.emit()

    def _seen_at(self, result: loop.Result) -> float:
        if self.player is not None:
            return self.player.due(result.frame)
        utc = result.frame.utc
        return result.started if utc is None else time.perf_counter() - (time.time() - utc)

    def _start_log(self, settings: Settings) -> None:
        """A recording is logged from its first frame by a fresh pipeline, as it would be with no window."""
        if self.player is None:
            self._add(Output("log", settings.open_log(self.info, self._pipeline)))
            return
        fresh = settings.load_pipeline()
        fresh.warm_up()
        writer = replace(settings, loop=self.player.loop, limits=self.settings.limits).open_log(
            self.info, fresh
        )

        def start_afresh() -> None:
            self._pipeline.start_afresh(fresh)
            self._selection = Selection(self.settings.limits)

        self._add(Output("log", writer), start_afresh)

    def _add(self, output: Output, prepare: Callable[[], None] = lambda: None) -> None:
        def begin() -> None:
            prepare()
            output.begun = True

        self.outputs.add(output)
        if self.player is None:
            begin()
        else:
            self.player.play_in_order(begin, rewind=output.kind == "log")
        self.output_started.emit(output)

    def _output_ended(self, output: Output) -> None:
        if self.player is not None and not self.outputs.open:
            self.player.play_freely()
        if output.error and output.kind == "log" and self.settings.log:
            self.failure = output.error
        self.output_ended.emit(output)


def explain(error: BaseException) -> str:
    """A message for the window. A fault of our own also leaves its traceback on standard error."""
    if isinstance(error, ClavicleError | OSError):
        return str(error)
    traceback.print_exception(error)
    return f"Something went wrong inside Clavicle ({error!r}). The terminal has the details for a report."
