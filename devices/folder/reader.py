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
from clavicle.devices.description import FORMAT, checked_fps, described, from_json
from clavicle.devices.folder import listing
from clavicle.devices.pictures import SIXTEEN_BITS, decode_color, decode_depth, fitted, open_picture
from clavicle.devices.playback import Archive, DamagedImage, no_frames
from clavicle.devices.source import SourceInfo
from clavicle.devices.view import INTRINSICS, check_size, typical_camera

TIMES = "times.csv"  # in our own recordings: a heading, then "number,seconds" for each frame
_TUM_UNIT = 1 / 5000


class FolderArchive(Archive):
    """A folder with depth/, or the folder of depth pictures itself."""

    def __init__(self, path: Path, fps: float | None) -> None:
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
        self._size = self._picture_size(fields, where)
        name = root.resolve().name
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
            assumed=INTRINSICS + (("depth_scale",) if not where or stamps is not None else ()),
            depth_scale=_TUM_UNIT if stamps is not None and _is_tum(root) else 0.001,
            captured=_date(stamps),
        )
        info = described(info, fields, where)
        if fields.get("format") == FORMAT:
            stamps = _recorded_times(root / TIMES, self.names)

        notes = []
        rate = info.fps if fps is None else checked_fps(fps, "--fps")
        if stamps is not None:
            self.times = steadied(stamps - stamps[0])
            if info.sequence and len(stamps) > 1:
                rate = info.fps or round(1 / usual_step(self.times), 2)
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
            return decode_depth(_contents(self._depth_folder / name), self._size)
        except DamagedImage as error:
            raise DamagedImage(f"{error} ({name})") from error

    def color(self, index: int, depth: np.ndarray) -> np.ndarray | None:
        if self._partners[index] < 0:
            return None
        data = _contents(self._color_folder / self._colors[self._partners[index]])
        return fitted(decode_color(data), *self._size)

    def close(self) -> None:
        """Nothing is held open."""

    def _has_16_bits(self, name: str) -> bool:
        with suppress(DamagedImage):
            return open_picture(_contents(self._depth_folder / name)).mode in SIXTEEN_BITS
        return False

    def _picture_size(self, fields: dict[str, Any], where: Path | None) -> tuple[int, int]:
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
        width, height = sizes.most_common(1)[0][0]
        stated = fields.get("width", width), fields.get("height", height)
        if stated not in sizes:
            raise ClavicleError(
                f"{where} describes images of {stated[0]:g}x{stated[1]:g} pixels, but the depth pictures "
                f"have {width}x{height}. Correct its size and intrinsics."
            )
        check_size(int(stated[0]), int(stated[1]), self._depth_folder)
        return int(stated[0]), int(stated[1])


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
