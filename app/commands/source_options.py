"""The options of every command that opens a source."""

import argparse
from typing import Any

SOURCE_HELP = (
    "demo; a camera (openni2, realsense or kinect, each with an optional :ID); "
    "a .oni, .bag, .db3 or .mkv file; or a folder of depth pictures"
)
_KEYWORDS = ("mode", "rotate", "mirrored", "fx", "fy", "cx", "cy", "depth_scale", "fps")


def _mode(text: str) -> str:
    from clavicle.core.errors import ClavicleError
    from clavicle.devices.live.driver import Mode

    try:
        return str(Mode.parse(text))
    except ClavicleError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def add_source_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `source_options` reads."""
    group = parser.add_argument_group("source")
    group.add_argument(
        "--mode",
        type=_mode,
        metavar="WxH@FPS",
        help="a camera's resolution and rate, such as 848x480@30",
    )
    group.add_argument(
        "--rotate",
        type=int,
        choices=(0, 90, 180, 270),
        metavar="90|180|270",
        help="degrees to turn the image clockwise, so that people stand upright",
    )
    group.add_argument(
        "--mirrored",
        action="store_const",
        const=True,
        help="the source's pictures are mirror images, so flip them back",
    )
    meanings = {"f": "focal length", "c": "principal point"}
    for key in ("fx", "fy", "cx", "cy"):
        text = f"{meanings[key[0]]} along {key[1]}, before --rotate (default: the source's)"
        group.add_argument(f"--{key}", type=float, metavar="PIXELS", help=text)
    group.add_argument(
        "--depth-scale",
        type=float,
        metavar="METRES",
        help="the depth unit: 0.001 for millimetres, 0.0002 for TUM's (default: the source's)",
    )
    group.add_argument("--fps", type=float, help="a recording's frame rate, in place of its own times")


def source_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as plain keyword arguments for `clavicle.devices.open_source`."""
    return {key: value for key in _KEYWORDS if (value := getattr(arguments, key)) is not None}
