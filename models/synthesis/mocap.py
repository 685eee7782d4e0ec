"""Poses from BVH files on the skeleton of the CMU motion capture database, moved on to our bodies.

With all angles zero that skeleton faces +z with its arms straight out and each leg splayed by 20°.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from clavicle.core.errors import ClavicleError
from clavicle.models.synthesis import bodies as bones
from clavicle.models.synthesis.bodies import MIRRORED_BONES, SIDES, load_bodies
from clavicle.models.synthesis.geometry import unit
from clavicle.models.synthesis.poses import Posture

Mocap = dict[Posture, np.ndarray]  # poses (K, 19, 3, 3) of each posture

POSES_A_SECOND = 10  # denser clips are thinned to this
# Degrees from the parent bone beyond which a frame is a marker's glitch.
LIMITS = {bones.SPINE: 60, bones.CHEST: 60} | dict.fromkeys(bones.HANDS, 85) | dict.fromkeys(bones.FEET, 80)
HEAD_LIMIT = 85  # from the chest
# Cosines of the angle from upright. A pose is sorted by those of its chest and its straighter thigh.
UPRIGHT, LEVEL = 0.6, 0.3
HANGING = 0.5


@dataclass(frozen=True, eq=False)
class Clip:
    """Captured motion on our bodies, with a row for each frame."""

    poses: np.ndarray  # (K, 19, 3, 3) facing +z
    headings: np.ndarray  # (K,) radians about the vertical
    places: np.ndarray  # (K, 2) x and z of the pelvis, in metres
    fps: float


def load_mocap(*folders: Path) -> Mocap:
    """Every sound pose of these folders' BVH files, and its mirror image."""
    clips = []
    for folder in folders:
        found = [load_clip(path) for path in sorted(folder.glob("*.[bB][vV][hH]"))]
        thinned = (clip.poses[:: max(1, round(clip.fps / POSES_A_SECOND))] for clip in found)
        sound = [poses[_is_sound(poses)] for poses in thinned]
        if not sum(map(len, sound)):
            raise ClavicleError(
                f"{folder} holds no usable BVH poses. Name the folder that the .bvh files are in."
            )
        clips += sound
    poses, flip = np.concatenate(clips), np.diag(np.array([-1, 1, 1], np.float32))
    poses = np.concatenate([poses, flip @ poses[:, MIRRORED_BONES] @ flip])
    chest, thighs = poses[:, bones.CHEST, 1, 1], poses[:, bones.THIGHS, 1, 1].max(axis=1)
    standing = (chest > UPRIGHT) & (thighs > HANGING)
    fallen = (np.abs(chest) < LEVEL) & (np.abs(poses[:, bones.THIGHS, 1, 1]).max(axis=1) < HANGING)
    crouching = ~standing & ~fallen & (chest > -LEVEL) & ((chest > UPRIGHT) | (thighs > HANGING))
    return {
        "standing": poses[standing],
        "fallen": poses[fallen],
        "crouching": poses[crouching],
        "falling": poses[~(standing | fallen | crouching)],
    }


def load_clip(path: Path) -> Clip:
    try:
        world, places, seconds = read_bvh(path.read_text(encoding="utf-8-sig"))
        x, _, z = world["root"].apply([1, 0, 0]).T
        headings = -np.arctan2(z, x)
        unturn = _about("y", -np.degrees(headings))
        poses = retarget({name: unturn * rotation for name, rotation in world.items()})
    except KeyError as error:
        raise ClavicleError(
            f"{path} has no joint {error}. Use BVH files with the CMU skeleton's joint names."
        ) from error
    except (OSError, ValueError, IndexError) as error:
        raise ClavicleError(f"{path} is not a whole BVH file ({error}). Remove or replace it.") from error
    return Clip(poses, headings, places[:, ::2], 1 / max(seconds, 1e-6))


def read_bvh(text: str) -> tuple[dict[str, Rotation], np.ndarray, float]:
    """Each joint's world rotation in every frame, the root's places (K, 3), and the seconds a frame."""
    hierarchy, motion = text.split("MOTION")
    _, frames, _, _, seconds, *numbers = motion.split()  # Frames: N Frame Time: T ...
    columns = iter(np.array(numbers, float).reshape(int(frames), -1).T)
    world: dict[str, Rotation] = {}
    places = np.zeros((int(frames), 3))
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
            for channel, values in channels:
                if "position" in channel and len(open_joints) == 1:
                    places[:, "XYZ".index(channel[0])] = values
    return world, places, float(seconds)


def _about(axis: str, degrees: float | np.ndarray) -> Rotation:
    return Rotation.from_euler(axis, np.asarray(degrees, float)[..., None], degrees=True)


def _halfway(a: Rotation, b: Rotation) -> Rotation:
    return a * (a.inv() * b) ** 0.5


def _align(source: tuple, target: tuple) -> Rotation:
    """Take the first direction exactly to its target, and the second as near as it then can go."""
    return Rotation.align_vectors([*map(unit, target)], [*map(unit, source)], weights=[np.inf, 1])[0]


def retarget(cmu: dict[str, Rotation]) -> np.ndarray:
    """Bone rotations (K, 19, 3, 3) from the world rotations of the CMU skeleton's joints."""
    rest = load_bodies().joints[: bones.COUNT].mean(axis=0)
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
    return np.stack([pose[bone].as_matrix() for bone in range(len(pose))], axis=1).astype(np.float32)


def _is_sound(poses: np.ndarray) -> np.ndarray:
    """Which poses (K,) are free of glitches."""

    def within(parent: int, bone: int, degrees: float) -> np.ndarray:
        trace = (poses[:, parent] * poses[:, bone]).sum(axis=(1, 2))
        return (trace - 1) / 2 > np.cos(np.radians(degrees))

    sound = [within(load_bodies().parents[bone], bone, limit) for bone, limit in LIMITS.items()]
    return np.all([*sound, within(bones.CHEST, bones.HEAD, HEAD_LIMIT)], axis=0)
