"""Clavicle's own protocol: people found, joints in 2D and 3D, identity and jitter."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clavicle.core.skeleton import (
    HEAD,
    LEFT_SHOULDER,
    NECK,
    RIGHT_SHOULDER,
    UPPER_JOINTS,
    WRISTS,
    joints_of,
)
from clavicle.models.data.coco import NO_ID
from clavicle.models.data.example import Labels
from clavicle.models.evaluation.detections import Detections, Figures, Pair

SCORED = joints_of("head", "shoulder", "hip", "elbow", "wrist")  # the neck only repeats the shoulders
HEAD_AND_ARMS = joints_of("head", "shoulder", "elbow", "wrist")
PCK_TOLERANCE, MATCH_RADIUS = 0.2, 0.3  # of the longer side of a person's box
LONGEST_ABSENCE = 8  # frames, after which someone may come back under a new id
MISSING_JITTER = 0.1  # metres, charged for a joint with no estimate


class Sighting(NamedTuple):
    frame: int
    track: int  # who it really is
    id: int  # who was reported
    xyz: np.ndarray


def match(labels: Labels, found: Detections) -> tuple[np.ndarray, int]:
    """Each label's row of `found`, or -1, and the number of phantoms.

    From the best score down, a pose takes the nearest free label, by head and neck. Failing that, a
    difficult person whom it touches excuses it, once.
    """
    anchors = np.zeros(labels.visible.shape, bool)
    anchors[:, [HEAD, NECK]] = True
    headless = np.isnan(labels.xy[:, [HEAD, NECK], 0]).all(axis=1)
    anchors[:, [LEFT_SHOULDER, RIGHT_SHOULDER]] = headless[:, None]
    gaps = np.linalg.norm(found.xy[:, None] - labels.xy, axis=3)
    known = anchors & np.isfinite(gaps)
    with np.errstate(invalid="ignore", divide="ignore"):
        distances = gaps.sum(axis=2, where=known) / known.sum(axis=2) / labels.box[:, 2:].max(axis=1)
    distances[np.isnan(distances) | labels.difficult] = np.inf
    offsets = found.xy[:, None, UPPER_JOINTS] - (labels.box[:, :2] + labels.box[:, 2:] / 2)[:, None]
    inside = (np.abs(offsets) <= 0.6 * labels.box[:, None, 2:]).all(axis=3)
    excuses = (inside.sum(axis=2) >= 3) & labels.difficult

    rows, phantoms = np.full(len(labels), -1), 0
    for row in np.argsort(-found.score, kind="stable"):
        if distances[row].min(initial=np.inf) <= MATCH_RADIUS:
            label = distances[row].argmin()
            rows[label], distances[:, label] = row, np.inf
        elif excuses[row].any():
            excuses[:, excuses[row].argmax()] = False
        else:
            phantoms += 1
    return rows, phantoms


def relative_errors(labels: Labels, xy: np.ndarray) -> np.ndarray:
    """Distances (N, J) in the image from the labels to joints (N, J, 2), over the longer side of each box."""
    return np.linalg.norm(xy - labels.xy, axis=2) / labels.box[:, 2:].max(axis=1, keepdims=True)


def id_switches(sightings: Iterable[Sighting], longest_absence: int = LONGEST_ABSENCE) -> int:
    """Count the sightings with no id, with someone else's, or with a new one after a short absence."""
    latest: dict[int, Sighting] = {}
    owners: dict[int, int] = {}
    count = 0
    for now in sightings:
        before = latest.get(now.track, now)
        renamed = before.id != now.id and now.frame - before.frame <= longest_absence
        count += renamed or now.id == NO_ID or owners.get(now.id, now.track) != now.track
        latest[now.track], owners[now.id] = now, now.track
    return count


def jitters(sightings: Iterable[Sighting]) -> list[float]:
    """The lengths, in metres, of the second differences in time of each person's head and arm joints."""
    paths = defaultdict(list)
    for sighting in sightings:
        paths[sighting.track].append(sighting.xyz[HEAD_AND_ARMS])
    lengths = (np.linalg.norm(np.diff(path, 2, axis=0), axis=2) for path in paths.values())
    return [value for table in lengths for value in np.nan_to_num(table, nan=MISSING_JITTER).ravel().tolist()]


class Tally:
    """Pools the figures of any number of recordings."""

    def __init__(self) -> None:
        self._shares: dict[str, list[float]] = defaultdict(list)
        self._switches: list[int] = []

    def add(self, pairs: list[Pair], frames: list[int] | None = None) -> list[Sighting]:
        """Count one recording. With its frames' numbers, in rising order, it counts as a sequence."""
        sightings = []
        flat = any(len(found) for _, found in pairs) and all(np.isnan(found.xyz).all() for _, found in pairs)
        for frame, (labels, found) in zip(frames or range(len(pairs)), pairs, strict=True):
            boxed = np.isnan(labels.xy).all(axis=(1, 2))  # with no joints, they cannot be matched
            labels = replace(labels, difficult=labels.difficult | boxed)
            if flat:  # a detector with no depth gets no 3D figures
                labels = replace(labels, xyz=labels.xyz * np.nan)
            rows, phantoms = match(labels, found)
            self._shares["phantoms_per_100_frames"].append(phantoms)
            self._shares["precision"] += [0] * phantoms + [1] * int((rows >= 0).sum())
            self._add_joints(labels[~labels.difficult], found, rows[~labels.difficult])
            matched = zip(labels.ids[rows >= 0].tolist(), rows[rows >= 0], strict=True)
            sightings += [
                Sighting(frame, track, int(found.ids[row]), found.xyz[row]) for track, row in matched
            ]
        if frames:
            if tracked := [sighting for sighting in sightings if sighting.track != NO_ID]:
                self._switches.append(id_switches(tracked))
            unbroken = len(frames) == frames[-1] - frames[0] + 1
            if unbroken and any(np.isfinite(sighting.xyz).any() for sighting in sightings):
                alone = all(len(labels) <= 1 for labels, _ in pairs)
                self._shares["jitter_cm"] += jitters(sightings if alone else tracked)
        return sightings

    def _add_joints(self, labels: Labels, found: Detections, rows: np.ndarray) -> None:
        xy, xyz = np.full(labels.xy.shape, np.nan), np.full(labels.xyz.shape, np.nan)
        xy[rows >= 0], xyz[rows >= 0] = found.xy[rows[rows >= 0]], found.xyz[rows[rows >= 0]]
        error = relative_errors(labels, xy)
        metres = np.linalg.norm(xyz - labels.xyz, axis=2)
        labelled = np.isfinite(labels.xy[..., 0])
        placed = labelled & np.isfinite(labels.xyz[..., 0])
        self._shares["recall"] += (rows >= 0).tolist()
        for name, right, counted, joints in (
            ("pck", error <= PCK_TOLERANCE, labelled, SCORED),
            ("pck_strict", error <= PCK_TOLERANCE / 2, labelled, SCORED),
            ("pck_wrist", error <= PCK_TOLERANCE, labelled, WRISTS),
            ("within_10cm", metres <= 0.1, placed, SCORED),
            ("within_15cm", metres <= 0.15, placed, SCORED),
        ):
            self._shares[name] += right[:, joints][counted[:, joints]].tolist()

    def figures(self) -> Figures:
        """The figures that the labels allow."""
        shares = self._shares
        counts: Figures = {"frames": len(shares["phantoms_per_100_frames"]), "people": len(shares["recall"])}
        means = {name: 100 * sum(values) / len(values) for name, values in shares.items() if values}
        return counts | means | ({"id_switches": sum(self._switches)} if self._switches else {})


def score_clavicle(pairs: list[Pair], frames: list[int] | None = None) -> Figures:
    """The figures of stills or, given the frames' numbers, of one sequence."""
    tally = Tally()
    tally.add(pairs, frames)
    return tally.figures()
