"""Logs every evaluation set with the default settings, and fails if a figure has fallen."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

DATA = Path(os.environ["CLAVICLE_DATA"])
LIMITS = json.loads(Path(__file__).with_name("accuracy.json").read_text())  # (least, most) of each figure

with TemporaryDirectory() as logs:
    sets = DATA / "evaluation/sets"
    for folder in sorted(sets.iterdir()):
        subprocess.run(["clavicle", folder, "--no-gui", "--log", f"{logs}/{folder.name}.jsonl"], check=True)
    scores = json.loads(subprocess.check_output([sys.executable, DATA / "tools/score.py", sets, logs]))

failed = False
for group, figures in LIMITS.items():
    for name, (least, most) in figures.items():
        held = least <= scores[group][name] <= most
        failed |= not held
        print(f"{'ok  ' if held else 'FELL'} {group} {name}: {scores[group][name]} (from {least} to {most})")
sys.exit(failed)
