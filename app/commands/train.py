"""`clavicle train`: make a model folder."""

import argparse
from pathlib import Path

from clavicle.app.commands.source_options import add_source_options, source_options
from clavicle.app.commands.training_options import add_training_options, training_plan

PARTS = ("trunk", "crop", "judge", "structure", "forest", "arms", "templates")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"any of {', '.join(PARTS)}, and network for the first three; "
        "what depends on them is trained too; by default forest, structure and arms, "
        "or with --data the network",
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
    parser.add_argument(
        "--from-scratch",
        action="store_true",
        help="start from random weights; with no PART, train every part",
    )
    parser.add_argument(
        "--empty",
        nargs="+",
        action="extend",
        metavar="RECORDING",
        help="of your own room with no one in it: learn what there is not a person",
    )
    add_training_options(parser)
    add_source_options(parser)


def run(arguments: argparse.Namespace) -> None:
    usual = ["network"] if arguments.data else [] if arguments.empty else ["forest", "structure", "arms"]
    asked = arguments.parts or (PARTS if arguments.from_scratch else usual)
    asked = ["trunk" if part == "network" else part for part in asked]  # the other two depend on it
    if unknown := set(asked) - set(PARTS):
        raise argparse.ArgumentError(None, f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    if arguments.data and not {"trunk", "crop", "judge", "templates"} & set(asked):
        raise argparse.ArgumentError(None, "only the network and the templates learn from --data")
    if (options := source_options(arguments)) and not arguments.empty:
        raise argparse.ArgumentError(None, f"--{min(options).replace('_', '-')} applies only to --empty")
    plan, asked = training_plan(arguments, asked), asked + ["empty"] * bool(arguments.empty)

    from clavicle.app.labelled import open_labelled
    from clavicle.app.progress import say
    from clavicle.app.training import run_training

    labelled = open_labelled(arguments.data, color=plan.needs_color) if arguments.data else ()
    run_training(asked, plan, labelled, arguments.out, arguments.overwrite, **options)
    say(f"Wrote {arguments.out}. Use it with --model {arguments.out}")
