"""`clavicle cross-validate LABELS... --out DIR`."""

import argparse
import json
from pathlib import Path

from clavicle.app.commands.eval import add_score_options
from clavicle.app.commands.training_options import add_training_options, training_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "labels",
        metavar="LABELS",
        type=Path,
        nargs="+",
        help="labelled folders or MVOR's, of two or more days",
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        required=True,
        help="where to keep each fold's model; the same command again goes on from there",
    )
    parser.add_argument(
        "--method",
        choices=("default", "paper"),
        default="default",
        help="fine-tune the network (default), or train the paper's templates",
    )
    add_score_options(parser, "paper")
    add_training_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from clavicle.app.labelled import open_labelled
    from clavicle.app.labelled.folds import TRAINED_PARTS, cross_validate, summary
    from clavicle.app.labelled.scores import rounded, table

    plan = training_plan(arguments, TRAINED_PARTS[arguments.method])
    dataset = open_labelled(arguments.labels, color=plan.needs_color)
    days = cross_validate(dataset, arguments.method, plan, arguments.protocol, arguments.out)
    if arguments.json:
        overall = {name: rounded(figures) for name, figures in summary(days).items()}
        print(
            json.dumps({"days": {day: rounded(figures) for day, figures in days.items()}} | overall, indent=1)
        )
    else:
        print(table({f"day {day}": figures for day, figures in days.items()} | summary(days)))
