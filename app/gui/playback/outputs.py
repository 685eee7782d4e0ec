"""The files that the window writes, each started and stopped while the loop runs."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from clavicle.app.log import LogWriter
from clavicle.app.loop import Blind, Result
from clavicle.core.errors import ClavicleError
from clavicle.devices.source import Gap
from clavicle.devices.writer import Writer

Kind = Literal["log", "recording"]


@dataclass
class Output:
    """A file that takes frames once it has `begun`. `error` says why it failed, if it did."""

    kind: Kind
    writer: LogWriter | Writer
    begun: bool = False
    frames: int = 0
    error: str = ""

    @property
    def path(self) -> Path:
        return self.writer.path


class Outputs:
    """A sink for at most one file of each kind. Any thread may use it, and a file that fails ends alone."""

    def __init__(self, on_end: Callable[[Output], None]) -> None:
        self.open: dict[Kind, Output] = {}  # replaced and never changed, so it is safe to read
        self._on_end = on_end
        self._lock = threading.RLock()

    def add(self, output: Output) -> None:
        with self._lock:
            self.open = self.open | {output.kind: output}

    def write(self, event: Result | Gap) -> None:
        with self._lock:
            for output in self.open.values():
                if not output.begun:
                    continue
                try:
                    if isinstance(output.writer, LogWriter):
                        output.writer.write(event)
                    elif isinstance(event, Result | Blind):
                        output.writer.write(event.frame)
                    output.frames += isinstance(event, Result | Blind)
                except (ClavicleError, OSError) as error:
                    output.error = str(error)
                    self.stop(output.kind)

    def stop(self, kind: Kind, finished: bool = False) -> None:
        """`finished` means that the source came to its end."""
        with self._lock:
            if (output := self.open.get(kind)) is None:
                return
            if isinstance(output.writer, LogWriter):
                output.writer.finished = finished
            try:
                output.writer.close()
            except (ClavicleError, OSError) as error:
                output.error = output.error or str(error)
            self.open = {other: kept for other, kept in self.open.items() if other != kind}
            self._on_end(output)

    def finish(self) -> None:
        for kind, output in self.open.items():
            if output.begun:
                self.stop(kind, finished=True)

    def close(self) -> None:
        for kind in self.open:
            self.stop(kind)
