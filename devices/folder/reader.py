"""Reads folders of depth pictures."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.devices.clock import USUAL_FPS, partners, steadied, usual_step
from clavicle.devices.description import FORMAT, checked, described, from_json
from clavicle.devices.folder import listing
from clavicle.devices.folder.intrinsics import Calibration, find_calibration, other_size
from clavicle.devices.lenses import INTRINSICS, check_size, typical_camera
from clavicle.devices.optics import Lens
from clavicle.devices.pictures import SIXTEEN_BITS, decode_color, decode_depth, fitted, open_picture
from clavicle.devices.playback import Archive, DamagedImage, no_frames
from clavicle.devices.source import SourceInfo

TIMES = "times.csv"  # in our own recordings: a heading, then "number,seconds" for each frame
TIME_UNITS = {1: "seconds", 1e-3: "milliseconds", 1e-6: "microseconds", 1e-9: "nanoseconds"}
SLOWEST_STEP = 4.0  # seconds between frames, beyond which their names must be in a finer unit
_TUM_UNIT = 1 / 5000


class FolderArchive(Archive):
    """A folder with depth/, or the folder of depth pictures itself."""

    def __init__(self, path: Path, fps: float | None, lens_given: bool) -> None:
        """`fps` is the user's. With `lens_given`, files that describe other pictures are no obstacle."""
        root = path
        depth_folder = listing.child(root, *listing.DEPTH_FOLDERS) or path
        if depth_folder == path and path.resolve().name.lower() in listing.DEPTH_FOLDERS:
            root = path.resolve().parent
        self._depth_folder = depth_folder
        self._color_folder = listing.child(root, *listing.COLOR_FOLDERS) or depth_folder
        names = listing.pictures(depth_folder)
        self.names = listing.frames(names, self._has_16_bits)  # of the depth pictures, in order
        others = set(names) - set(self.names)
        if self._color_folder == depth_folder:
            colors = [name for name in others if any(word in name.lower() for word in listing.COLOR_FOLDERS)]
            others -= set(colors)
        else:
            colors = listing.pictures(self._color_folder)
        self._colors = listing.frames(sorted(colors))
        if not self.names:
            raise ClavicleError(
                f"{path} holds no depth pictures. A folder needs depth/ with a 16-bit PNG for each frame."
            )

        where = listing.child(root, "camera.json")
        fields = from_json(where.read_bytes(), where) if where else {}
        self._size = self._picture_size(fields)
        name, is_ours = root.resolve().name, fields.get("format") == FORMAT
        self._lens: Lens | None = None
        calibration = None
        if where and not Calibration(where, "", fields).fits(self._size):
            if not lens_given:
                raise other_size(where, fields, self._size)
            fields = {key: value for key, value in fields.items() if key not in INTRINSICS}
        elif not fields.keys() & {"fx", "fy"}:
            with suppress(*[ClavicleError] * lens_given):
                own = listing.child(root, "intrinsic", "intrinsics")
                folders = [root, depth_folder, *([own] if own and own.is_dir() else [])]
                calibration = find_calibration(folders, self._size)
        described_here = where is not None
        if calibration:
            where, fields = calibration.file, checked(calibration.fields, calibration.file) | fields
        stamps, color_stamps = listing.timestamps(self.names), listing.timestamps(self._colors)
        if stamps is not None and color_stamps is not None:
            self._partners = partners(stamps, color_stamps)
        else:
            self._partners = listing.same_frames(self.names, self._colors)

        info = SourceInfo(
            name,
            typical_camera(*self._size),
            frames=len(self.names),
            has_color=bool((self._partners >= 0).any()),
            # With camera.json, the folder is of our own kind, in millimetres. Timestamps suggest TUM's.
            assumed=INTRINSICS + (("depth_scale",) if not described_here or stamps is not None else ()),
            depth_scale=_TUM_UNIT if stamps is not None and _is_tum(root) else 0.001,
            captured=_date(stamps),
            from_device=is_ours,
        )
        info = described(info, fields, where)
        if calibration and calibration.distortion:
            self._lens = Lens(info.camera, calibration.distortion)
        notes, rate = [], fps or info.fps
        if is_ours:
            stamps = _recorded_times(root / TIMES, self.names)
        elif info.captured is None:
            readings = listing.clock_readings(self.names) if stamps is None and info.sequence else stamps
            if readings is not None and (unit := _time_unit(readings, rate)):
                stamps = readings * unit
                if unit != 1 and rate is None and info.sequence:
                    notes.append(f"Took the names in {name} for {TIME_UNITS[unit]}. If not, give --fps.")
            else:
                stamps = None
        if stamps is not None:
            self.times = steadied(stamps - stamps[0])
            if info.sequence and len(stamps) > 1:
                rate = rate or round(1 / usual_step(self.times), 2)
        else:
            if rate is None and info.sequence:
                rate = USUAL_FPS
                notes.append(f"{name} does not state its frame rate. Assumed {rate:g}; set it with --fps.")
            self.times = np.arange(len(self.names)) / (rate or 1.0)  # stills come one a second
        if others:
            more = f" and {len(others) - 1} more" if len(others) > 1 else ""
            notes.append(f"Left out {min(others)}{more} in {name}, as unlike its depth frames.")
        self.info = replace(info, fps=rate, notes=tuple(notes))

    def depth(self, index: int) -> np.ndarray:
        name = self.names[index]
        try:
            return self._pinhole(decode_depth(_contents(self._depth_folder / name), self._size))
        except DamagedImage as error:
            raise DamagedImage(f"{error} ({name})") from error

    def color(self, index: int, depth: np.ndarray) -> np.ndarray | None:
        if self._partners[index] < 0:
            return None
        data = _contents(self._color_folder / self._colors[self._partners[index]])
        return self._pinhole(fitted(decode_color(data), *self._size))

    def close(self) -> None:
        """Nothing is held open."""

    def _pinhole(self, image: np.ndarray) -> np.ndarray:
        return self._lens.undistorted(image) if self._lens else image

    def _has_16_bits(self, name: str) -> bool:
        with suppress(DamagedImage):
            return open_picture(_contents(self._depth_folder / name)).mode in SIXTEEN_BITS
        return False

    def _picture_size(self, fields: dict[str, Any]) -> tuple[int, int]:
        """The size of the frames, from a few spread through the folder, so that one bad one is outvoted."""
        sizes: Counter[tuple[int, int]] = Counter()
        shallow = None
        for name in self.names[:: max(len(self.names) // 5, 1)]:
            with suppress(DamagedImage):
                picture = open_picture(_contents(self._depth_folder / name))
                if picture.mode in SIXTEEN_BITS:
                    sizes[picture.size] += 1
                else:
                    shallow = shallow or (self._depth_folder / name, picture.mode)
        if shallow and not sizes:
            kind = "a floating-point" if shallow[1] == "F" else "an 8-bit or colour"
            raise ClavicleError(
                f"{shallow[0]} is {kind} picture, which shows depth but does not hold the distances. "
                "Export the depth again as 16-bit single-channel PNG, in millimetres."
            )
        if not sizes:
            raise no_frames(self._depth_folder)
        usual = sizes.most_common(1)[0][0]
        stated = int(fields.get("width", usual[0])), int(fields.get("height", usual[1]))
        size = stated if stated in sizes else usual
        check_size(*size, self._depth_folder)
        return size


def _time_unit(stamps: np.ndarray, fps: float | None) -> float | None:
    """Seconds to each unit of timestamps that are no dates; None if no unit gives about the stated rate."""
    step = usual_step(stamps)
    if fps is None:
        return next(unit for unit in TIME_UNITS if step * unit < SLOWEST_STEP or unit == min(TIME_UNITS))
    return next((unit for unit in TIME_UNITS if 1 / 4 < step * unit * fps < 4), None)


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        if path.parent.is_dir():
            raise DamagedImage("its file has gone") from error
        raise


def _date(stamps: np.ndarray | None) -> datetime | None:
    return datetime.fromtimestamp(stamps[0], UTC) if stamps is not None and 1e9 <= stamps[0] < 4e9 else None


def _is_tum(root: Path) -> bool:
    """Whether the folder has the list of depth maps that comes with the TUM RGB-D sequences."""
    index = listing.child(root, "depth.txt")
    return index is not None and index.is_file() and index.read_bytes().startswith(b"# depth maps")


def _recorded_times(path: Path, names: list[str]) -> np.ndarray | None:
    """The seconds (N,) of each frame, or None if the folder has been changed and some have no time."""
    if not path.is_file():
        return None
    times = {}
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):  # the heading, or a line that a crash cut
            number, seconds = map(float, line.split(b","))
            times[number] = seconds
    stamps = np.array([None if n is None else times.get(n) for n in listing.numbers(names)], float)
    return stamps if np.isfinite(stamps).all() else None
