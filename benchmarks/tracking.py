"""Ids, sides, smoothing and the floor, through the whole pipeline, on generated films with exact truth."""

import argparse
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from clavicle.app.labelled.scores import table
from clavicle.core.floor import FloorFinder
from clavicle.core.limits import LEVEL_CAMERA
from clavicle.core.observations import Observations
from clavicle.core.skeleton import LEFT_SHOULDER, RIGHT_SHOULDER
from clavicle.core.tracking import Tracker, View
from clavicle.models import load_pipeline
from clavicle.models.evaluation.clavicle import HEAD_AND_ARMS, Tally, id_switches
from clavicle.models.evaluation.detections import Detections
from clavicle.models.store import ModelFolder
from clavicle.models.synthesis import Recipe, generate
from clavicle.models.synthesis.bodies import HELD_OUT
from clavicle.models.synthesis.mocap import load_clip
from clavicle.models.synthesis.motion_films import FILMS, crowd, film, replay
from clavicle.models.synthesis.scene import XTION

FPS = 30
CONFIDENCE = ModelFolder().manifest.confidence["default"]
SMOOTHINGS = (0, 0.25, 0.5, 0.75, 1)


def estimate(pipeline, examples):
    """A film as (observations, labels)."""
    return [(pipeline.estimate(each.frame).observations, each.labels) for each in examples]


def follow(clip, tally, smoothing=0.5, sequence=True):
    """Track and count a film. Gives each sighting of someone, with their true joints."""
    tracker, pairs = Tracker(CONFIDENCE, smoothing), []
    for seen, labels in clip:
        view = View(replace(seen, frame=replace(seen.frame, sequence=sequence)), LEVEL_CAMERA)
        pairs.append((labels, Detections.of(tracker([view]))))
    truth = {
        (n, id): xyz for n, (each, _) in enumerate(pairs) for id, xyz in zip(each.ids, each.xyz, strict=True)
    }
    return [(seen, truth[seen.frame, seen.track]) for seen in tally.add(pairs, list(range(len(pairs))))]


def flips(sightings):
    """Count the times that someone's shoulders turn from the right way round to the wrong way, or back."""
    reversed_ = defaultdict(list)
    for seen, truth in sightings:
        found, real = (xyz[LEFT_SHOULDER] - xyz[RIGHT_SHOULDER] for xyz in (seen.xyz, truth))
        reversed_[seen.track].append(found @ real < 0)
    return sum(int(np.diff(each).sum()) for each in reversed_.values())


def id_errors(name, sightings):
    seen = [each for each, _ in sightings]
    if name == "returning":  # one change of id is right
        return abs(id_switches(seen, 10**6) - 1)
    return id_switches(seen, 10**6)


def identity(name, clips):
    fast, slow = ([follow(clip[::step], Tally()) for clip in clips] for step in (1, FPS // 5))
    return {
        "frames": sum(map(len, clips)),
        "id errors": sum(id_errors(name, each) for each in fast),
        "at 5 fps": sum(id_errors(name, each) for each in slow),
        "flips": sum(map(flips, fast)),
        "untracked": sum(flips(follow(clip, Tally(), sequence=False)) for clip in clips),
    }


def falls(clips):
    """Of the frames in which the one person is not difficult, those with their most usual id."""
    tally, with_one_id = Tally(), 0
    for clip in clips:
        with_one_id += max(Counter(seen.id for seen, _ in follow(clip, tally)).values(), default=0)
    figures = tally.figures()
    return {"films": len(clips), "with one id": 100 * with_one_id / figures["people"]} | {
        name: figures[name] for name in ("people", "recall", "precision", "pck")
    }


def smoothness(clips, smoothing):
    """Lag is the delay that best explains the error along each joint's true velocity."""
    tally, along, speeds = Tally(), 0.0, 0.0
    for clip in clips:
        sightings = {
            (seen.track, seen.frame): (seen.xyz, xyz) for seen, xyz in follow(clip, tally, smoothing)
        }
        for (track, frame), (found, truth) in sightings.items():
            if (track, frame - 1) in sightings and (track, frame + 1) in sightings:
                velocity = (sightings[track, frame + 1][1] - sightings[track, frame - 1][1]) * FPS / 2
                along += np.nansum(((truth - found) * velocity)[HEAD_AND_ARMS])
                speeds += np.sum(velocity[HEAD_AND_ARMS] ** 2)
    figures = tally.figures()
    return {name: figures[name] for name in ("jitter_cm", "within_10cm", "pck")} | {
        "lag_ms": 1e3 * along / speeds
    }


def floor(pipeline, recipe, seeds):
    rows = []
    for seed in tqdm(seeds, disable=None):
        example = generate(seed, recipe)
        seen, camera, truth = pipeline.estimate(example.frame).observations, recipe.camera, example.room[2]
        began = time.thread_time()
        room = FloorFinder()(example.frame, seen.xyz)
        seconds = time.thread_time() - began
        pixels = np.dstack(np.mgrid[: camera.height : 4, : camera.width : 4][::-1])
        heights = camera.back_project(pixels, example.frame.metres()[::4, ::4]) @ truth[:3] + truth[3]
        found = np.full(4, np.nan) if room is None else room[2]
        tilt = np.degrees(np.arccos(np.minimum(found[:3] @ truth[:3], 1)))
        rows.append((np.mean(np.abs(heights) < 0.03), tilt, 100 * abs(found[3] - truth[3]), 1e3 * seconds))
    share, tilt, height, ms = np.transpose(rows)
    for low, high in ((0.1, 1), (0.03, 0.1), (0, 0.03)):
        found = np.isfinite(tilt[(low <= share) & (share < high)])
        print(f"floor in {low:.0%} to {high:.0%} of the picture: found in {found.sum()} of {len(found)}")
    print(f"wrong by over 3 degrees or 10 cm: {np.sum((tilt > 3) | (height > 10))}")
    for name, values in (("error in degrees", tilt), ("error in cm", height), ("ms a still", ms)):
        print("{}: median {:.2f}, 95th percentile {:.2f}".format(name, *np.nanpercentile(values, [50, 95])))


def speed():
    for people in (0, 1, 6, 20):
        examples = crowd(np.random.default_rng(0), people or 1, 3).shoot(Recipe(XTION.resized(80, 60)))
        tracker, seconds = Tracker(CONFIDENCE), []
        for example in examples:
            labels = example.labels[:people]
            seen = Observations.with_error(
                example.frame,
                np.ones(len(labels)),
                labels.xyz,
                np.full(labels.visible.shape, 0.04),
                labels.visible,
            )
            began = time.thread_time()
            tracker([View(seen, LEVEL_CAMERA)])
            seconds.append(time.thread_time() - began)
        print(f"tracker, {people} people: median {1e3 * np.median(seconds):.3f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--films", type=int, default=3, help="of each kind")
    parser.add_argument("--falls", type=int, default=40, help="scripted, in any direction")
    parser.add_argument(
        "--clips", type=Path, nargs="*", default=[], help="BVH files that no model learned from"
    )
    parser.add_argument("--stills", type=int, default=300, help="for the floor")
    parser.add_argument("--seed", type=int, default=2_000_000)
    parser.add_argument("--width", type=int, default=320, help="of the frames, in pixels")
    arguments = parser.parse_args()
    recipe = Recipe(XTION.resized(arguments.width, arguments.width * 3 // 4), bodies=HELD_OUT)
    pipeline = load_pipeline()
    pipeline.warm_up()
    speed()
    if arguments.stills:
        floor(pipeline, recipe, range(arguments.seed, arguments.seed + arguments.stills))
    films = {
        "falls": [film("falling", arguments.seed + 10_000 + n) for n in range(arguments.falls)],
        "clips": [
            replay(np.random.default_rng(arguments.seed + n), load_clip(path))
            for n, path in enumerate(arguments.clips)
        ],
    }
    for name, each in films.items():
        if each:
            print(table({name: falls([estimate(pipeline, one.shoot(recipe, FPS)) for one in each])}))
    if arguments.films:
        clips = {
            name: [
                estimate(pipeline, film(name, arguments.seed + 100 * kind + n).shoot(recipe, FPS))
                for n in range(arguments.films)
            ]
            for kind, name in enumerate(tqdm(FILMS, disable=None))
        }
        print(table({name: identity(name, each) for name, each in clips.items()}))
        for name in ("exercising", "turning"):
            print(table({f"{name}, {each}": smoothness(clips[name], each) for each in SMOOTHINGS}))


if __name__ == "__main__":
    main()
