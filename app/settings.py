"""The options of a run, and the source, pipeline and sinks that they describe."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clavicle.app.files import check_output
from clavicle.app.geometry import check_geometry
from clavicle.app.log.writer import STANDARD_OUTPUT, LogWriter
from clavicle.app.osc import OscSender
from clavicle.core.errors import ClavicleError
from clavicle.core.limits import Limits
from clavicle.devices.source import Source, SourceInfo

if TYPE_CHECKING:
    from clavicle.core.pipeline import Pipeline

MAX_DEFAULT_THREADS = 4  # decoding and tracking take their turn, so more gain little


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_threads() -> int:
    return min(available_cores(), MAX_DEFAULT_THREADS)


@dataclass(frozen=True, eq=False)
class Settings:
    """What the command line asks of a run. docs/command-line.md explains each option."""

    source: str | None = None
    source_options: dict[str, Any] = field(default_factory=dict)  # for `open_source`
    frames: int | None = None
    loop: bool = False

    method: str = "default"
    model: Path | None = None
    device: str = "cpu"
    smoothing: float = 0.5
    room: np.ndarray | None = None  # the user's own (4, 4) transform
    limits: Limits = field(default_factory=Limits)
    threads: int = field(default_factory=default_threads)

    log: str | None = None  # "-" for standard output
    roll_over: float | None = None  # seconds
    osc: Sequence[tuple[str, int]] = ()
    overwrite: bool = False

    no_geometry_check: bool = False

    def open_source(self, *, color: bool = False) -> Source:
        from clavicle.devices import open_source

        assert self.source is not None
        color |= self.method == "paper" and self.model is not None  # a user's templates may read I-HOG
        source = open_source(self.source, color=color, **self.source_options)
        if self.loop and source.info.frames is None:
            source.close()
            raise ClavicleError("--loop is for recordings, and a camera never ends. Leave it out.")
        return source

    def check_geometry(self, source: Source, pipeline: "Pipeline") -> None:
        if not self.no_geometry_check:
            judged_by = (
                pipeline if self.method == "default" else replace(self, method="default").load_pipeline()
            )
            check_geometry(source, judged_by, self.source_options)

    def load_pipeline(self) -> "Pipeline":
        from clavicle.models import load_pipeline

        return load_pipeline(
            method=self.method, model=self.model, device=self.device, smoothing=self.smoothing, room=self.room
        )

    def check_log(self) -> None:
        """Refuse a log that could not be written, before time is spent on the source and the models."""
        if self.log not in (None, STANDARD_OUTPUT):
            check_output(Path(self.log), self.overwrite or bool(self.roll_over), self.source)

    def open_log(self, info: SourceInfo, pipeline: "Pipeline") -> LogWriter:
        assert self.log is not None
        return LogWriter(
            self.log,
            info,
            model_hash=pipeline.model_hash,
            options=self.logged_options(),
            overwrite=self.overwrite,
            roll_over=self.roll_over,
        )

    def open_osc(self) -> list[OscSender]:
        return [OscSender(*address, slots=self.limits.max_people) for address in dict.fromkeys(self.osc)]

    def logged_options(self) -> dict[str, Any]:
        """The options that bear on the results. No path is among them, since one can identify a patient."""
        return {
            "method": self.method,
            "device": self.device,
            "smoothing": self.smoothing,
            "room": None if self.room is None else self.room.tolist(),
            "frames": self.frames,
            "loop": self.loop,
            **asdict(self.limits),
            "source": {"rotate": 0} | self.source_options,
        }
