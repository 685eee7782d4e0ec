"""A user's own camera-to-room transform."""

import json
import re
from pathlib import Path

import numpy as np

from clavicle.core.errors import ClavicleError

MAX_OFFSET = 100.0  # metres from the room's origin to the camera


def read_room(path: Path) -> np.ndarray:
    """A rigid (4, 4) transform, from sixteen numbers in rows (text, CSV or JSON) or a log's `room` line."""
    try:
        text = re.sub(r"#.*", "", path.read_text(encoding="utf-8-sig"))
        if text.lstrip().startswith("{"):
            text = str(json.loads(text)["transform"])
        room = np.array(re.findall(r'[^\s,;"\[\]]+', text), float).reshape(4, 4)
        np.asarray_chkfinite(room)
    except OSError as error:
        raise ClavicleError(f"Cannot read {path}: {error.strerror}. Check the path after --room.") from error
    except (KeyError, ValueError) as error:
        raise ClavicleError(
            f"{path} does not hold a 4x4 transform. Write four rows of four numbers with decimal points and "
            'nothing else, in UTF-8, or JSON with those rows under "transform".'
        ) from error
    rotation = room[:3, :3]
    if not np.allclose(room[3], (0, 0, 0, 1)):
        raise ClavicleError(f"The last row in {path} is not 0 0 0 1. Put the translation in the last column.")
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) or np.linalg.det(rotation) < 0:
        raise ClavicleError(f"The top left 3x3 of {path} is not a rotation. Take out any scale or mirroring.")
    if not np.linalg.norm(room[:3, 3]) <= MAX_OFFSET:
        raise ClavicleError(
            f"{path} puts the camera over {MAX_OFFSET:g} m away. Give the translation in metres."
        )
    return room
