"""`clavicle eval LABELS PREDICTIONS`."""

import argparse
import json
from pathlib import Path

PLOTS = (".png", ".svg", ".pdf")


def add_score_options(parser: argparse.ArgumentParser, protocol: str) -> None:
    parser.add_argument(
        "--protocol",
        choices=("clavicle", "paper", "mvor"),
        default=protocol,
        help="clavicle: recall, precision, joints in 2D and 3D, ids and jitter; paper: PCK for each part, "
        "and AP; mvor: that data set's PCK for poses, or COCO's AP for boxes (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "labels",
        metavar="LABELS",
        type=Path,
        help="a file of COCO keypoints, a folder with labels.json, or a folder of such folders",
    )
    parser.add_argument(
        "predictions",
        metavar="PREDICTIONS",
        type=Path,
        help="a log or COCO results, plain or .gz; or a folder with one named after each labelled folder",
    )
    add_score_options(parser, "clavicle")
    parser.add_argument(
        "--plot", metavar="OUT.png", type=Path, help="draw precision and recall (or .svg, .pdf)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the plot if it exists")


def run(arguments: argparse.Namespace) -> None:
    if arguments.plot and arguments.plot.suffix.lower() not in PLOTS:
        raise argparse.ArgumentError(None, "--plot must end in .png, .svg or .pdf")
    from clavicle.app.files import atomically, check_output
    from clavicle.app.labelled.predictions import pair_up
    from clavicle.app.labelled.scores import rounded, score, table

    if arguments.plot:
        check_output(arguments.plot, arguments.overwrite)
    sets = pair_up(arguments.labels, arguments.predictions)
    figures = score(arguments.protocol, sets)
    each = {one.name: rounded(score(arguments.protocol, [one])) for one in sets} if len(sets) > 1 else {}
    if arguments.plot:
        from clavicle.models.evaluation.paper import curves
        from clavicle.models.evaluation.plots import plot_curves

        with atomically(arguments.plot) as scratch:
            pairs = [pair for one in sets for pair in one.pairs]
            plot_curves(curves(pairs), scratch, arguments.plot.suffix[1:].lower())
    if arguments.json:
        print(json.dumps(rounded(figures) | ({"sets": each} if each else {}), indent=1))
    else:
        print(table(each | {"all sets": figures}))
