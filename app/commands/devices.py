"""`clavicle devices`: the cameras found, and why a kind of camera can't be used."""

import argparse
import json
import shutil
import textwrap
from dataclasses import asdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> None:
    from clavicle.devices import list_cameras

    kinds = list_cameras()
    if arguments.json:
        print(json.dumps([asdict(kind) for kind in kinds], indent=1))
        return
    for kind in kinds:
        print(f"{kind.kind}: {kind.title}")
        if kind.problem:
            _print_wrapped(kind.problem, 2)
        for camera in kind.cameras:
            print(f"  {camera.source}  {camera.name}")
            _print_wrapped(camera.problem or f"Modes, the default first: {', '.join(camera.modes)}", 4)
        print()
    usable = [camera.source for kind in kinds for camera in kind.cameras if not camera.problem]
    if usable:
        print(f"Open one with `clavicle {usable[0]}`, and choose its mode with --mode.")
    else:
        print("No camera can be used. Recordings need none: try `clavicle demo`.")


def _print_wrapped(text: str, indent: int) -> None:
    width = max(shutil.get_terminal_size((1000, 0)).columns - indent - 1, 40)
    print(textwrap.indent(textwrap.fill(text, width, break_on_hyphens=False), " " * indent))
