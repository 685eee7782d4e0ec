"""Renders demo.oni again: `python -m clavicle.recordings.make_demo recordings/demo.oni`."""

import argparse
from pathlib import Path

from clavicle.devices import SourceInfo, open_writer
from clavicle.models.synthesis.demo import FPS, demo_frames
from clavicle.models.synthesis.scene import XTION


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--overwrite", action="store_true")
    arguments = parser.parse_args()
    info = SourceInfo("demo", XTION, FPS, has_color=True)
    with open_writer(arguments.out, info, color=True, overwrite=arguments.overwrite) as writer:
        for frame in demo_frames():
            writer.write(frame)


if __name__ == "__main__":
    main()
