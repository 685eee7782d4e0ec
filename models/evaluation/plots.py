"""Precision against recall."""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from clavicle.models.evaluation.paper import average_precision


def plot_curves(curves: Mapping[str, tuple[np.ndarray, np.ndarray]], path: Path, format: str = "") -> None:
    """Draw named (precision, recall) curves, each with its AP, in a format that the path's suffix gives."""
    figure = Figure(figsize=(5.5, 4.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    for (name, (precision, recall)), dashes in zip(curves.items(), cycle(["-", "--", ":"])):
        label = f"{name.replace('_', ' ')}: AP {average_precision(precision, recall):.1f}"
        x, y = np.r_[recall[:1] * 0, recall], np.r_[precision[:1], precision]
        axes.step(100 * x, 100 * y, where="pre", linestyle=dashes, label=label)
    axes.set(xlim=(0, 101), ylim=(0, 101), xlabel="Recall, %", ylabel="Precision, %")
    axes.grid(alpha=0.3)
    axes.legend(loc="best")
    figure.savefig(path, format=format or path.suffix[1:].lower())
