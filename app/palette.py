"""The colours that the window, the video and the report share, as RGB from 0 to 255."""

import numpy as np

# Okabe and Ito's palette for colour-blind readers, without its black.
ID_COLORS = (
    (230, 159, 0),
    (86, 180, 233),
    (0, 158, 115),
    (240, 228, 66),
    (213, 94, 0),
    (204, 121, 167),
    (0, 114, 178),
)

NEAR, FAR = 0.5, 6.0  # the depth scale's default ends, in metres
# Near is light and far is dark. The hues are muted, so that skeletons stand out.
_DEPTH_STOPS = np.array([(246, 240, 224), (182, 184, 176), (116, 132, 148), (64, 78, 116), (32, 30, 66)])
DEPTH_COLORS = np.column_stack(
    [np.interp(np.linspace(0, 1, 256), np.linspace(0, 1, len(stops)), stops) for stops in _DEPTH_STOPS.T]
).astype(np.uint8)  # (256, 3), from near to far


def id_color(person_id: int) -> tuple[int, int, int]:
    return ID_COLORS[(person_id - 1) % len(ID_COLORS)]


def depth_table(depth_scale: float, near: float = NEAR, far: float = FAR) -> np.ndarray:
    """The colour (65536, 3) uint8 of each depth value, black for no reading.

    `table.take(frame.depth, axis=0)` is a frame's picture.
    """
    share = (np.arange(2**16) * depth_scale - near) / (far - near)
    table = DEPTH_COLORS[np.rint(255 * share.clip(0, 1)).astype(np.intp)]
    table[0] = 0
    return table
