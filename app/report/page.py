"""The report's text and layout."""

import math
from collections.abc import Callable, Iterable
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from clavicle.app.files import atomically
from clavicle.app.log import Log
from clavicle.app.log.format import utc_text
from clavicle.app.palette import id_color
from clavicle.app.progress import counted
from clavicle.app.report.charts import head_count_chart, heat_map
from clavicle.app.report.summary import STRIDE, Summary, Track


def write_report(chunks: Iterable[Log], path: Path, is_unfinished: Callable[[], bool] = bool) -> None:
    """`is_unfinished` is asked once the chunks have been read."""
    chunks = iter(chunks)
    summary = Summary(next(chunks))
    for chunk in chunks:
        summary.add(chunk)
    count = summary.head_count
    figures = {
        "Length": _length(summary.end - summary.start + 1 / summary.fps),
        "Frames": f"{summary.frames:,}",
        "Tracks": f"{len(summary.tracks):,}",
        "Most at once": count.most.max() if summary.frames else "–",
        "Mean head count": f"{count.total.sum() / summary.frames:.1f}" if summary.frames else "–",
    }
    tracks = "\n".join(_row(*track, summary.fps) for track in sorted(summary.tracks.items()))
    page = Template(
        files("clavicle.app.report").joinpath("page.html").read_text(encoding="utf-8")
    ).substitute(
        title=escape(str(summary.header.get("source") or "Report")),
        began=""
        if math.isnan(summary.began)
        else f"From {utc_text(summary.began)[:19].replace('T', ' ')} UTC",
        figures="".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in figures.items()),
        cautions="".join(
            f'<p class="caution">{escape(caution)}</p>' for caution in _cautions(summary, is_unfinished())
        ),
        head_count=head_count_chart(summary),
        heat_map=heat_map(summary),
        tracks=tracks or '<tr><td colspan="6">No one was seen.</td></tr>',
        stride=f"{100 * STRIDE:g}",
    )
    with atomically(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _row(person: int, track: Track, fps: float) -> str:
    duration = track.last - track.first + 1 / fps
    times = (track.first, track.last, duration, min(track.seen, duration))
    cells = "".join(f"<td>{time:.1f}</td>" for time in times) + f"<td>{track.distance:.1f}</td>"
    return f'<tr><td><i style="background: rgb{id_color(person)}"></i>{person}</td>{cells}</tr>'


def _cautions(summary: Summary, is_unfinished: bool) -> Iterable[str]:
    if is_unfinished:
        yield "The log is unfinished: its run crashed, was killed or is still going."
    if summary.blind:
        length = _length(sum(last - first for first, last in summary.blind))
        yield f"The camera was blind for {length}, as when covered. That does not count as an empty room."
    if lost := summary.gaps["lost"]:
        yield f"The camera was lost {counted(lost, 'time')}. The head count is grey there."
    for reason in ("dropped", "damaged"):
        if frames := summary.gaps[reason]:
            yield f"{counted(frames, 'frame was', 'frames were')} {reason}."
    if not summary.has_floor:
        yield "The floor was not found, so the plan and the distances take the camera as level."
    if summary.header.get("sequence") is False:
        yield "These are unrelated stills, so each track is one sighting."
    if assumed := summary.header.get("assumed"):
        yield f"Distances rest on assumed values of {', '.join(map(str, assumed))}."


def _length(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
