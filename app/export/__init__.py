"""Logs in other formats.

Each writer takes a log a stretch at a time, so memory stays flat, and returns a line that says what it wrote.
Nothing appears under the output's name until it is whole.
"""

from dataclasses import replace

from clavicle.app.export.coco import write_coco
from clavicle.app.export.table import write_csv
from clavicle.app.export.trc import write_trc
from clavicle.app.log import Log

__all__ = ["unsmoothed", "write_coco", "write_csv", "write_trc"]


def unsmoothed(log: Log) -> Log:
    """The log with each frame's own estimate in place of the smoothed joints."""
    raw = log.people.xyz_raw
    return replace(log, people=replace(log.people, xyz=raw, xy=log.camera.project(raw)))
