"""The options of the commands that read a log."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from clavicle.app.commands import values
from clavicle.app.progress import counted, progress_bar, say
from clavicle.core.errors import ClavicleError

if TYPE_CHECKING:
    from clavicle.app.log import Log, LogReader


def add_log_options(parser: argparse.ArgumentParser, out: str, out_help: str) -> None:
    add = parser.add_argument
    add("log", type=Path, metavar="LOG", help="a log from --log, plain or gzipped")
    add("out", type=Path, metavar=out, help=out_help)
    add("--ids", type=values.id_list, action="extend", metavar="1,2,...", help="only these people")
    add("--start", type=values.seconds, default=0, metavar="SECONDS", help="from this time in the log")
    add("--end", type=values.seconds, default=math.inf, metavar="SECONDS", help="up to this time")
    add("--anonymous", action="store_true", help="leave out the source's name and all dates")
    add("--overwrite", action="store_true", help="replace existing files")


def open_log(arguments: argparse.Namespace) -> "LogReader":
    from clavicle.app.log import LogReader

    if arguments.end < arguments.start:
        raise argparse.ArgumentError(None, "--end is before --start")
    return LogReader(arguments.log)


def selected_chunks(arguments: argparse.Namespace, reader: "LogReader") -> Iterator["Log"]:
    """The chosen part of the log, a stretch at a time and with a progress bar. It is never empty."""
    from dataclasses import replace

    import numpy as np

    from clavicle.app.log.arrays import read_chunks

    unseen, empty, blind = set(arguments.ids or ()), True, 0
    with progress_bar(reader.size, "B", unit_scale=True) as bar:
        for chunk in read_chunks(reader, ids=arguments.ids, start=arguments.start, end=arguments.end):
            blind += sum(gap["frames"] or 0 for gap in chunk.gaps if gap.get("reason") == "blind")
            empty = empty and not (len(chunk.frame) or blind)
            unseen.difference_update(chunk.people.ids.tolist())
            if arguments.anonymous:
                header = chunk.header | dict.fromkeys(["source", "captured", "serial"])
                chunk = replace(chunk, header=header, utc=np.full_like(chunk.utc, np.nan))
            yield chunk
            bar.update(reader.position - bar.n)
    ranged = arguments.start > 0 or arguments.end < math.inf
    where = " in that time range" if ranged else ""
    if empty:
        remedy = "--start and --end count seconds from the source's first frame" if ranged else "Log it again"
        raise ClavicleError(f"{arguments.log} has no frames{where}. {remedy}.")
    if blind:
        say(f"The camera saw nothing in {counted(blind, 'frame')}, which are not an empty room.")
    if reader.is_unfinished:
        say(f"{arguments.log} is unfinished: its run crashed, was killed or is still going.")
    if unseen:
        raise ClavicleError(
            f"{arguments.log} has no one with id {min(unseen)}{where}. `clavicle report` lists the ids."
        )
