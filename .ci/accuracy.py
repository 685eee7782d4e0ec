"""Logs every evaluation set with the default settings, and fails if a figure has fallen."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

DATA = Path(os.environ["CLAVICLE_DATA"])
SCORERS = {"sets": "score.py", "hard": "score_hard.py"}
LIMITS = json.loads(Path(__file__).with_name("accuracy.json").read_text())  # (least, most) of each figure


def score(kind):
    sets = DATA / "evaluation" / kind
    with TemporaryDirectory() as logs:
        for folder in sorted(camera.parent for camera in sets.glob("*/camera.json")):
            subprocess.run(
                ["clavicle", folder, "--no-gui", "--log", f"{logs}/{folder.name}.jsonl"], check=True
            )
        return json.loads(
            subprocess.check_output([sys.executable, DATA / "tools" / SCORERS[kind], sets, logs])
        )


with ThreadPoolExecutor() as pool:
    scores = {group: figures for each in pool.map(score, SCORERS) for group, figures in each.items()}

failed = False
for group, figures in LIMITS.items():
    for name, (least, most) in figures.items():
        held = least <= scores[group][name] <= most
        failed |= not held
        print(f"{'ok  ' if held else 'FELL'} {group} {name}: {scores[group][name]} (from {least} to {most})")
sys.exit(failed)
