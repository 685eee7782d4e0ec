"""The options of the commands that train."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from clavicle.app.commands.values import fraction, positive_float, positive_int

if TYPE_CHECKING:
    from clavicle.models.training.plan import Plan


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, metavar="DIR", help="start from this folder, not the shipped one"
    )
    scenes = parser.add_argument_group("generated scenes")
    scenes.add_argument("--scenes", type=positive_int, metavar="N", help="how many, for all but the trunk")
    scenes.add_argument("--seed", type=positive_int, metavar="N", help="the first scene's seed")
    scenes.add_argument("--mocap", type=Path, metavar="DIR", help="add the poses of these BVH files")
    network = parser.add_argument_group("the network")
    network.add_argument("--minutes", type=positive_float, help="for each of trunk and judge (default 10)")
    network.add_argument(
        "--rate", type=positive_float, help="the learning rate at the start (default 0.0002)"
    )
    network.add_argument(
        "--overhead",
        type=fraction,
        metavar="SHARE",
        help="of its scenes, seen from the ceiling (default 0.1)",
    )
    network.add_argument("--device", choices=["cpu", "cuda"], help="where to train it (default cpu)")
    templates = parser.add_argument_group("the templates of --method paper")
    templates.add_argument(
        "--descriptors", nargs="+", action="extend", choices=["ihog", "dhog", "honv", "hdd"]
    )
    templates.add_argument("--pairwise", choices=["2d", "3d1", "3d2", "3d3", "3d4"])
    templates.add_argument("--clustering", choices=["2d", "3d"])


def lesson_plan(arguments: argparse.Namespace) -> "Plan":
    from clavicle.models.training.plan import Plan

    given = {field.name: getattr(arguments, field.name) for field in fields(Plan)}
    return Plan(**{name: value for name, value in given.items() if value is not None})
