"""Times reading and writing recordings: python benchmarks/recordings.py [SOURCE] [--minutes 30]

SOURCE is any recording with VGA depth; the default is the demo. The long file goes into --scratch, and
takes about 5 GB for 30 minutes. The exit status is 1 if a target is missed.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from clavicle.core.frame import Frame
from clavicle.devices import Recording, SourceInfo, open_source, open_writer

FRAMES = 300

# In its own process, since the library's player can hang. It decodes on a thread of its own.
OPENNI2 = """
import os, sys, time
from openni import openni2
from clavicle.devices.openni2.library import load
load()
device = openni2.Device(os.fsencode(sys.argv[1]))
device.playback.speed = -1.0
stream = device.create_depth_stream()
stream.start()
start = time.process_time()
for _ in range(count := stream.get_number_of_frames()):
    stream.read_frame().close()
print(1000 * (time.process_time() - start) / count, flush=True)
os._exit(0)
"""


def vga_frames(name: str) -> tuple[SourceInfo, list[Frame]]:
    """Up to 30 frames at 640x480, with noisy colour where the source has none."""
    with open_source(name) as source:
        frames = list(itertools.islice(source, 30))
    camera = source.info.camera.resized(640, 480)
    noise = cv2.blur(np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8), (3, 3))
    resized = [
        Frame(
            cv2.resize(frame.depth, (640, 480), interpolation=cv2.INTER_NEAREST),
            camera,
            color=noise if frame.color is None else cv2.resize(frame.color, (640, 480)),
        )
        for frame in frames
    ]
    return replace(source.info, camera=camera, fps=30, has_color=True, sequence=True), resized


def write(path: Path, info: SourceInfo, frames: list[Frame], count: int, color: bool = False) -> float:
    """Milliseconds of CPU for each frame."""
    start = time.process_time()
    with open_writer(path, info, color=color, overwrite=True) as writer:
        for index in range(count):
            writer.write(replace(frames[index % len(frames)], time=index / 30))
    return 1000 * (time.process_time() - start) / count


def read(path: Path, color: bool) -> float:
    """Milliseconds of CPU for each frame."""
    with open_source(path, color=color) as source:
        next(iter(source))
        start = time.process_time()
        count = sum(1 for _ in source)
    return 1000 * (time.process_time() - start) / count


def read_with_openni2(path: Path) -> float | None:
    try:
        played = subprocess.run([sys.executable, "-c", OPENNI2, path], capture_output=True, timeout=60)
        return float(played.stdout.split()[-1])
    except (subprocess.TimeoutExpired, IndexError, ValueError):
        return None


def open_and_seek(path: Path) -> str:
    start = time.perf_counter()
    with open_source(path) as source:
        assert isinstance(source, Recording)
        opened = time.perf_counter()
        for index in np.random.default_rng(0).integers(len(source.times), size=200):
            assert isinstance(source.read(int(index)), Frame)
        sought = time.perf_counter()
    tracemalloc.start()
    with open_source(path) as source:
        next(iter(source))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    opening, seeking = 1000 * (opened - start), 1000 * (sought - opened) / 200
    return f"opens in {opening:.0f} ms, {seeking:.1f} ms a seek, {peak / 1e6:.1f} MB at most"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="demo")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--scratch", type=Path)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    info, frames = vga_frames(arguments.source)
    met = True
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        for name, color in itertools.product(("short.oni", "folder"), (True, False)):
            path = Path(scratch, name)
            write(path, info, frames, 1)
            writing, reading = write(path, info, frames, FRAMES, color), read(path, color)
            met &= writing < 1000 / 30 / 2  # at 30 fps, in half of a core
            print(f"{name}{' with colour' * color}: writes in {writing:.2f} ms, reads in {reading:.2f} ms")

        path = Path(scratch, "short.oni")
        ours, theirs = read(path, False), read_with_openni2(path)
        met &= ours <= 2.5 or (theirs is not None and ours <= 2 * theirs)
        beside = f"takes {theirs:.2f} ms" if theirs else "is not installed, or hung"
        print(f".oni depth: {1000 / ours:.0f} frames a second ({ours:.2f} ms); OpenNI2 {beside}")

        for minutes in (arguments.minutes / 10, arguments.minutes):
            write(path, info, frames, round(minutes * 1800))
            size = path.stat().st_size
            print(f"{minutes:g} minutes, {size / 1e9:.1f} GB: {open_and_seek(path)}")
            os.truncate(path, size - round(minutes * 1800) * 20 - 1000)  # as if its recorder had been killed
            print(f"{minutes:g} minutes, unfinished: {open_and_seek(path)}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
