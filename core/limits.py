"""Where people are in the room, and which of them to report."""

from dataclasses import dataclass

import numpy as np

from clavicle.core.frame import Frame
from clavicle.core.people import People
from clavicle.core.skeleton import LEFT_HIP, NECK, RIGHT_HIP

CLEARLY_NEARER = 0.75  # metres
PLACE_KEPT = 1.5  # seconds
# Stands in for the room frame while the floor is unknown: x right, y forward and z up, from the camera.
LEVEL_CAMERA = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def to_room(xyz: np.ndarray, room: np.ndarray | None) -> np.ndarray:
    """Points (..., 3) from the camera's frame to the room's, given that (4, 4) transform if it is known."""
    transform = LEVEL_CAMERA if room is None else room
    return xyz @ transform[:3, :3].T + transform[:3, 3]


def to_y_up(xyz: np.ndarray) -> np.ndarray:
    """Points (..., 3) from the room's axes to right-handed ones with the same x, and y up."""
    return xyz[..., [0, 2, 1]] * (1, 1, -1)


def torso_centres(xyz: np.ndarray) -> np.ndarray:
    """The mean (N, 3) of the neck and hips among joints (N, 14, 3), or the neck where a hip is missing."""
    neck = xyz[:, NECK]
    centre = (neck + xyz[:, LEFT_HIP] + xyz[:, RIGHT_HIP]) / 3
    return np.where(np.isnan(centre), neck, centre)


def plan_positions(xyz: np.ndarray, room: np.ndarray | None) -> np.ndarray:
    """Where people with joints (N, 14, 3) stand on the room's x-y plan, (N, 2)."""
    return to_room(torso_centres(xyz), room)[:, :2]


def inside_polygon(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Which points (N, 2) lie inside the polygon with these corners (K, 2), by the even-odd rule."""
    x, y = points[:, :1], points[:, 1:]
    (x0, y0), (x1, y1) = corners.T, np.roll(corners, -1, axis=0).T
    spans = (y0 > y) != (y1 > y)
    left_of_edge = ((x - x0) * (y1 - y0) < (x1 - x0) * (y - y0)) == (y1 > y0)
    return (spans & left_of_edge).sum(axis=1) % 2 == 1


@dataclass(frozen=True)
class Limits:
    """Which people to report. Everyone is still tracked, so one who steps out and back in keeps their id.

    Attributes
    ----------
    max_distance : float or None
        Metres from the camera to the neck.
    max_people : int or None
        Of those who pass the other limits; see `Selection`.
    zone : tuple of (x, y), or None
        The corners of a polygon on the room's plan, in metres.
    """

    max_distance: float | None = None
    max_people: int | None = None
    zone: tuple[tuple[float, float], ...] | None = None


class Selection:
    """Applies limits to one source's frames.

    Under `max_people`, a free place goes to the nearest person. They keep it through a short absence, and
    until someone else has been clearly nearer for a while.
    """

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._holders: dict[int, float] = {}  # each id, with when it last had a right to its place

    def __call__(self, people: People, room: np.ndarray | None, frame: Frame) -> tuple[People, int]:
        """Those to report, and how many more are within the limits of distance and zone."""
        limits = self.limits
        if limits == Limits():
            return people, 0
        distance = np.linalg.norm(people.xyz[:, NECK], axis=1)
        rows = np.argsort(distance, kind="stable")
        if limits.max_distance is not None:
            rows = rows[distance[rows] <= limits.max_distance]
        if limits.zone is not None:
            rows = rows[inside_polygon(plan_positions(people.xyz[rows], room), np.array(limits.zone))]
        kept = rows
        if limits.max_people is not None:
            nearest_first = dict(zip(people.ids[rows].tolist(), distance[rows].tolist(), strict=True))
            kept = rows[np.isin(people.ids[rows], self._hold(nearest_first, limits.max_people, frame))]
        return people[np.sort(kept)], len(rows) - len(kept)

    def _hold(self, distances: dict[int, float], places: int, frame: Frame) -> list[int]:
        """The ids that have a place."""
        holders, now = self._holders if frame.sequence else {}, frame.time
        waiting = [distance for person, distance in distances.items() if person not in holders]
        for person in sorted(distances.keys() & holders, key=distances.__getitem__, reverse=True):
            if waiting and waiting[0] < distances[person] - CLEARLY_NEARER:
                del waiting[0]  # one rival contests one place
            else:
                holders[person] = now
        holders = {person: then for person, then in holders.items() if 0 <= now - then <= PLACE_KEPT}
        newcomers = {person: now for person in distances if person not in holders}
        self._holders = dict([*holders.items(), *newcomers.items()][:places])
        return list(self._holders)
