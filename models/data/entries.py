"""Reading the entries of a JSON file, with messages that name the one at fault."""

import gzip
import json
import math
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from clavicle.core.errors import ClavicleError

MOST_BYTES = 2**29  # about a million people
METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}


def read_bytes(path: Path, count: int) -> bytes:
    """The start of a file, unpacked if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return file.read(count)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise ClavicleError(
            f"Cannot read {path}: {reason}. Check the path, or copy the file again."
        ) from error


def read_json(path: Path) -> Any:
    data = read_bytes(path, MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise ClavicleError(f"{path} holds more than {MOST_BYTES >> 20} MB of JSON. Split it into parts.")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ClavicleError(f"{path} is not valid JSON ({error}). Correct it, in UTF-8.") from error


class Entry:
    """One object of a file, such as an image or an annotation. Each reader checks what it gives."""

    def __init__(self, fields: Any, kind: str, path: Path, place: int | None = None) -> None:
        self.fields, self.kind, self.path, self.place = fields, kind, path, place
        if not isinstance(fields, dict):
            self.fields = {}
            raise self.fault("is not a JSON object. Correct it")

    def fault(self, problem: str) -> ClavicleError:
        """An error that names this entry, to be raised."""
        name = self.kind if self.place is None else f"{self.kind} number {self.place}"
        if "id" in self.fields:
            name = f"{self.kind} {str(self.fields['id'])[:40]}"
        for key, word in (("image_id", "image "), ("file_name", "")):
            if key in self.fields:
                name += f" ({word}{str(self.fields[key])[:200]})"
        return ClavicleError(f"In {self.path}, {name} {problem}.")

    def _wrong(self, key: str, wanted: str) -> ClavicleError:
        found = f'"{key}": {json.dumps(self.fields[key])[:60]}' if key in self.fields else f'no "{key}"'
        return self.fault(f"has {found}. It must be {wanted}")

    def has(self, key: str) -> bool:
        return self.fields.get(key) not in (None, [], "")

    def part(self, key: str) -> "Entry":
        return Entry(self.fields.get(key), f'"{key}"', self.path)

    def entries(self, key: str, kind: str) -> list["Entry"]:
        if not isinstance(self.fields.get(key), list):
            raise self._wrong(key, "a list")
        return [Entry(fields, kind, self.path, place) for place, fields in enumerate(self.fields[key], 1)]

    def text(self, key: str) -> str:
        """A name or an id, so that 7, 7.0 and "7" are the same."""
        value = self.fields.get(key)
        if not isinstance(value, str | int | float) or value == "":
            raise self._wrong(key, "a name or a number")
        return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()

    def number(self, key: str, default: float) -> float:
        if not self.has(key):
            return default
        with suppress(TypeError, ValueError, OverflowError):
            if math.isfinite(value := float(self.fields[key])):
                return value
        raise self._wrong(key, "a number")

    def flag(self, key: str) -> bool:
        value = str(self.fields.get(key) or 0).strip().lower()
        if value not in ("0", "false", "no", "1", "1.0", "true", "yes"):
            raise self._wrong(key, "true or false")
        return value not in ("0", "false", "no")

    def numbers(self, key: str, count: int | None = None) -> np.ndarray:
        """A list, or a list of lists, flattened. Without a `count`, null is allowed and gives NaN."""
        with suppress(TypeError, ValueError, OverflowError, KeyError):
            values = np.array(self.fields[key], float).ravel()
            if (
                not np.isinf(values).any()
                if count is None
                else len(values) == np.isfinite(values).sum() == count
            ):
                return values
        raise self._wrong(key, f"a list of {count} numbers" if count else "a list of numbers")

    def points(self, key: str, joints: int) -> np.ndarray:
        """Three numbers for each joint, as (joints, 3); all NaN if there are none."""
        if not self.has(key):
            return np.full((joints, 3), np.nan)
        if isinstance(self.fields[key], list) and any(isinstance(point, list) for point in self.fields[key]):
            self.fields[key] = [[None] * 3 if point is None else point for point in self.fields[key]]
        values = self.numbers(key)
        if len(values) != 3 * joints:
            raise self.fault(
                f'has {len(values) / 3:.4g} joints ({len(values)} numbers) in "{key}", where {joints} joints '
                f"({3 * joints} numbers) are expected. Give three numbers for every joint"
            )
        return values.reshape(joints, 3)

    def box(self) -> np.ndarray:
        """Left, top, width and height; all NaN if there is none."""
        if not self.has("bbox"):
            return np.full(4, np.nan)
        box = self.numbers("bbox", 4)
        if box[2] < 0 or box[3] < 0:
            raise self._wrong("bbox", "left, top, width and height, with no negative size")
        return box

    def metres_per_unit(self, default: float) -> float:
        for key in ("unit", "units"):
            if self.has(key):
                unit = str(self.fields[key]).strip().lower().replace("meter", "metre").removesuffix("s")
                unit = unit.replace("metre", "m").replace("milli", "m").replace("centi", "c")
                if unit not in METRES_PER_UNIT:
                    raise self.fault(f'has the unknown unit "{self.fields[key]}". Use "m", "cm" or "mm"')
                return METRES_PER_UNIT[unit]
        return default
