"""`clavicle train`: make a model folder."""

import argparse
from pathlib import Path

from clavicle.app.commands.training_options import add_training_options, lesson_plan

PARTS = ("trunk", "judge", "forest", "structure", "arms", "templates")  # each after those that it builds on


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"any of {', '.join(PARTS)}, and network for the first two; "
        "by default forest, structure and arms, or with --data the network",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace the models in an existing folder")
    parser.add_argument(
        "--data",
        type=Path,
        nargs="+",
        action="extend",
        metavar="LABELS",
        help="your labelled folders or MVOR's, for the network or the templates",
    )
    add_training_options(parser)


def run(arguments: argparse.Namespace) -> None:
    asked = arguments.parts or (["network"] if arguments.data else ["forest", "structure", "arms"])
    if "network" in asked:
        asked = [*(part for part in asked if part != "network"), "trunk", "judge"]
    if unknown := set(asked) - set(PARTS):
        raise argparse.ArgumentError(None, f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    if arguments.data and not {"trunk", "judge", "templates"} & set(asked):
        raise argparse.ArgumentError(None, "only the network and the templates learn from --data")

    from clavicle.app.labelled import open_labelled
    from clavicle.app.progress import say
    from clavicle.models.training.course import train

    plan = lesson_plan(arguments)
    own = open_labelled(arguments.data, color=plan.needs_color) if arguments.data else None
    train([part for part in PARTS if part in asked], plan, own, arguments.out, arguments.overwrite)
    say(f"Wrote {arguments.out}. Use it with --model {arguments.out}")
