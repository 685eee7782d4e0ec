"""Figures by any protocol, and their display."""

from collections.abc import Mapping

from clavicle.app.labelled.predictions import Paired
from clavicle.models.evaluation import score_mvor, score_paper
from clavicle.models.evaluation.clavicle import Tally
from clavicle.models.evaluation.detections import Figures


def score(protocol: str, sets: list[Paired]) -> Figures:
    """The figures of some sets, pooled."""
    if protocol != "clavicle":
        pairs = [pair for each in sets for pair in each.pairs]
        return {"frames": len(pairs)} | {"paper": score_paper, "mvor": score_mvor}[protocol](pairs)
    tally = Tally()
    for each in sets:
        tally.add(each.pairs, each.frames)
    return tally.figures()


def rounded(figures: Figures) -> Figures:
    return {name: round(value, 1) for name, value in figures.items()}


def table(rows: Mapping[str, Figures]) -> str:
    """Named sets of figures as aligned text: a line for each set or, for one, a line for each figure."""
    names = list(dict.fromkeys(name for figures in rows.values() for name in figures))
    lines = [["", *names]]
    lines += [
        [row, *(str(rounded(figures).get(name, "-")) for name in names)] for row, figures in rows.items()
    ]
    if len(rows) == 1:
        lines = [list(line) for line in zip(*lines, strict=True)][1:]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines)
