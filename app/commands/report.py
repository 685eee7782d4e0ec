"""`clavicle report LOG OUT.html`."""

import argparse

from clavicle.app.commands.log_options import add_log_options, open_log, selected_chunks
from clavicle.app.progress import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_log_options(parser, "OUT.html", "the page to write")


def run(arguments: argparse.Namespace) -> None:
    if arguments.out.suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentError(None, "OUT must end in .html")
    from clavicle.app.files import check_output
    from clavicle.app.report import write_report

    check_output(arguments.out, arguments.overwrite, arguments.log)
    reader = open_log(arguments)
    write_report(selected_chunks(arguments, reader), arguments.out, lambda: reader.is_unfinished)
    say(f"Wrote {arguments.out}.")
