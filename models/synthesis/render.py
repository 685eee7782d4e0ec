"""A scene as a perfect camera sees it, and the right answers."""

from dataclasses import dataclass

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.people import upper_body_boxes
from clavicle.core.skeleton import HEAD, JOINTS, LEFT_ELBOW, NO_PART, UPPER_BODY
from clavicle.models.data.example import Labels
from clavicle.models.synthesis.bodies import load_bodies
from clavicle.models.synthesis.raster import NEAREST, draw_mesh, draw_solids
from clavicle.models.synthesis.scene import Scene

FARTHEST = 20.0  # metres, where a ray meets nothing
BURIED = 0.22  # metres behind its own person's surface at which a limb's joint counts as hidden


@dataclass(frozen=True, eq=False)
class Rendering:
    """Clean depth (H, W) float32 metres, and what each pixel shows.

    `surface` (H, W) int32 is 256 × the actor's id + the body part, or minus a prop shape's number.
    """

    depth: np.ndarray
    surface: np.ndarray

    @property
    def owner(self) -> np.ndarray:
        """(H, W) uint8: the actor's id, or 0."""
        return (self.surface.clip(min=0) >> 8).astype(np.uint8)

    @property
    def parts(self) -> np.ndarray:
        """(H, W) uint8: an index into `skeleton.PARTS`, or `LOWER_BODY`, or `NO_PART`."""
        return np.where(self.surface > 0, self.surface, NO_PART).astype(np.uint8)


def render(scene: Scene, camera: Camera) -> Rendering:
    bodies, view = load_bodies(), scene.viewpoint
    depth = np.full((camera.height, camera.width), FARTHEST, np.float32)
    surface = np.zeros(depth.shape, np.int32)
    lens = float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)
    for actor in scene.actors:
        ids = bodies.face_parts.astype(np.int32) + 256 * actor.id
        draw_mesh(depth, surface, lens, view.to_camera(actor.vertices), bodies.faces, ids)

    props = [(prop, 0) for prop in scene.props] + [(actor.worn, actor.id) for actor in scene.actors]
    rows = [(*shape, prop.rotation, prop.origin, who) for prop, who in props for shape in prop.shapes]
    if rows:
        kinds, centres, sizes, tilts, parts, rotations, origins, owners = map(
            np.array, zip(*rows, strict=True)
        )
        axes = view.rotation @ rotations @ tilts * np.maximum(sizes, 1e-3)[:, None]
        centres = view.to_camera(np.einsum("sij,sj->si", rotations, centres) + origins)
        ids = np.where(owners > 0, 256 * owners + parts, -1 - np.arange(len(rows)))
        draw_solids(depth, surface, lens, kinds, axes, np.linalg.inv(axes), centres, ids)
    return Rendering(depth, surface)


def label(scene: Scene, camera: Camera, rendering: Rendering) -> Labels:
    """The people who have a joint in sight."""
    ids = np.array([actor.id for actor in scene.actors], int)
    xyz = scene.viewpoint.to_camera(
        np.reshape([actor.joints for actor in scene.actors], (-1, len(JOINTS), 3))
    )
    xyz[..., 2] = xyz[..., 2].clip(min=NEAREST)
    xy = camera.project(xyz)
    pixels = np.rint(xy).astype(int)
    clipped = pixels.clip(0, (camera.width - 1, camera.height - 1))
    inside = (pixels == clipped).all(axis=2)
    at_joints = clipped[..., 1], clipped[..., 0]
    shown = inside & (rendering.surface[at_joints] >> 8 == ids[:, None])
    difficult = ~shown[:, HEAD] | (shown[:, :UPPER_BODY].sum(axis=1) < UPPER_BODY / 2)
    visible = shown.copy()
    visible[:, LEFT_ELBOW:] &= (xyz[..., 2] - rendering.depth[at_joints])[:, LEFT_ELBOW:] < BURIED
    xy[~inside] = np.nan
    return Labels(ids, upper_body_boxes(xyz, camera), xy, xyz, visible, difficult)[shown.any(axis=1)]
