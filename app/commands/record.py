"""`clavicle record`: any source to a .oni file or a folder."""

import argparse
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from clavicle.app.commands import values
from clavicle.app.commands.source_options import SOURCE_HELP, add_source_options, source_options
from clavicle.app.progress import counted, progress_bar, say
from clavicle.core.errors import ClavicleError

if TYPE_CHECKING:
    from clavicle.core.frame import Frame
    from clavicle.devices import Gap, Source

BACKLOG = 90  # live frames that may wait while the disk is busy
_SLACK = 1e-6  # seconds, the step of stored times


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    parser.add_argument("out", metavar="OUT", type=Path, help="a file that ends in .oni, or a folder")
    parser.add_argument("--color", "--colour", action="store_true", help="store colour as well as depth")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")
    add = parser.add_argument_group("trimming (a camera is otherwise recorded until Ctrl-C)").add_argument
    add("--start", type=values.seconds, default=0.0, metavar="SECONDS", help="leave out frames before this")
    add("--end", type=values.seconds, default=math.inf, metavar="SECONDS", help="leave out frames after this")
    add("--frames", type=values.positive_int, metavar="N", help="stop after so many frames")
    add_source_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from clavicle.app.stopping import stop_on_signals
    from clavicle.devices import Gap, open_source, open_writer

    if arguments.end < arguments.start:
        raise argparse.ArgumentError(None, "--end is before --start")
    _check_apart(Path(arguments.source), arguments.out.expanduser())
    missing: Counter[str] = Counter()
    with ExitStack() as stack:
        options = source_options(arguments)
        source = stack.enter_context(
            open_source(arguments.source, color=arguments.color, backlog=BACKLOG, **options)
        )
        for note in source.info.notes:
            say(note)
        if arguments.color and not source.info.has_color:
            say(f"{source.info.name} has no colour, so only depth is stored.")
        events, total = _trimmed(source, arguments.start - _SLACK, arguments.end + _SLACK)
        stop = stack.enter_context(stop_on_signals(source))
        writer = stack.enter_context(
            open_writer(arguments.out, source.info, color=arguments.color, overwrite=arguments.overwrite)
        )
        total = min(filter(None, [total, arguments.frames]), default=None)
        bar = stack.enter_context(progress_bar(total, " frames"))
        for event in events:
            if isinstance(event, Gap):
                if event.reason == "lost" or (event.reason == "damaged" and not missing["damaged"]):
                    say(event.message)
                missing[event.reason] += event.frames or 0
            else:
                if event.color_fault and not missing["without colour"]:
                    say(event.color_fault)
                if event.is_blind and not missing["blind"]:
                    say(f"The camera sees nothing in frame {event.index}. Check that it is not covered.")
                missing.update({"without colour": bool(event.color_fault), "blind": event.is_blind})
                writer.write(event)
                bar.update()
            if stop.is_set() or writer.frames == arguments.frames:
                break

    if not writer.frames:
        raise ClavicleError(
            f"No frame of {source.info.name} could be recorded. Check it with `clavicle info`."
        )
    skipped = "".join(f", {count:,} {reason}" for reason, count in missing.items() if count)
    outcome = "Stopped" if stop.is_set() else "Done"
    say(f"{outcome}: {counted(writer.frames, 'frame')} in {arguments.out}{skipped}.")


def _check_apart(source: Path, out: Path) -> None:
    source = source.expanduser()
    if source.exists() and any(path.exists() and path.samefile(source) for path in (out, out / "depth")):
        raise ClavicleError(f"{out} is also the source. Choose another name for the recording.")


def _trimmed(source: "Source", start: float, end: float) -> tuple[Iterator["Frame | Gap"], int | None]:
    """The events from one time to another, and how many there are if that is known."""
    from clavicle.devices import Gap, Recording

    if isinstance(source, Recording):
        indices = range(source.times.searchsorted(start), source.times.searchsorted(end, "right"))
        if not indices:
            name, last = source.info.name, source.times[-1]
            raise ClavicleError(f"{name} has no frame in that time range. It runs from 0 to {last:g} s.")
        return map(source.read, indices), len(indices)
    started = dropwhile(lambda event: isinstance(event, Gap) or event.time < start, source.events())
    return takewhile(lambda event: isinstance(event, Gap) or event.time <= end, started), None
