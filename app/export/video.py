"""An MP4 video of the skeletons, over the depth when the recording is at hand."""

from collections.abc import Iterable
from contextlib import ExitStack
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import Path

import av
import numpy as np

from clavicle.app.export.drawing import draw_label, draw_people
from clavicle.app.files import atomically
from clavicle.app.log import Log
from clavicle.app.log.format import made_from, source_options
from clavicle.app.palette import depth_table
from clavicle.app.progress import counted
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices.source import Recording

LONG_LOG = 200_000_000  # bytes; a longer log's video is fragmented, as a plain MP4's index grows in memory
TICKS = 90_000  # a second: frames keep their own times, however uneven
BACKGROUND = 24
MAX_SIDE = 8192

_depth_table = lru_cache(maxsize=1)(depth_table)


def write_video(
    chunks: Iterable[Log], path: Path, *, recording: str | None = None, fragmented: bool = False
) -> str:
    chunks = (chunk for chunk in chunks if len(chunk.frame))
    if (first := next(chunks, None)) is None:
        raise ClavicleError("The camera saw nothing, so there is no video to write. Try another time range.")
    width, height = first.camera.width, first.camera.height
    if not 0 < min(width, height) <= max(width, height) <= MAX_SIDE:
        raise ClavicleError(f"The log's camera is {width}x{height}, and a video's sides go up to {MAX_SIDE}.")
    count, tick = 0, -1
    with ExitStack() as stack:
        source = stack.enter_context(_open_recording(recording, first)) if recording else None
        scratch = stack.enter_context(atomically(path))
        options = {"movflags": "frag_keyframe+empty_moov"} if fragmented else {}
        file = stack.enter_context(scratch.open("wb"))
        video = stack.enter_context(av.open(file, "w", "mp4", options=options))
        rate = Fraction(first.fps).limit_denominator(1001)
        stream = video.add_stream("libx264", rate, options={"preset": "superfast", "crf": "23", "bf": "0"})
        stream.width, stream.height = width + width % 2, height + height % 2  # the codec needs even sides
        stream.pix_fmt, stream.codec_context.time_base = "yuv420p", Fraction(1, TICKS)
        for chunk in chain([first], chunks):
            for row, (index, time) in enumerate(zip(chunk.frame.tolist(), chunk.time.tolist(), strict=True)):
                picture = np.full((stream.height, stream.width, 3), BACKGROUND, np.uint8)
                if source and isinstance(frame := source.read(index % len(source.times)), Frame):
                    picture[:height, :width] = _depth_table(frame.depth_scale).take(frame.depth, axis=0)
                draw_people(picture, chunk.people_at(row))
                draw_label(picture, f"{time:.2f} s", (0, height))
                image = av.VideoFrame.from_ndarray(picture, "rgb24")
                tick = max(tick + 1, round((time - first.time[0]) * TICKS))
                image.pts, image.time_base = tick, Fraction(1, TICKS)
                video.mux(stream.encode(image))
                count += 1
        video.mux(stream.encode(None))
    return f"Wrote {counted(count, 'frame')} to {path}."


def _open_recording(name: str, log: Log) -> Recording:
    """Open it as it was opened for the log, and check that it is the same."""
    from clavicle.devices import open_source

    source = open_source(name, color=False, **source_options(log.header))
    if not isinstance(source, Recording) or not made_from(log.header, source):
        source.close()
        raise ClavicleError(
            f"{name} is not the recording that this log was made from. Give that one, or log this one first."
        )
    return source
