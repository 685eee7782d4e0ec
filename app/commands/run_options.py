"""The options of the commands that run the pipeline."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clavicle.app.commands import values
from clavicle.app.commands.source_options import add_source_options, source_options

if TYPE_CHECKING:
    from clavicle.app.settings import Settings

LIBRARY_THREADS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
LIMITS = ("max_distance", "max_people", "zone")


def add_run_options(parser: argparse.ArgumentParser, *, threads: bool = True) -> None:
    """The defaults are left to `Settings`."""
    add = parser.add_argument_group("tracking").add_argument
    add("--method", choices=["default", "paper"], help="paper: the paper's templates, with no network")
    add("--model", type=Path, metavar="DIR", help="a model folder from `clavicle train`")
    add("--device", choices=["cpu", "cuda"], help="where to compute (default: cpu)")
    if threads:
        add(
            "--threads",
            type=values.worker_count,
            metavar="N",
            help="frames to work on at once (default: one for each core, up to 4)",
        )
    add("--smoothing", type=values.fraction, metavar="0..1", help="0 is none (default: 0.5)")
    add("--room", type=Path, metavar="FILE", help="your own 4x4 camera-to-room transform, in metres")

    add = parser.add_argument_group("limits").add_argument
    add("--frames", type=values.positive_int, metavar="N", help="stop after N frames")
    add("--max-distance", type=values.positive_float, metavar="METRES", help="leave out people farther away")
    add(
        "--max-people",
        type=values.positive_int,
        metavar="N",
        help="report at most N people, the nearest first",
    )
    add(
        "--zone",
        type=values.polygon,
        metavar='"X,Y X,Y ..."',
        help="keep people inside this polygon on the floor: metres right of and ahead of the camera; "
        "two corners make a rectangle",
    )
    add_source_options(parser)
    parser.add_argument(
        "--no-geometry-check",
        action="store_true",
        help="go on even if the first seconds contradict the depth unit, the lens or which way is up",
    )


def run_settings(arguments: argparse.Namespace) -> "Settings":
    """Call this before numpy is imported: it also keeps libraries to one thread, as ours fill the cores."""
    os.environ.update(dict.fromkeys(LIBRARY_THREADS, "1"))
    from dataclasses import fields

    from clavicle.app.room_file import read_room
    from clavicle.app.settings import Settings
    from clavicle.core.limits import Limits

    given = {
        name: value for name, value in vars(arguments).items() if value is not None and value is not False
    }
    chosen: dict[str, Any] = {
        field.name: given[field.name] for field in fields(Settings) if field.name in given
    }
    if "room" in chosen:
        chosen["room"] = read_room(chosen["room"])
    return Settings(
        **chosen,
        source_options=source_options(arguments),
        limits=Limits(**{name: given.get(name) for name in LIMITS}),
    )
