"""Skeletons and captions, drawn on RGB pictures."""

import cv2
import numpy as np

from clavicle.app.palette import id_color
from clavicle.core.people import People
from clavicle.core.skeleton import BONES, HEAD

Color = tuple[int, int, int]
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
SHIFT = 4  # fractional bits of OpenCV's coordinates


def draw_people(picture: np.ndarray, people: People) -> None:
    """Hidden joints are hollow, and their bones thin."""
    width = max(2, round(min(picture.shape[:2]) / 160))
    known = np.isfinite(people.xy).all(axis=2)
    points = np.rint(np.nan_to_num(people.xy).clip(-(2**14), 2**14) * 2**SHIFT).astype(np.int32)
    for row, person in enumerate(people.ids.tolist()):
        color, visible, joints = id_color(person), people.visible[row], points[row]
        bones = BONES[known[row, BONES].all(axis=1)]
        seen = visible[bones].all(axis=1)
        for chosen, thickness in ((~seen, 1), (seen, width)):
            lines = list(joints[bones[chosen]])
            cv2.polylines(picture, lines, False, BLACK, thickness + 2, cv2.LINE_AA, SHIFT)
            cv2.polylines(picture, lines, False, color, thickness, cv2.LINE_AA, SHIFT)
        for joint in np.flatnonzero(known[row]):
            centre, radius = joints[joint].tolist(), (width + 1) << SHIFT
            cv2.circle(picture, centre, radius, color if visible[joint] else BLACK, -1, cv2.LINE_AA, SHIFT)
            cv2.circle(picture, centre, radius, BLACK if visible[joint] else color, 1, cv2.LINE_AA, SHIFT)
        if known[row, HEAD]:
            u, v = (joints[HEAD] >> SHIFT).tolist()
            draw_label(picture, str(person), (u + 3 * width, v - 3 * width), color)


def draw_label(picture: np.ndarray, text: str, corner: tuple[int, int], color: Color = WHITE) -> None:
    """Black text on a patch of colour, whose bottom left is at `corner` or as near as fits the picture."""
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(0.4, min(picture.shape[:2]) / 900)
    (width, height), _ = cv2.getTextSize(text, font, scale, 1)
    left = max(0, min(corner[0], picture.shape[1] - width - 6))
    bottom = min(max(corner[1], height + 6), picture.shape[0] - 1)
    cv2.rectangle(picture, (left, bottom - height - 6), (left + width + 6, bottom), color, -1)
    cv2.putText(picture, text, (left + 3, bottom - 4), font, scale, BLACK, 1, cv2.LINE_AA)
