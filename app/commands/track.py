"""`clavicle [SOURCE]`: follow people, in the window or without one."""

import argparse

from clavicle.app.commands import values
from clavicle.app.commands.run_options import add_run_options, run_settings
from clavicle.app.commands.source_options import SOURCE_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", metavar="SOURCE", help=SOURCE_HELP)
    parser.add_argument("--no-gui", action="store_true", help="open no window, and go as fast as possible")
    parser.add_argument("--loop", action="store_true", help="play a recording over and over")
    add = parser.add_argument_group("output").add_argument
    add("--log", metavar="OUT.jsonl", help="write a line for each frame; - is standard output")
    add("--roll-over", type=values.duration, metavar="DURATION", help="start a new log file every 30m, 1h...")
    add("--osc", type=values.host_and_port, metavar="HOST:PORT", help="stream people over OSC")
    add("--overwrite", action="store_true", help="replace an existing log")
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> int | None:
    if arguments.log == "":
        raise argparse.ArgumentError(None, "--log needs a file name")
    if arguments.roll_over and arguments.log in (None, "-"):
        raise argparse.ArgumentError(None, "--roll-over needs --log with a file name")
    settings = run_settings(arguments)
    settings.check_log()
    if arguments.no_gui:
        from clavicle.app.headless import run_headless

        run_headless(settings)
        return None
    from clavicle.app.gui import launch

    return launch(settings)
