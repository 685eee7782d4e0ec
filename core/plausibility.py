"""Whether a source's first frames agree with its stated depth unit, lens and orientation.

Each test needs positive evidence for a particular mistake. An empty room, a child, a view from the ceiling
and a removed background give none.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clavicle.core.floor import FloorFinder
from clavicle.core.floor.planes import find_planes, sample
from clavicle.core.frame import Frame
from clavicle.core.observations import Observations
from clavicle.core.skeleton import ANKLES, HEAD, HIPS, KNEES, NECK, PARENTS, UPPER_JOINTS, per_joint

Detect = Callable[[Frame], Observations]

UNITS = (0.001, 0.00025, 0.0002, 0.0001, 0.01)  # metres; those that cameras and data sets use
USUAL_MEDIAN, SURELY_USUAL = (0.6, 8.5), 6.0  # metres, of a picture's depths
# Metres. Depths that all lie beyond the first, or that start and end within the other two, are no room's.
TOO_FAR, TOO_NEAR = 4.0, (0.28, 0.85)
LONGER_LENSES = (1.5, 2.0, 3.0)  # times the stated focal length
# The least score of someone who counts as evidence, and the most that their joints' error may be, in metres.
SURE, CLEAR = 0.9, 0.05
# An average adult's bone to each joint from its parent, in metres. A size is a multiple of these.
BONES = per_joint(head=0.25, neck=0, shoulder=0.18, hip=0.47, elbow=0.27, wrist=0.25, knee=0.42, ankle=0.42)
# Sizes: under a toddler's, under an adult's, a tall adult's, over anyone's, and beyond any error of ours.
SMALLEST, SMALL, LARGE, LARGEST, GIANT = 0.42, 0.8, 1.15, 1.3, 1.38
NARROWEST_VIEW, USUAL_VIEW = math.radians(44), math.radians(62)  # of depth cameras, along the longer side
UPRIGHT = math.cos(math.radians(50))
BESIDE_HEAD, CLEARANCE = 0.21, 0.45  # metres to each side of a head, and of free space behind it there
BACKGROUND_SHARE = 0.25  # of pixels with a reading, under which the background may have been removed
LEANING, STRAIGHT = math.radians(14), math.radians(7)  # between someone who stands and the floor's normal
FLOOR_SAMPLES = 5000


@dataclass(frozen=True)
class Contradiction:
    """What was seen, and the change to the frames that would explain it."""

    evidence: str
    depth_scale: float | None = None  # metres
    focal_factor: float | None = None
    rotation: int | None = None  # degrees clockwise


class _Person(NamedTuple):
    frame: Frame
    xyz: np.ndarray  # (J, 3)
    size: float


def find_contradiction(frames: Sequence[Frame], detect: Detect, trust_scale: bool) -> Contradiction | None:
    """With `trust_scale`, as for a device's own depth unit and lens, only the orientation is tested."""
    if not frames:
        return None
    people, enough = _people(frames, detect), math.ceil(len(frames) / 2)
    depths = np.concatenate([frame.depth[::4, ::4].ravel() for frame in frames]) * frames[0].depth_scale
    usual_range = USUAL_MEDIAN[0] < np.median(depths[depths > 0]) < SURELY_USUAL
    tests = [] if trust_scale else [_wrong_lens, _wrong_unit] if usual_range else [_wrong_unit, _wrong_lens]
    return next(
        filter(None, (test(frames, people, detect, enough) for test in [*tests, _wrong_way_up])), None
    )


def _people(frames: Sequence[Frame], detect: Detect) -> list[_Person]:
    people = []
    for frame in frames:
        found = detect(frame)
        clear = (found.score > SURE) & (np.median(found.error[:, UPPER_JOINTS], axis=1) < CLEAR)
        for xyz, visible in zip(found.xyz[clear], found.visible[clear], strict=True):
            lengths = np.linalg.norm(xyz - xyz[PARENTS], axis=1)
            seen = visible & visible[PARENTS] & (BONES > 0) & np.isfinite(lengths)
            if BONES[seen].sum() > 1:
                people.append(_Person(frame, xyz, lengths[seen].sum() / BONES[seen].sum()))
    return people


def _human(people: list[_Person]) -> list[_Person]:
    return [person for person in people if SMALLEST < person.size < LARGEST]


def _median_size(people: list[_Person]) -> float:
    return float(np.median([person.size for person in people]))


def _wrong_unit(
    frames: Sequence[Frame], people: list[_Person], detect: Detect, enough: int
) -> Contradiction | None:
    stated = frames[0].depth_scale
    depths = np.concatenate([frame.depth[::4, ::4].ravel() for frame in frames]) * stated
    nearest, median, farthest = np.percentile(depths[depths > 0], [5, 50, 98])
    too_far = median > USUAL_MEDIAN[1] and nearest > TOO_FAR
    out_of_range = too_far or (nearest < TOO_NEAR[0] and farthest < TOO_NEAR[1])
    if len(_human(people)) >= enough and not out_of_range:
        return None
    units = [
        unit
        for unit in UNITS
        if not 0.5 < unit / stated < 2 and USUAL_MEDIAN[0] < median * unit / stated < USUAL_MEDIAN[1]
    ]
    seen = f"its depths run from {nearest:.2g} to {farthest:.2g} m"
    trials = {unit: [replace(each, depth_scale=unit) for each in frames] for unit in units}
    if best := _better_trial(trials, people, detect, enough):
        return Contradiction(f"{seen}, and it shows people of a human size only in another unit", best[0])
    if out_of_range and units and len(_human(people)) < enough:
        return Contradiction(f"{seen}, unlike any room's", units[0])
    return None


def _better_trial(
    trials: dict[float, list[Frame]], people: list[_Person], detect: Detect, enough: int
) -> tuple[float, float] | None:
    """Of the trials that show many more people, the one whose are nearest an adult's size; and that size."""
    found = {key: _human(_people(frames, detect)) for key, frames in trials.items()}
    least = max(enough, 2 * len(_human(people)), 0.7 * max(map(len, found.values()), default=0))
    sizes = {key: _median_size(each) for key, each in found.items() if len(each) >= least}
    return min(sizes.items(), key=lambda trial: abs(math.log(trial[1])), default=None)


def _refocused(frames: Sequence[Frame], factor: float) -> list[Frame]:
    camera = frames[0].camera
    camera = replace(camera, fx=factor * camera.fx, fy=factor * camera.fy)
    return [replace(frame, camera=camera) for frame in frames]


def _wrong_lens(
    frames: Sequence[Frame], people: list[_Person], detect: Detect, enough: int
) -> Contradiction | None:
    camera = frames[0].camera
    view = 2 * math.atan(max(camera.width / camera.fx, camera.height / camera.fy) / 2)
    if view < NARROWEST_VIEW:
        factor = math.tan(view / 2) / math.tan(USUAL_VIEW / 2)
        wider = _people(_refocused(frames, factor), detect)
        if len(wider) >= max(enough, 0.7 * len(people)) and SMALL < (size := _median_size(wider)) < LARGEST:
            seen = f"its view is only {math.degrees(view):.0f} degrees wide, and its people are too small"
            return Contradiction(seen, focal_factor=factor * size)
    if len(people) < enough or _median_size(people) > LARGE:
        trials = {factor: _refocused(frames, factor) for factor in LONGER_LENSES}
        if (best := _better_trial(trials, people, detect, enough)) and math.prod(best) > GIANT:
            seen = f"its people are {math.prod(best):.1f} times an adult's size"
            return Contradiction(seen, focal_factor=math.prod(best))
    if len(people) < enough or max(person.size for person in people) > SMALL:
        return None
    # Under a lens that is too long, adults look like children who lean against the floor.
    size = _median_size(people)
    leans = np.array([(_lean(person, 1.0), _lean(person, 1 / size)) for person in people])
    leans = leans[np.isfinite(leans[:, 0])]
    if len(leans) >= enough and np.median(leans[:, 0]) > LEANING and np.median(leans[:, 1]) < STRAIGHT:
        seen = f"its people are {size:.1f} times an adult's size, and do not stand square to the floor"
        return Contradiction(seen, focal_factor=size)
    return None


def _lean(person: _Person, widening: float) -> float:
    """Radians between a body and the normal of the plane at its feet, once x and y are scaled; or NaN."""
    feet = person.xyz[ANKLES].mean(axis=0)
    planes = find_planes(sample(person.frame, FLOOR_SAMPLES)[1])
    normals = planes[np.abs(planes[:, :3] @ feet + planes[:, 3]) < 0.2, :3] / (widening, widening, 1)
    body = (person.xyz[NECK] - feet) * (widening, widening, 1)
    cosines = normals @ body / np.linalg.norm(normals, axis=1) / np.linalg.norm(body)
    return math.acos(min(cosines.max(), 1)) if len(cosines) else math.nan


def _wrong_way_up(
    frames: Sequence[Frame], people: list[_Person], detect: Detect, enough: int
) -> Contradiction | None:
    upright = sum(_is_upright(person.xyz[NECK] - person.xyz[HIPS].mean(axis=0)) for person in people)
    if upright >= 2 * enough:
        return None
    # With no background, someone who lies down looks just as they would standing to a camera on its side.
    has_background = (
        np.mean([np.count_nonzero(each.depth) / each.depth.size for each in frames]) > BACKGROUND_SHARE
    )
    standing = {
        degrees: sum(map(_stands_free, _human(_people([frame.rotated(degrees) for frame in frames], detect))))
        for degrees in ((90, 180, 270) if has_background else (180,))
    }
    best = max(standing, key=standing.__getitem__)
    if standing[best] >= max(enough, 3 * upright):
        return Contradiction(
            f"its people are {'upside down' if best == 180 else 'on their side'}", rotation=best
        )
    return None


def _is_upright(direction: np.ndarray) -> bool:
    return bool(-direction[1] > UPRIGHT * np.linalg.norm(direction))


def _stands_free(person: _Person) -> bool:
    """Upright in the picture, and neither lying on something nor bending over under a ceiling camera."""
    frame, xyz, _ = person
    camera, hips = frame.camera, xyz[HIPS].mean(axis=0)
    if not _is_upright(xyz[NECK] - hips):
        return False
    beside = camera.project(xyz[HEAD] + np.outer([-1, 1], [BESIDE_HEAD, 0, 0])).round().astype(int)
    u, v = beside.clip(0, (camera.width - 1, camera.height - 1)).T
    behind = frame.depth[v, u] * frame.depth_scale - xyz[HEAD, 2]
    if not ((behind > CLEARANCE) | (frame.depth[v, u] == 0)).all():
        return False
    knees_cut_off = camera.project(2 * hips - xyz[NECK])[1] > camera.height
    if knees_cut_off or _is_upright(hips - xyz[KNEES].mean(axis=0)):
        return True
    return FloorFinder()(replace(frame, sequence=False)) is not None
