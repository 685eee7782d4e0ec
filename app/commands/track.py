"""`clavicle [SOURCE]`: follow people, in the window or without one."""

import argparse
import sys

from clavicle.app.commands import values
from clavicle.app.commands.run_options import add_run_options, run_settings
from clavicle.app.commands.source_options import SOURCE_HELP
from clavicle.app.commands.values import is_log

NOT_LOGS = (".csv", ".trc", ".mp4", ".html", ".oni", ".zip", ".zst", ".bz2", ".xz")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", metavar="SOURCE", help=f"{SOURCE_HELP}; or a log, to review it")
    parser.add_argument("--no-gui", action="store_true", help="open no window, and go as fast as possible")
    parser.add_argument("--loop", action="store_true", help="play a recording over and over")
    add = parser.add_argument_group("output").add_argument
    add(
        "--log",
        metavar="OUT.jsonl",
        help="write a line for each frame; .jsonl.gz is gzipped, and - is standard output",
    )
    add("--roll-over", type=values.duration, metavar="DURATION", help="start a new log file every 30m, 1h...")
    add(
        "--osc",
        type=values.host_and_port,
        action="append",
        metavar="HOST:PORT",
        help="stream people over OSC; may be repeated",
    )
    add("--overwrite", action="store_true", help="replace an existing log")
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> int | None:
    if arguments.log == "":
        raise argparse.ArgumentError(None, "--log needs a file name")
    if arguments.roll_over and arguments.log in (None, "-"):
        raise argparse.ArgumentError(None, "--roll-over needs --log with a file name")
    if arguments.log and arguments.log.lower().endswith(NOT_LOGS):
        raise argparse.ArgumentError(
            None, "--log writes .jsonl or .jsonl.gz; `clavicle export` makes other formats"
        )
    if arguments.log == "-" and sys.__stdout__ is None:
        raise argparse.ArgumentError(None, "--log - writes to standard output, which is closed")
    if arguments.source and is_log(arguments.source) and (arguments.no_gui or arguments.log):
        raise argparse.ArgumentError(
            None,
            f"{arguments.source} is a log. Review it in the window, "
            "or use `clavicle export` or `clavicle report`",
        )
    settings = run_settings(arguments)
    settings.check_log()
    if arguments.no_gui:
        from clavicle.app.headless import run_headless

        run_headless(settings)
        return None
    from clavicle.app.gui import launch

    return launch(settings)
