"""`clavicle batch SOURCE... --out DIR`."""

import argparse
import importlib.util
from pathlib import Path

from clavicle.app.commands import values
from clavicle.app.commands.run_options import add_run_options, run_settings
from clavicle.core.errors import ClavicleError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="recordings: files, or folders of depth pictures")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the logs, each NAME.jsonl")
    add("--overwrite", action="store_true", help="make every log again, finished or not")
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--workers",
        type=values.worker_count,
        metavar="N",
        help="local processes (default: one for each core)",
    )
    add("--scheduler", metavar="ADDRESS", help="use this Dask cluster, which must see the same paths")
    add_run_options(parser, threads=False)


def run(arguments: argparse.Namespace) -> int:
    settings = run_settings(arguments)
    if arguments.scheduler and importlib.util.find_spec("distributed") is None:
        raise ClavicleError(
            "--scheduler needs Dask. Install Clavicle's `batch` extra, or run "
            '`pip install "dask[distributed]"`.'
        )
    from clavicle.app.batch.run import run_batch
    from clavicle.app.files import expanded

    failures = run_batch(
        expanded(arguments.sources),
        arguments.out,
        settings,
        workers=arguments.workers,
        scheduler=arguments.scheduler,
    )
    return 1 if failures else 0
