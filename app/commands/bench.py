"""`clavicle bench [SOURCE]`."""

import argparse
import json

from clavicle.app.commands.run_options import add_run_options, run_settings
from clavicle.app.commands.source_options import SOURCE_HELP

INTERFACES = ("python", "headless", "window", "export", "start")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", nargs="?", default="demo", metavar="SOURCE", help=f"{SOURCE_HELP} (default: demo)")
    add("--json", action="store_true", help="print JSON, not a table")
    add(
        "--only",
        action="append",
        choices=("stages", *INTERFACES),
        help="time the stages and just this interface; may be repeated",
    )
    add_run_options(parser)
    parser.epilog = "It times 200 frames unless --frames says otherwise, looping a shorter recording."


def run(arguments: argparse.Namespace) -> None:
    settings = run_settings(arguments)
    from clavicle.app.bench.measure import measure
    from clavicle.app.bench.table import table

    figures = measure(settings, arguments.only or INTERFACES)
    print(json.dumps(figures, indent=1) if arguments.json else table(figures))
