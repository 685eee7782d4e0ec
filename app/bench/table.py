"""Timings as text."""

from typing import Any


def table(figures: dict[str, Any]) -> str:
    lines = [
        "{source}: {frames} frames of {width}x{height}, {people:.1f} people in each, "
        "method {method} on {device}".format(**figures)
    ]
    for group in ("stages", "interfaces"):
        if figures[group]:
            lines.append(
                f"\n{group.capitalize() + ' (ms)':<30}{'median':>9}{'p99':>9}{'mean':>9}{'samples':>9}"
            )
        for name, row in figures[group].items():
            lines.append("  {:<28}{median:9.2f}{p99:9.2f}{mean:9.2f}{samples:9}".format(name, **row))
    lines += [f"\n{name}: not timed. {reason}" for name, reason in figures["skipped"].items()]
    return "\n".join(lines)
