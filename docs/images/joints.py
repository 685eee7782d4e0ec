"""Draws joints.png, beside this file."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from clavicle.core.skeleton import BONES, JOINTS, per_joint

side = np.array([("left" in name) - ("right" in name) for name in JOINTS])
x = side * per_joint(head=0, neck=0, shoulder=0.19, hip=0.1, elbow=0.38, wrist=0.55, knee=0.12, ankle=0.13)
y = per_joint(head=1.66, neck=1.42, shoulder=1.42, hip=0.94, elbow=1.24, wrist=1.07, knee=0.5, ankle=0.08)

figure = Figure(figsize=(4.6, 4.2), layout="constrained")
axes = figure.subplots(subplot_kw={"aspect": 1, "xlim": (-1, 1), "ylim": (-0.15, 1.78)})
axes.plot(x[BONES].T, y[BONES].T, color="0.6", linewidth=3, zorder=1)
axes.scatter(x, y, 70, np.array(["black", "#0072b2", "#d55e00"])[side])
for joint, name in enumerate(JOINTS):
    offset = (8 * side[joint], 0) if side[joint] else (24, 11)
    align = {"ha": ["center", "left", "right"][side[joint]], "va": "center"}
    axes.annotate(
        f"{joint} {name}", (x[joint], y[joint]), offset, textcoords="offset points", size=9, **align
    )
axes.text(0, -0.12, "Seen from the front: left is the person's own.", ha="center", size=9, color="0.35")
axes.set_axis_off()
figure.savefig(Path(__file__).with_suffix(".png"))
