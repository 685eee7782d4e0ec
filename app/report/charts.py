"""The report's pictures."""

import base64
import io

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from clavicle.app.report.summary import CELL, Summary

INK, SHADE, MARK = "#0072b2", "#b9dcf2", "#d55e00"
MARGIN = 5  # cells round the heat map


def head_count_chart(summary: Summary) -> str:
    count = summary.head_count
    bins = np.flatnonzero(count.frames)
    starts = count.start + bins * count.width
    ends = np.append(starts[1:], np.inf)[: len(starts)]
    blind_from = np.array([first for first, _ in summary.blind])
    goes_blind = blind_from.searchsorted(ends) > blind_from.searchsorted(starts + count.width / 2)
    paused = (ends - starts > max(summary.longest_pause, 1.5 * count.width)) | goes_blind
    ends[paused] = starts[paused] + count.width
    start, end = summary.start, max(summary.end + 1 / summary.fps, ends.max(initial=0))

    def steps(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Two points for each bin, and a break after those that a pause follows."""
        return np.column_stack([left, right, np.where(paused, np.nan, right)]).ravel()

    unit, length = next(
        (unit, length)
        for unit, length in (("hours", 3600), ("minutes", 60), ("seconds", 1))
        if end - start > 3 * length or length == 1
    )
    times, most, mean = steps(starts, ends) / length, count.most[bins], count.total[bins] / count.frames[bins]
    figure = Figure((9, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(times, steps(most, most), color=SHADE, linewidth=0, label="most")
    axes.plot(times, steps(mean, mean), color=INK, label="mean")
    breaks, top = np.flatnonzero(paused[:-1]), most.max(initial=0) * 1.05 + 0.5
    if len(breaks):
        spans = np.column_stack([ends[breaks], starts[breaks + 1] - ends[breaks]]) / length
        axes.broken_barh(spans.tolist(), (0, top), color="#e4e4e4", label="no frames")
    if summary.blind:
        spans = np.array([(first, last - first) for first, last in summary.blind]) / length
        axes.broken_barh(spans.tolist(), (0, top), color="#f6d9a8", label="camera blind")
    if len(breaks) or summary.blind or (most != mean).any():
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderpad=0)
    axes.set(xlabel=f"Time ({unit})", ylabel="People", ylim=(0, top))
    axes.set_xlim(start / length, end / length)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    return _data_address(figure)


def heat_map(summary: Summary) -> str:
    cells = np.array(list(summary.heat), int).reshape(-1, 2)
    camera = summary.camera_position
    covered = np.vstack([cells, np.floor(camera / CELL).astype(int)])
    low, high = covered.min(axis=0) - MARGIN, covered.max(axis=0) + 1 + MARGIN
    low, high = np.minimum(low, (low + high) // 2 - 20), np.maximum(high, (low + high) // 2 + 20)
    seconds = np.full((high - low)[::-1], np.nan)
    seconds[tuple((cells - low).T[::-1])] = list(summary.heat.values())

    figure = Figure((7, 5.5), layout="compressed")
    axes = figure.subplots()
    extent = tuple(np.column_stack([low, high]).ravel() * CELL)
    norm = PowerNorm(0.5, 0, max(summary.heat.values(), default=1))  # paths show beside places of rest
    image = axes.imshow(seconds, "viridis_r", norm, origin="lower", extent=extent, interpolation="nearest")
    axes.plot(*camera, "^", color=MARK, markersize=9)
    axes.annotate("camera", (camera[0], camera[1]), (9, -3), textcoords="offset points")
    axes.set(xlabel="x (m)", ylabel="y (m)", axisbelow=True)
    axes.grid(color="#e4e4e4")
    figure.colorbar(image, label=f"Seconds spent in each {100 * CELL:g} cm square")
    return _data_address(figure)


def _data_address(figure: Figure) -> str:
    """The figure as a PNG in a `data:` address, sharp on a high-DPI screen."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=180, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
