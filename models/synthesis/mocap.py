"""Poses from BVH files on the skeleton of the CMU motion capture database, moved on to our bodies.

With all angles zero that skeleton faces +z with its arms straight out and each leg splayed by 20°.
"""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from clavicle.core.errors import ClavicleError
from clavicle.models.synthesis import bodies as bones
from clavicle.models.synthesis.bodies import MIRRORED_BONES, SIDES, load_bodies
from clavicle.models.synthesis.geometry import unit

POSES_A_SECOND = 10  # denser clips are thinned to this
# Degrees from the parent bone beyond which a frame is a marker's glitch.
LIMITS = {bones.SPINE: 60, bones.CHEST: 60} | dict.fromkeys(bones.HANDS, 85) | dict.fromkeys(bones.FEET, 80)


def load_mocap(folder: Path) -> np.ndarray:
    """Every sound pose (K, 19, 3, 3) of a folder's BVH files, and its mirror image."""
    clips = []
    for path in sorted(folder.glob("*.[bB][vV][hH]")):
        try:
            clips.append(retarget(read_bvh(path.read_text(encoding="utf-8-sig"))))
        except KeyError as error:
            raise ClavicleError(
                f"{path} has no joint {error}. Use BVH files with the CMU skeleton's joint names."
            ) from error
        except (OSError, ValueError, IndexError) as error:
            raise ClavicleError(f"{path} is not a whole BVH file ({error}). Remove or replace it.") from error
    if not sum(map(len, clips)):
        raise ClavicleError(
            f"{folder} holds no usable BVH poses. Name the folder that the .bvh files are in."
        )
    poses, flip = np.concatenate(clips), np.diag(np.array([-1, 1, 1], np.float32))
    return np.concatenate([poses, flip @ poses[:, MIRRORED_BONES] @ flip])


def read_bvh(text: str) -> dict[str, Rotation]:
    """Each joint's world rotation in every frame that is kept."""
    hierarchy, motion = text.split("MOTION")
    _, frames, _, _, seconds, *numbers = motion.split()  # Frames: N Frame Time: T ...
    stride = max(1, round(1 / (max(float(seconds), 1e-6) * POSES_A_SECOND)))
    columns = iter(np.array(numbers, float).reshape(int(frames), -1)[::stride].T)
    world: dict[str, Rotation] = {}
    words, open_joints, name = iter(hierarchy.split()), [], ""
    for word in words:
        if word in ("ROOT", "JOINT", "End"):
            name = next(words, "")
        elif word == "{":
            open_joints.append(name)
        elif word == "}":
            open_joints.pop()
        elif word == "CHANNELS":
            channels = [(next(words, ""), next(columns, None)) for _ in range(int(next(words, "")))]
            axes, angles = zip(*((c[0], angle) for c, angle in channels if "rotation" in c), strict=True)
            local = Rotation.from_euler("".join(axes), np.array(angles, float).T, degrees=True)
            world[name] = world[open_joints[-2]] * local if len(open_joints) > 1 else local
    return world


def _about(axis: str, degrees: float | np.ndarray) -> Rotation:
    return Rotation.from_euler(axis, np.asarray(degrees, float)[..., None], degrees=True)


def _halfway(a: Rotation, b: Rotation) -> Rotation:
    return a * (a.inv() * b) ** 0.5


def _align(source: tuple, target: tuple) -> Rotation:
    """Take the first direction exactly to its target, and the second as near as it then can go."""
    return Rotation.align_vectors([*map(unit, target)], [*map(unit, source)], weights=[np.inf, 1])[0]


def retarget(world: dict[str, Rotation]) -> np.ndarray:
    """Bone rotations (K, 19, 3, 3) facing +z, without the frames that are glitches or upside down."""
    x, _, z = world["root"].apply([1, 0, 0]).T
    unturn = _about("y", np.degrees(np.arctan2(z, x)))
    cmu = {name: unturn * rotation for name, rotation in world.items()}
    rest = load_bodies().joints.mean(axis=0)
    pose = {
        bones.PELVIS: cmu["root"],
        bones.SPINE: _halfway(cmu["lowerback"], cmu["upperback"]),
        bones.CHEST: cmu["thorax"],
        bones.NECK: _halfway(cmu["lowerneck"], cmu["upperneck"]),
        bones.HEAD: cmu["head"] * _about("x", -16),
    }
    for i, (prefix, side) in enumerate(zip("lr", SIDES, strict=True)):
        shoulder, elbow, wrist = bones.UPPER_ARMS[i], bones.FOREARMS[i], bones.HANDS[i]
        upper, fore = rest[elbow] - rest[shoulder], rest[wrist] - rest[elbow]
        hinge, outward, their_hinge = np.cross(upper, fore), (side, 0, 0), (0, -0.866 * side, 0.5 * side)
        palm = _align((fore, (-0.38 * side, 0.43, 0.81)), (outward, (0, 0, 1)))
        pose[shoulder] = cmu[prefix + "humerus"] * _align((upper, hinge), (outward, their_hinge))
        untwisted = cmu[prefix + "radius"] * _align((fore, hinge), (outward, their_hinge))
        pose[elbow] = _halfway(untwisted, cmu[prefix + "wrist"] * palm)
        pose[wrist] = _halfway(cmu[prefix + "wrist"], cmu[prefix + "hand"]) * palm
        drop = -(cmu["thorax"].inv() * cmu[prefix + "humerus"]).apply(outward)[:, 1]
        raised = np.degrees(np.arccos(drop.clip(-1, 1)))
        pose[bones.CLAVICLES[i]] = cmu["thorax"] * _about("z", side * (raised - 60).clip(min=0) / 4)
        splay = _about("z", 20 * side)
        for bone, name in (bones.THIGHS[i], "femur"), (bones.SHINS[i], "tibia"):
            down = _align((rest[bone + 1] - rest[bone], (1, 0, 0)), ((0, -1, 0), (1, 0, 0)))
            pose[bone] = cmu[prefix + name] * splay * down
        pose[bones.FEET[i]] = cmu[prefix + "foot"] * splay

    def bend(parent: int, bone: int) -> np.ndarray:
        return np.degrees((pose[parent].inv() * pose[bone]).magnitude())

    poses = np.stack([pose[bone].as_matrix() for bone in range(len(pose))], axis=1)
    sound = [bend(load_bodies().parents[bone], bone) < limit for bone, limit in LIMITS.items()]
    sound += [bend(bones.CHEST, bones.HEAD) < 85]
    sound += [poses[:, bones.CHEST, 1, 1] > -0.5, poses[:, bones.PELVIS, 1, 1] > -0.2]
    return poses[np.all(sound, axis=0)].astype(np.float32)
