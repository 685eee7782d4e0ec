"""`clavicle info`: what a camera or a recording holds."""

import argparse
import json
from dataclasses import asdict
from typing import Any

from clavicle.app.commands.source_options import SOURCE_HELP, add_source_options, source_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_source_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from clavicle.devices import Recording, open_source

    with open_source(arguments.source, **source_options(arguments)) as source:
        info = source.info
        duration = round(float(source.times[-1]), 6) if isinstance(source, Recording) else None
    facts = {
        "source": info.name,
        "frames": info.frames,
        "duration": duration,
        "fps": info.fps,
        **asdict(info.camera),
        "depth_scale": info.depth_scale,
        "color": info.has_color,
        "color_aligned": info.has_color and info.color_aligned,
        "sequence": info.sequence,
        "serial": info.serial,
        "captured": info.captured and info.captured.isoformat().replace("+00:00", "Z"),
        "assumed": info.assumed,
        "notes": info.notes,
    }
    print(json.dumps(facts, indent=1) if arguments.json else _as_text(facts))


def _as_text(facts: dict[str, Any]) -> str:
    def assumed(key: str) -> str:
        return " (assumed)" * (key in facts["assumed"])

    frames = "live" if facts["frames"] is None else f"{facts['frames']}, over {facts['duration']:.2f} s"
    color = "aligned to the depth" if facts["color_aligned"] else "yes; not known to line up with the depth"
    rows = {
        "source": facts["source"],
        "frames": frames if facts["sequence"] else f"{facts['frames']} unrelated stills",
        "rate": facts["fps"] and f"{facts['fps']:g} fps",
        "size": f"{facts['width']}x{facts['height']}",
        **{key: f"{facts[key]:.2f}{assumed(key)}" for key in ("fx", "fy", "cx", "cy")},
        "depth unit": f"{facts['depth_scale'] * 1000:g} mm{assumed('depth_scale')}",
        "colour": color if facts["color"] else "none",
        "serial": facts["serial"],
        "captured": facts["captured"],
    }
    return "\n".join([*(f"{name:<12}{value}" for name, value in rows.items() if value), *facts["notes"]])
