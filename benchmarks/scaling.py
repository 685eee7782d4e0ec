"""Times the pipeline against the head count and the camera, and the generator."""

import time

import numpy as np

from clavicle.core.camera import Camera
from clavicle.models import load_pipeline
from clavicle.models.synthesis import Recipe, generate

SEED = 2_000_000
CAMERAS = {
    "320×240, 61°": Camera(320, 240, 269, 269, 159.5, 119.5),
    "640×480, 61°": Recipe().camera,
    "1280×720, 90°": Camera(1280, 720, 640, 640, 639.5, 359.5),
}

pipeline = load_pipeline()
pipeline.warm_up()


def measure(recipe, scenes):
    """For each scene: the people found, the pipeline's ms and the generator's."""
    rows = []
    for seed in range(SEED, SEED + scenes):
        began = time.perf_counter()
        frame = generate(seed, recipe).frame
        made = time.perf_counter()
        rows.append((len(pipeline(frame)), 1e3 * (time.perf_counter() - made), 1e3 * (made - began)))
    return np.array(rows)


rooms = (Recipe(people=count, theatre=0, overhead=0, still_life=0, clutter=4) for count in (1, 3, 7, 14, 20))
rows = np.concatenate([measure(recipe, 50) for recipe in rooms])
for count in range(11):
    if len(times := rows[rows[:, 0] == count, 1]):
        print(f"{count} people: {np.median(times):.1f} ms, over {len(times)} scenes")
for name, camera in CAMERAS.items():
    _, ms, making = np.median(measure(Recipe(camera, people=2, theatre=0, still_life=0), 40), axis=0)
    print(f"{name}: {ms:.1f} ms, and {making:.0f} ms to generate a scene")
