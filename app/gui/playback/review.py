"""Shows a log's people over its recording, with nothing recomputed."""

from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from clavicle.app.log import Log
from clavicle.app.log.format import made_from, source_options, utc_seconds
from clavicle.core.errors import ClavicleError
from clavicle.core.forest.maps import PartMaps
from clavicle.core.frame import Frame
from clavicle.core.observations import Observations
from clavicle.core.people import People
from clavicle.core.pipeline import Estimate
from clavicle.devices.source import Recording

TOLERANCE = 0.015  # seconds between a frame and its line in the log: under half a frame at 30 fps


class Review:
    """Stands in for the pipeline. `rows` (frames,) holds each frame's row in the log, or -1."""

    def __init__(self, log: Log, path: Path, recording: Recording) -> None:
        self.log = log
        self.room: np.ndarray | None = None
        info = recording.info
        self.rows = np.full(len(recording.times), -1)
        if not _is_live(log) and made_from(log.header, recording):
            self.rows = _nearest(log.frame, np.arange(len(recording.times)))
        elif (log.camera, log.header.get("serial")) == (info.camera, info.serial) and info.captured:
            self.rows = _nearest(log.time, recording.times + _time_in(log, info.captured))
        if (self.rows < 0).all():
            raise ClavicleError(
                f"{path.name} holds no frame of {info.name}. It was made from {log.header.get('source')}: "
                "open that, or a recording made beside the log."
            )

    @property
    def counts(self) -> np.ndarray:
        """The head count of each of the recording's frames; -1 for one that the log lacks."""
        return np.where(self.rows < 0, -1, self.log.counts[self.rows])

    def estimate(self, frame: Frame) -> Estimate:
        return Estimate(Observations.empty(frame=frame), PartMaps.empty(), {})

    def follow(self, frame: Frame, estimate: Estimate) -> People:
        row = self.rows[frame.index % len(self.rows)]
        if row < 0:
            return People.empty()
        self.room = None if np.isnan(self.log.room[row]).any() else self.log.room[row]
        return self.log.people_at(row)

    def reset(self) -> None:
        pass


def logged_source_options(log: Log) -> dict[str, Any]:
    """How to open the recording as it was opened for the log. One made beside a live log needs nothing."""
    return {} if _is_live(log) else source_options(log.header)


def _is_live(log: Log) -> bool:
    return bool(np.isfinite(log.utc).any())


def _time_in(log: Log, moment: datetime) -> float:
    """A moment on the log's clock, or NaN. It places a clip, or a recording made beside a live log."""
    if not _is_live(log):
        return moment.timestamp() - utc_seconds(log.header.get("captured"))
    row = np.nanargmin(np.abs(log.utc - moment.timestamp()))  # the nearest, since a camera's clock drifts
    return float(log.time[row] + moment.timestamp() - log.utc[row])


def _nearest(times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The row of rising `times` that is at each wanted time, or -1."""
    if not len(times):
        return np.full(len(wanted), -1)
    rows = np.searchsorted((times[:-1] + times[1:]) / 2, wanted)
    return np.where(np.abs(times[rows] - wanted) <= TOLERANCE, rows, -1)
