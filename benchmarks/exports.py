"""Times export and report on a log of the usual size and on one ten times as long.

    python benchmarks/exports.py [--frames 1800]

The logs repeat the demo's people under new ids. The figures include the command's start-up.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

CLAVICLE = [sys.executable, "-m", "clavicle.app"]
JOBS = {
    "CSV": ["export", "out.csv"],
    "COCO": ["export", "out.json"],
    "TRC": ["export", "out.trc"],
    "report": ["report", "out.html"],
    "MP4 over depth": ["export", "out.mp4", "--recording=demo"],
}


def write_log(demo: list[dict], frames: int, path: Path) -> None:
    lap = [line for line in demo if "people" in line]
    room = [line for line in demo if line.get("event") == "room"][:1]
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(line) + "\n" for line in [demo[0], *room])
        for index in range(frames):
            laps, place = divmod(index, len(lap))
            people = [person | {"id": person["id"] + 10 * laps} for person in lap[place]["people"]]
            line = lap[place] | {"frame": index, "time": index / demo[0]["fps"], "people": people}
            file.write(json.dumps(line, separators=(",", ":")) + "\n")


def measure(command: list[str], folder: str) -> str:
    start, cpu, megabytes = time.perf_counter(), 0.0, 0.0
    with psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                cpu, megabytes = sum(process.cpu_times()[:2]), max(megabytes, process.memory_info().rss / 1e6)
            time.sleep(0.02)
        if process.returncode:
            sys.exit(process.stderr.read().decode())
    return f"{time.perf_counter() - start:6.1f} s ({cpu:5.1f} s of CPU), {megabytes:4.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=1800, help="of the shorter log")
    frames = parser.parse_args().frames
    lines = subprocess.check_output([*CLAVICLE, "demo", "--no-gui", "--log=-"]).splitlines()
    demo = [json.loads(line) for line in lines]
    for length in (frames, 10 * frames):
        with tempfile.TemporaryDirectory() as folder:
            write_log(demo, length, Path(folder) / "log.jsonl")
            for name, (command, *words) in JOBS.items():
                figures = measure([*CLAVICLE, command, "log.jsonl", *words], folder)
                print(f"{name:<15}{length:7} frames {figures}", flush=True)


if __name__ == "__main__":
    main()
