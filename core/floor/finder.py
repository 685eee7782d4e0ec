"""Choosing the floor among a frame's planes, and holding it until the camera moves."""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.floor.planes import LEAST_SUPPORT, beneath, find_planes, sample, support
from clavicle.core.frame import Frame
from clavicle.core.skeleton import LEFT_HIP, NECK, RIGHT_HIP, J

NOBODY = np.zeros((0, J, 3))
LOWEST_CAMERA, HIGHEST_CAMERA = 0.4, 7.0  # metres
MOST_ROLL = math.sin(math.radians(30))
MOST_LOOKING_UP = math.sin(math.radians(25))
STEEP = math.cos(math.radians(65))  # a camera pitched further down sees a floor as a level one sees a wall
PAST_STRAIGHT_DOWN = math.sin(math.radians(12))
UPRIGHT = math.cos(math.radians(40))  # the most that a torso leans and still shows which way is up
LOWEST_NECK, HIGHEST_NECK = 0.8, 1.95  # metres above the floor, of someone who sits or stands

REFLECTIONS = 0.04  # the share of a floor's samples that may seem to lie under it
TABLE_TOP_VIEW = 0.9  # metres; a camera this close above a plane may be looking at a table
BEYOND_A_TABLE = 1.8  # metres from the camera

STILL_SAMPLES, SEQUENCE_SAMPLES = 1200, 5000
REVIEW_FRAMES = 5  # how often a sequence is looked at
PATIENCE = 3  # frames in a row that must contradict it


class FloorFinder:
    """Finds the transform (4, 4) from the camera's frame to the room's. Call it with each frame in order.

    It gives None until it has seen the floor, and then the same array until the camera moves.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget the floor."""
        self._room: np.ndarray | None = None
        self._wait = self._doubts = 0

    def __call__(self, frame: Frame, people: np.ndarray = NOBODY) -> np.ndarray | None:
        """`people` (N, J, 3) are the joints of those in view, who show which way is up."""
        if not frame.sequence:
            self.reset()
        if self._wait:
            self._wait -= 1
            return self._room
        points, patches = sample(frame, SEQUENCE_SAMPLES if frame.sequence else STILL_SAMPLES)
        floor = _choose(points, patches, np.ascontiguousarray(people, float))
        if self._room is not None and not _contradicted(self._room[2], floor, points, patches):
            self._wait, self._doubts = REVIEW_FRAMES - 1, 0
        elif self._room is not None and self._doubts + 1 < PATIENCE:
            self._doubts += 1
        else:
            self._room, self._doubts = None if floor is None else room_from_floor(floor), 0
            self._wait = REVIEW_FRAMES - 1 if floor is None else 0  # a new floor is checked at once
        return self._room


def room_from_floor(floor: np.ndarray) -> np.ndarray:
    """The transform (4, 4) to a frame with z up, x to the camera's right and its origin under the camera.

    `floor` is (4,): the unit vector that points up, in the camera's frame, and the camera's height.
    """
    x, y, z, height = floor.tolist()
    level = math.sqrt(1 - x * x)
    right, ahead = [level, -x * y / level, -x * z / level, 0], [0, z / level, -y / level, 0]
    return np.array([right, ahead, [x, y, z, height], [0, 0, 0, 1]])


@numba.njit(cache=True, nogil=True)
def _choose(points: np.ndarray, patches: np.ndarray, xyz: np.ndarray) -> np.ndarray | None:
    """The plane that could be level, has nothing under it, and has the most people upright on it."""
    planes, best, best_rank = find_planes(patches), -1, 0
    for k in range(len(planes)):
        plane = planes[k]
        tilted = abs(plane[0]) > MOST_ROLL or plane[1] > PAST_STRAIGHT_DOWN or plane[2] > MOST_LOOKING_UP
        if tilted or not LOWEST_CAMERA < plane[3] < HIGHEST_CAMERA:
            continue
        count, far = support(patches, plane, 1.0, 0.0), support(patches, plane, 1.0, BEYOND_A_TABLE)
        seen_through = beneath(points, plane) > 2 + REFLECTIONS * count
        if count < LEAST_SUPPORT or seen_through or (plane[3] < TABLE_TOP_VIEW and far < 3):
            continue
        on_it, off_it = _count_upright(xyz, plane)
        rank = on_it * len(points) + count
        if (on_it or not (off_it or plane[1] > -STEEP)) and rank > best_rank:
            best, best_rank = k, rank
    return planes[best] if best >= 0 else None


@register_jitable
def _count_upright(xyz: np.ndarray, plane: np.ndarray) -> tuple[int, int]:
    """Count the people who are upright on a plane, and those who are upright but at the wrong height."""
    on_it = off_it = 0
    for person in range(len(xyz)):
        height, rise, squared = plane[3], 0.0, 0.0
        for axis in range(3):
            neck = xyz[person, NECK, axis]
            torso = neck - (xyz[person, LEFT_HIP, axis] + xyz[person, RIGHT_HIP, axis]) / 2
            height, rise, squared = (
                height + neck * plane[axis],
                rise + torso * plane[axis],
                squared + torso * torso,
            )
        if rise > UPRIGHT * math.sqrt(squared):
            fits = LOWEST_NECK < height < HIGHEST_NECK
            on_it, off_it = on_it + fits, off_it + (not fits)
    return on_it, off_it


def _contradicted(
    held: np.ndarray, floor: np.ndarray | None, points: np.ndarray, patches: np.ndarray
) -> bool:
    """Whether the camera has moved. A floor that is merely covered up is not contradicted."""
    count = support(patches, held, 2.5, 0.0)  # generously, since a real camera bends a floor by centimetres
    seen_through = beneath(points, held) > 0.05 * len(points) + count
    if floor is None:
        return seen_through
    level, rise = held[:3] @ floor[:3] > 0.999, held[3] - floor[3]
    if level and abs(rise) > 0.3:  # one of the two is furniture, and the lower is the floor
        return rise < 0
    return count < 0.5 * support(patches, floor, 1.0, 0.0)
