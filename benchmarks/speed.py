"""Times `clavicle --threads 1` beside MoveNet 256, in one run, against the speed targets.

    CLAVICLE_DATA=... python benchmarks/speed.py

The two take turns on each set, so that a change in the machine's speed touches both. The exit status
is 1 if a target is missed.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

DATA = Path(os.environ["CLAVICLE_DATA"])
SETS = DATA / "evaluation/sets"
COPIES = 8  # of the rooms' frames, for a file long enough to hide the time to start


def clavicle(folder, log, *options):
    command = [sys.executable, "-m", "clavicle.app", folder, "--no-gui", "--log", log, "--overwrite"]
    return timed([*command, *(options or ["--threads", "1"])], log)


def movenet(folder, log):
    return timed([sys.executable, DATA / "peers/run_peer.py", "movenet", folder, log], log)


def timed(command, log):
    """Each frame's `ms`, and the command's wall time in ms."""
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    wall = 1e3 * (time.perf_counter() - began)
    return [row["ms"] for row in map(json.loads, log.read_text().splitlines()) if "people" in row], wall


def side_by_side(pattern, log, *options):
    ours, theirs = [], []
    for folder in sorted(SETS.glob(pattern)):
        ours += clavicle(folder, log, *options)[0]
        theirs += movenet(folder, log)[0]
    return ours, theirs


def long_folder(folder):
    pictures = sorted(SETS.glob("rooms-*/depth/*.png"))
    for kind in "depth", "color":
        (folder / kind).mkdir(parents=True)
    for index, depth in enumerate(pictures * COPIES):
        shutil.copyfile(depth, folder / f"depth/{index:06d}.png")
        shutil.copyfile(depth.parents[1] / f"color/{depth.stem}.jpg", folder / f"color/{index:06d}.jpg")
    shutil.copyfile(SETS / "rooms-crowd/camera.json", folder / "camera.json")
    return folder


def main(scratch):
    log, rows = scratch / "log.jsonl", []
    clavicle(SETS / "rooms-lab", log)  # fills the kernels' cache
    for name, target in ("rooms", 0.5), ("theatre", 0.8), ("empty", 0.25):
        rows.append((f"{name}, median", *map(np.median, side_by_side(f"{name}-*", log)), target))
    ours, theirs = side_by_side("tracks-crowd", log)
    rows.append(("tracks-crowd, 99th percentile", np.percentile(ours[1:], 99), np.median(theirs), 1))
    paper = side_by_side("rooms-*", log, "--threads", "1", "--method", "paper")
    rows.append(("rooms, --method paper, median", *map(np.median, paper), 5))
    folder = long_folder(scratch / "long")
    (frames, one_thread), (_, peer) = clavicle(folder, log), movenet(folder, log)
    rows.append((f"file to log, {len(frames)} frames", one_thread / len(frames), peer / len(frames), 0.6))

    print("| Work | Clavicle, ms | MoveNet 256, ms | Ratio | Target |\n|---|---|---|---|---|")
    for name, ours, theirs, target in rows:
        print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} | ≤ {target} |")
    return int(any(ours > target * theirs for _, ours, theirs, target in rows))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
