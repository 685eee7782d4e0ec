"""CSV, with a row for each person and frame."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from clavicle.app.export.numbers import text_rows
from clavicle.app.files import atomically
from clavicle.app.log import Log
from clavicle.app.log.format import utc_text
from clavicle.app.progress import counted
from clavicle.core.angles import ANGLES, joint_angles
from clavicle.core.skeleton import JOINTS

EXCEL_ROWS = 1_048_576
PER_JOINT = ("x", "y", "z", "room_x", "room_y", "room_z", "u", "v", "confidence")
COLUMNS = (
    *("source", "utc", "frame", "time", "id", "score", "box_x", "box_y", "box_width", "box_height"),
    *(f"{joint}_angle" for joint in ANGLES),
    *(f"{joint}_{value}" for joint in JOINTS for value in PER_JOINT),
    *(f"{joint}_visible" for joint in JOINTS),
)


def write_csv(chunks: Iterable[Log], path: Path) -> str:
    count = 0
    with atomically(path) as scratch, scratch.open("wb") as file:
        file.write(f"{','.join(COLUMNS)}\r\n".encode("utf-8-sig"))  # the mark tells Excel the encoding
        for chunk in chunks:
            if len(chunk.people):
                file.writelines(_rows(chunk))
                count += len(chunk.people)
    too_long = " Excel shows only the first million: split it with --start and --end." * (count >= EXCEL_ROWS)
    return f"Wrote {counted(count, 'row')} to {path}.{too_long}"


def _rows(log: Log) -> list[bytes]:
    people = log.people
    source = _text_cell(str(log.header.get("source") or ""))
    starts = [
        f"{source},{'' if np.isnan(utc) else utc_text(utc)},{frame},{time:.6f}".encode()
        for utc, frame, time in zip(log.dates().tolist(), log.frame.tolist(), log.time.tolist(), strict=True)
    ]
    joints = np.dstack([people.xyz, log.room_xyz(), people.xy.round(2), people.confidence])
    angles = joint_angles(people.xyz, people.visible).round(2)
    numbers = np.column_stack([people.score, people.box, angles, joints.reshape(len(people), -1)]).round(4)
    cells = (
        log.row.tolist(),
        people.ids.tolist(),
        text_rows(numbers),
        text_rows(people.visible.view(np.uint8)),
    )
    return [
        b"%b,%d,%b,%b\r\n" % (starts[row], person, floats, flags)
        for row, person, floats, flags in zip(*cells, strict=True)
    ]


def _text_cell(text: str) -> str:
    """Quoted, and marked as text where a spreadsheet would run it as a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if text else ""
