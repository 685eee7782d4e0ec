"""`clavicle export LOG OUT`."""

import argparse

from clavicle.app.commands import values
from clavicle.app.commands.log_options import add_log_options, open_log, selected_chunks
from clavicle.app.progress import say

FORMATS = ".csv (a table), .json (COCO results), .trc (OpenSim; OUT-ID.trc for each person) or .mp4"
APPLIES_TO = {"recording": ".mp4", "rate": ".trc", "upper_body": ".json"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_log_options(parser, "OUT", f"its extension picks the format: {FORMATS}")
    add = parser.add_argument
    add("--raw", action="store_true", help="each frame's own estimate, without smoothing")
    add("--recording", metavar="SOURCE", help=".mp4: draw over the depth of the recording that was logged")
    add("--rate", type=values.frame_rate, metavar="HZ", help=".trc: samples a second (default: the source's)")
    add("--upper-body", action="store_true", help=".json: the first ten joints, to match such labels")


def run(arguments: argparse.Namespace) -> None:
    out, kind = arguments.out, arguments.out.suffix.lower()
    if kind not in (".csv", ".json", ".trc", ".mp4"):
        raise argparse.ArgumentError(None, f"OUT must end in {FORMATS}")
    for option, suffix in APPLIES_TO.items():
        if getattr(arguments, option) and kind != suffix:
            raise argparse.ArgumentError(None, f"--{option.replace('_', '-')} applies only to {suffix}")

    from clavicle.app import export
    from clavicle.app.files import check_output

    check_output(out, arguments.overwrite, arguments.log, arguments.recording)
    chunks = selected_chunks(arguments, open_log(arguments))
    if arguments.raw:
        chunks = map(export.unsmoothed, chunks)
    if kind == ".csv":
        say(export.write_csv(chunks, out))
    elif kind == ".json":
        say(export.write_coco(chunks, out, upper_body=arguments.upper_body))
    elif kind == ".trc":
        say(export.write_trc(chunks, out, rate=arguments.rate, overwrite=arguments.overwrite))
    else:
        from clavicle.app.export.video import LONG_LOG, write_video

        fragmented = arguments.log.exists() and arguments.log.stat().st_size > LONG_LOG
        say(write_video(chunks, out, recording=arguments.recording, fragmented=fragmented))
