"""The options of the commands that train."""

import argparse
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from clavicle.app.commands.values import fraction, positive_float, positive_int

if TYPE_CHECKING:
    from clavicle.models.training.plan import Plan

APPLIES_TO = {
    ("trunk", "crop", "judge"): ("minutes", "rate", "device"),
    ("templates",): ("descriptors", "pairwise", "clustering"),
}


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, metavar="DIR", help="start from this folder, not the shipped one"
    )
    scenes = parser.add_argument_group("generated scenes")
    scenes.add_argument("--scenes", type=positive_int, metavar="N", help="how many, for all but the trunk")
    scenes.add_argument("--seed", type=positive_int, metavar="N", help="the first scene's seed")
    scenes.add_argument(
        "--mocap", type=Path, action="append", metavar="DIR", help="add the poses of these BVH files"
    )
    scenes.add_argument(
        "--backgrounds",
        nargs="+",
        action="extend",
        metavar="SOURCE",
        help="recordings of real rooms with no one in them, to set scenes in",
    )
    network = parser.add_argument_group("the network")
    network.add_argument(
        "--minutes", type=positive_float, help="for each of trunk, crop and judge (default 10)"
    )
    network.add_argument(
        "--rate",
        type=positive_float,
        help="the learning rate at the start (default 0.0002, or 0.002 from scratch)",
    )
    scenes.add_argument(
        "--overhead",
        type=fraction,
        metavar="SHARE",
        help="of them, seen from the ceiling (default 0.1)",
    )
    network.add_argument("--device", choices=["cpu", "cuda"], help="where to train it (default cpu)")
    templates = parser.add_argument_group("the templates of --method paper")
    templates.add_argument(
        "--descriptors", nargs="+", action="extend", choices=["ihog", "dhog", "honv", "hdd"]
    )
    templates.add_argument("--pairwise", choices=["2d", "3d1", "3d2", "3d3", "3d4"])
    templates.add_argument("--clustering", choices=["2d", "3d"])


def training_plan(arguments: argparse.Namespace, parts: Collection[str]) -> "Plan":
    """It refuses an option that none of these parts would heed."""
    from clavicle.models.training.plan import Plan

    for owners, names in APPLIES_TO.items():
        for name in names:
            if getattr(arguments, name) is not None and not set(owners) & set(parts):
                raise argparse.ArgumentError(
                    None, f"--{name} applies only when training {' or '.join(owners)}"
                )
    given = {field.name: getattr(arguments, field.name, None) for field in fields(Plan)}
    return Plan(**{name: value for name, value in given.items() if value is not None})
