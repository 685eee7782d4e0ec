"""What each track makes of the measurement that was associated with it."""

import numba
import numpy as np
from numba.extending import register_jitable

from clavicle.core.skeleton import MIRRORED, J
from clavicle.core.tracking.limbs import apply_lengths, learn_lengths
from clavicle.core.tracking.motion import update_motion
from clavicle.core.tracking.sides import is_swapped
from clavicle.core.tracking.smoothing import smooth
from clavicle.core.vectors import get, put


@numba.njit(cache=True, nogil=True)
def update(tracks: np.ndarray, rows: np.ndarray, measurements: np.ndarray, strength: float) -> np.ndarray:
    """Feed each measurement to the track in its row, righting its sides in place.

    Returns joints (N, J, 3).
    """
    smoothed = np.empty((len(rows), J, 3))
    for person in range(len(rows)):
        track, measured, result = tracks[rows[person]], measurements[person], smoothed[person]
        if is_swapped(track, measured.xyz, measured.error):
            _exchange_sides(measured)
        _copy(measured.xyz, result)
        if strength > 0:
            apply_lengths(track, result, measured.error)
            smooth(track, result, measured.error, strength)
            _copy(track.position, result)
        learn_lengths(track, measured.xyz, measured.error, measured.visible)
        update_motion(track, measured)
    return smoothed


@register_jitable
def _copy(joints: np.ndarray, to: np.ndarray) -> None:
    """A slice's assignment takes numba seconds to compile."""
    for joint in range(J):
        put(to, joint, get(joints, joint))


@register_jitable
def _exchange_sides(measured: np.record) -> None:
    for joint in range(J):
        twin = MIRRORED[joint]
        if twin > joint:
            measured.error[joint], measured.error[twin] = measured.error[twin], measured.error[joint]
            measured.visible[joint], measured.visible[twin] = measured.visible[twin], measured.visible[joint]
            own, theirs = get(measured.xyz, joint), get(measured.xyz, twin)
            put(measured.xyz, joint, theirs)
            put(measured.xyz, twin, own)
