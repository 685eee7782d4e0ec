"""Which files of a folder are its frames, in what order, and what their names say about time."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

import numpy as np

DEPTH_FOLDERS = ("depth", "depths")
COLOR_FOLDERS = ("color", "colour", "rgb")
_PICTURE = re.compile(r"[^.].*\.(png|jpe?g|tiff?|p[gp]m|bmp)", re.IGNORECASE | re.DOTALL)
_NUMBER = re.compile(r"[0-9]{10,19}\.[0-9]+|^[0-9]+\.[0-9]+$|[0-9]+")  # only a timestamp has decimals
SHORTEST_STEP = 11  # milliseconds between frames, at 90 fps


def child(folder: Path, *names: str) -> Path | None:
    """The entry of a folder with the first of these lower-case names that it has, in any letter case."""
    entries = {entry.name.lower(): entry for entry in sorted(folder.iterdir())}
    return next((entries[name] for name in names if name in entries), None)


def pictures(folder: Path | None) -> list[str]:
    """The names of the pictures in a folder."""
    if folder is None or not folder.is_dir():
        return []
    with os.scandir(folder) as entries:
        return sorted(entry.name for entry in entries if _PICTURE.fullmatch(entry.name) and entry.is_file())


def frames(names: list[str], fits: Callable[[str], bool] = lambda name: True) -> list[str]:
    """Those of a folder's pictures that are its frames, in natural order.

    Names that differ only in their numbers form a series. A series counts if one of its first pictures
    `fits`. Copies of the longest series' frames (12 copy.png) do not, nor does a picture without a number
    (preview.png) if that series is most of the folder.
    """
    series = defaultdict(list)
    for name in names:
        series[_pattern(name)].append(name)
    kept = {pattern: each for pattern, each in series.items() if any(map(fits, each[:5]))} or series
    if numbered := [pattern for pattern in kept if "\0" in pattern]:
        longest = kept[max(numbered, key=lambda pattern: (len(kept[pattern]), -len(pattern)))]
        stems = set(map(_stem, longest))
        for pattern, each in kept.items():
            kept[pattern] = each if each is longest else [name for name in each if not _is_copy(name, stems)]
        if 2 * len(longest) >= sum(map(len, kept.values())):
            kept = {pattern: kept[pattern] for pattern in numbered}
    return sorted((name for each in kept.values() for name in each), key=_natural)


def numbers(names: list[str]) -> list[float | None]:
    """The number that tells each frame from the others: the last in its name, if it has any."""
    found = [_NUMBER.findall(_stem(name)) for name in names]
    while len(found) > 1 and all(len(each) > 1 and each[-1] == found[0][-1] for each in found):
        found = [each[:-1] for each in found]  # the same in all, as in 000012_cam1.png
    return [float(each[-1]) if each else None for each in found]


def timestamps(names: list[str]) -> np.ndarray | None:
    """Seconds (N,), if the names are timestamps: decimal seconds, or Unix time down to nanoseconds."""
    stamps = np.array(numbers(names), float)
    if not len(stamps) or not (np.diff(stamps) > 0).all():
        return None
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e9 <= stamps[0] / unit <= stamps[-1] / unit < 4e9:
            return stamps / unit
    return stamps if all(re.fullmatch(r"[0-9]+\.[0-9]+", _stem(name)) for name in names) else None


def clock_readings(names: list[str]) -> np.ndarray | None:
    """The names' numbers (N,), if they rise in steps too long and too steady to be a count of frames."""
    readings = np.array(numbers(names), float)
    steps = np.diff(readings)
    if len(steps) < 2 or not (steps > 0).all() or (usual := np.median(steps)) < SHORTEST_STEP:
        return None
    return readings if np.median(np.abs(steps - usual)) < 0.2 * usual else None


def same_frames(depth: list[str], color: list[str]) -> np.ndarray:
    """For each depth name, the index of the colour name with its stem, or else its number, or -1."""
    by_stem = {_stem(name).lower(): index for index, name in enumerate(color)}
    color_numbers = numbers(color)
    repeats = Counter(color_numbers)
    by_number = {n: index for index, n in enumerate(color_numbers) if n is not None and repeats[n] == 1}
    pairs = zip(depth, numbers(depth), strict=True)
    return np.array(
        [by_stem.get(_stem(name).lower(), -1 if n is None else by_number.get(n, -1)) for name, n in pairs]
    )


def _stem(name: str) -> str:
    return name.rpartition(".")[0]


def _pattern(name: str) -> str:
    return _NUMBER.sub("\0", _stem(name)).lower() + name[name.rfind(".") :].lower()


def _is_copy(name: str, stems: set[str]) -> bool:
    stem = _stem(name)
    ends = [match.start() for match in re.finditer(r"[ _(-]|$", stem)]
    return any(stem[:end] in stems for end in ends)


def _natural(name: str) -> tuple:
    stem = _stem(name).lower()
    texts, values = _NUMBER.split(stem), _NUMBER.findall(stem)
    return (
        *(part for text, value in zip(texts, values, strict=False) for part in (text, Decimal(value))),
        texts[-1],
    )
