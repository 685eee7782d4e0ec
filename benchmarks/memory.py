"""Checks that a headless `--loop` stays under 500 MB, and within 5% from frame 2,000 to the last.

    python benchmarks/memory.py [SOURCE] [--frames 50000] [more options for clavicle]

Every lap ends all tracks and starts new ones, so people come and go whatever the source.
"""

import argparse
import json
import subprocess
import sys

import psutil

SETTLED = 2000  # frames
MAX_MEGABYTES, MAX_CHANGE = 500, 0.05


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", nargs="?", default="demo")
    parser.add_argument("--frames", type=int, default=50_000)
    arguments, options = parser.parse_known_args()
    command = [
        sys.executable,
        "-m",
        "clavicle.app",
        arguments.source,
        "--no-gui",
        "--loop",
        "--log=-",
        *options,
    ]
    megabytes: dict[int, float] = {}
    last_id = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        watched = psutil.Process(process.pid)
        for count, line in enumerate((line for line in process.stdout if b'"people":' in line), 1):
            if count % 100 == 0 or count == arguments.frames:
                megabytes[count] = watched.memory_info().rss / 1e6
                last_id = max([last_id, *(person["id"] for person in json.loads(line)["people"])])
            if count % SETTLED == 0:
                print(f"frame {count:6}: {megabytes[count]:.1f} MB, {last_id} ids so far", flush=True)
            if count == arguments.frames:
                process.terminate()
                process.communicate()
                break
    if SETTLED not in megabytes or arguments.frames not in megabytes:
        sys.exit("The run was too short to judge.")
    most, change = max(megabytes.values()), megabytes[arguments.frames] / megabytes[SETTLED] - 1
    print(f"At most {most:.0f} MB; {change:+.1%} from frame {SETTLED} to frame {arguments.frames}.")
    return 0 if most < MAX_MEGABYTES and abs(change) <= MAX_CHANGE else 1


if __name__ == "__main__":
    sys.exit(main())
