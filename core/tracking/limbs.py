"""A person's own limb lengths, learned while they are tracked."""

import numpy as np
from numba.extending import register_jitable

from clavicle.core.skeleton import LIMB_JOINTS, MIRRORED, PARENTS, J
from clavicle.core.tracking.track import distance

IS_LIMB = np.isin(np.arange(J), LIMB_JOINTS)
MOST_WEIGHT = 1e5  # per square metre: a few seconds of good estimates, so that a bad start fades
STRETCH = 0.015  # metres by which a limb's estimate may differ from its length with nothing wrong


@register_jitable
def learn_lengths(track: np.record, xyz: np.ndarray, error: np.ndarray, visible: np.ndarray) -> None:
    """Average an estimate's visible bones into the track's. Twin bones share one length."""
    for joint in range(J):
        parent = PARENTS[joint]
        if parent < 0 or not (visible[joint] and visible[parent]):
            continue
        length = distance(xyz[joint], xyz[parent])
        if length > 0:
            weight = 1 / (error[joint] ** 2 + error[parent] ** 2 + 1e-4)
            total = track.length_weight[joint] + weight
            mean = track.length[joint] + weight / total * (length - track.length[joint])
            for bone in (joint, MIRRORED[joint]):
                track.length[bone], track.length_weight[bone] = mean, min(total, MOST_WEIGHT)


@register_jitable
def apply_lengths(track: np.record, xyz: np.ndarray, error: np.ndarray) -> None:
    """Draw arms and legs (J, 3) towards their learned lengths, in place. The less sure end moves more."""
    for joint in LIMB_JOINTS:
        parent = PARENTS[joint]
        length = distance(xyz[joint], xyz[parent])
        if track.length_weight[joint] > 0 and length > 0:
            outer, inner = error[joint] ** 2, error[parent] ** 2 * IS_LIMB[parent]
            variance = outer + inner + STRETCH**2 + 1 / track.length_weight[joint]
            excess = (1 - track.length[joint] / length) / variance
            for axis in range(3):
                bone = xyz[joint, axis] - xyz[parent, axis]
                xyz[joint, axis] -= outer * excess * bone
                xyz[parent, axis] += inner * excess * bone
