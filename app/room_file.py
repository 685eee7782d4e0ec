"""A user's own camera-to-room transform."""

import json
import re
from pathlib import Path

import numpy as np

from clavicle.core.errors import ClavicleError

MAX_OFFSET = 100.0  # metres from the room's origin to the camera
MAX_SIZE = 100_000  # bytes
_MINUS_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}\N{NON-BREAKING HYPHEN}", "----")
_COMMENT = re.compile(r"#(?!DIV/0!|N/A|NAME\?|NUM!|REF!|VALUE!).*")  # those are a spreadsheet's failed cells
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def read_room(path: Path) -> np.ndarray:
    """A rigid (4, 4) transform, from sixteen numbers in rows (text, CSV or JSON) or a log's `room` line."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_SIZE)
    except OSError as error:
        raise ClavicleError(f"Cannot read {path}: {error.strerror}. Check the path after --room.") from error
    if "\0" in text:
        raise ClavicleError(f"{path} is not text in UTF-8. Save it again as CSV or plain text in UTF-8.")
    if text.lstrip().startswith("{"):
        try:
            text = str(json.loads(text)["transform"])
        except (KeyError, ValueError) as error:
            raise ClavicleError(
                f'{path} is not JSON with four rows under "transform". Correct it.'
            ) from error
    numbers = _table(text, path)
    if len(numbers) != 16:
        raise ClavicleError(
            f"{path} does not hold a 4x4 transform: it has {len(numbers)} numbers. Write four rows of four."
        )
    room = np.reshape(numbers, (4, 4))
    _check_rigid(room, path)
    return room


def _table(text: str, path: Path) -> list[float]:
    """The numbers, less comments, titles, headings and labels."""
    numbers = []
    for line_number, line in enumerate(text.translate(_MINUS_SIGNS).splitlines(), 1):
        cells = _cells(_COMMENT.sub("", line))
        if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) <= len(cells) / 2:
            continue  # words
        if len(cells) == 5 and cells[0][0].isalpha():
            del cells[0]
        for cell in cells:
            if not _NUMBER.fullmatch(cell) or not np.isfinite(float(cell)):
                raise ClavicleError(f'Line {line_number} of {path} has "{cell[:20]}", which is not a number.')
            numbers.append(float(cell))
    return numbers


def _cells(line: str) -> list[str]:
    """A comma is a decimal one where something else parts the line into four cells."""
    parted = re.findall(r'[^\s;"\[\]]+', line.replace('","', " ").strip(", "))
    if len(parted) in (4, 5) and not any(cell.startswith(",") or cell.endswith(",") for cell in parted):
        return [cell.replace(",", ".") for cell in parted]
    return [cell.strip('"').replace(",", ".") for cell in re.findall(r'"[^"]+"|[^\s,;"\[\]]+', line)]


def _check_rigid(room: np.ndarray, path: Path) -> None:
    rotation = room[:3, :3]
    if not np.allclose(room[3], (0, 0, 0, 1)):
        raise ClavicleError(f"The last row in {path} is not 0 0 0 1. Put the translation in the last column.")
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) or np.linalg.det(rotation) < 0:
        raise ClavicleError(f"The top left 3x3 of {path} is not a rotation. Take out any scale or mirroring.")
    if not np.linalg.norm(room[:3, 3]) <= MAX_OFFSET:
        raise ClavicleError(
            f"{path} puts the camera over {MAX_OFFSET:g} m away. Give the translation in metres."
        )
