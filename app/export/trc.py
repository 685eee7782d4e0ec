"""TRC marker files for OpenSim: one for each person, evenly sampled, in metres with y up."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from clavicle.app.export.numbers import text_rows
from clavicle.app.files import atomically, check_output, scratch_folder
from clavicle.app.log import Log
from clavicle.app.progress import counted
from clavicle.core.errors import ClavicleError
from clavicle.core.limits import to_y_up
from clavicle.core.skeleton import JOINTS

MAX_BRIDGE = 0.25  # seconds: a longer absence is left as NaN, not interpolated
SAME_TIME = 1e-4  # seconds
MAX_SAMPLES = 10**8  # for one person: 38 days at 30 a second
BLOCK = 4096  # samples made at once


def resample(times: np.ndarray, values: np.ndarray, at: np.ndarray, max_bridge: float) -> np.ndarray:
    """Rows (N, K) seen at rising `times` (N,), interpolated to the times `at` within their span."""
    before = np.searchsorted(times, at + SAME_TIME, side="right") - 1
    after = np.where(at - times[before] < SAME_TIME, before, np.minimum(before + 1, len(times) - 1))
    span = (times[after] - times[before])[:, None]
    share = (at - times[before])[:, None] / np.maximum(span, SAME_TIME)
    return np.where(span > max_bridge, np.nan, values[before] + share * (values[after] - values[before]))


class _Track:
    """One person's samples, kept in a scratch file until their number, which the header states, is known."""

    def __init__(self, scratch: Path, start: float, rate: float, max_bridge: float) -> None:
        self._scratch, self._start, self._rate, self._max_bridge = scratch, start, rate, max_bridge
        self._count = 0
        self._last = np.empty(0), np.empty((0, 3 * len(JOINTS)))

    def extend(self, times: np.ndarray, markers: np.ndarray) -> None:
        times, markers = np.concatenate([self._last[0], times]), np.concatenate([self._last[1], markers])
        self._last = times[-1:].copy(), markers[-1:].copy()
        total = int((times[-1] - self._start + SAME_TIME / 2) * self._rate) + 1
        if total > MAX_SAMPLES:
            raise ClavicleError(f"A track needs over {MAX_SAMPLES:,} samples. Use --end, or a lower --rate.")
        with self._scratch.open("ab") as file:
            while self._count < total:
                samples = np.arange(self._count, min(total, self._count + BLOCK))
                at = self._start + samples / self._rate
                rows = text_rows(resample(times, markers, at, self._max_bridge).round(4), missing=b"NaN")
                for sample, time, row in zip(samples.tolist(), at.tolist(), rows, strict=True):
                    file.write(b"%d\t%.6f\t%b\n" % (sample + 1, time, row.replace(b",", b"\t")))
                self._count += len(samples)

    def save(self, path: Path) -> None:
        rate, count = f"{self._rate:.9g}", self._count
        keys = "DataRate CameraRate NumFrames NumMarkers Units OrigDataRate OrigDataStartFrame OrigNumFrames"
        header: list[list[object]] = [
            ["PathFileType", 4, "(X/Y/Z)", "_".join(path.name.split())],
            [*keys.split()],
            [rate, rate, count, len(JOINTS), "m", rate, 1, count],
            ["Frame#", "Time", *(cell for joint in JOINTS for cell in (joint, "", ""))],
            ["", "", *(f"{axis}{number}" for number in range(1, len(JOINTS) + 1) for axis in "XYZ")],
            [],
        ]
        with atomically(path) as whole, whole.open("wb") as file, self._scratch.open("rb") as samples:
            file.write("".join("\t".join(map(str, row)) + "\n" for row in header).encode(errors="replace"))
            shutil.copyfileobj(samples, file)
        self._scratch.unlink()


def write_trc(
    chunks: Iterable[Log], path: Path, *, rate: float | None = None, overwrite: bool = False
) -> str:
    """Write NAME-ID.trc beside `path` for each person."""

    def path_of(person: int) -> Path:
        return path.with_stem(f"{path.stem}-{person}")

    tracks: dict[int, _Track] = {}
    has_floor = False
    with scratch_folder(path) as scratch:
        for chunk in chunks:
            has_floor = has_floor or chunk.has_floor
            markers = to_y_up(chunk.room_xyz(assume_level=not has_floor)).reshape(-1, 3 * len(JOINTS))
            for person, rows in chunk.tracks():
                times = chunk.time[chunk.row[rows]]
                if person not in tracks:
                    check_output(path_of(person), overwrite)
                    bridge = max(MAX_BRIDGE, 1.5 / chunk.fps)
                    tracks[person] = _Track(scratch / str(person), times[0], rate or chunk.fps, bridge)
                tracks[person].extend(times, markers[rows])
        if not tracks:
            raise ClavicleError("No one was seen, so there is no TRC file to write. Try another time range.")
        for person, track in tracks.items():
            track.save(path_of(person))
    names = ", ".join(str(path_of(person)) for person in sorted(tracks)[:3]) + " and more" * (len(tracks) > 3)
    tilted = " The floor was not found, so y is the camera's own up: see --room." * (not has_floor)
    return f"Wrote {counted(len(tracks), 'file')}: {names}.{tilted}"
