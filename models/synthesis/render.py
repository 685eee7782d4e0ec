"""A scene as a perfect camera sees it, and the right answers."""

from dataclasses import dataclass

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.people import upper_body_boxes
from clavicle.core.skeleton import HEAD, JOINTS, NO_PART, UPPER_BODY
from clavicle.models.data.example import Labels
from clavicle.models.synthesis.bodies import load_bodies
from clavicle.models.synthesis.raster import NEAREST, draw_mesh, draw_solids
from clavicle.models.synthesis.scene import Scene

FARTHEST = 20.0  # metres, where a ray meets nothing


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


def label(scene: Scene, camera: Camera, owner: np.ndarray) -> Labels:
    """The people who have a joint in sight, given who each pixel (H, W) shows."""
    ids = np.array([actor.id for actor in scene.actors], int)
    xyz = scene.viewpoint.to_camera(
        np.reshape([actor.joints for actor in scene.actors], (-1, len(JOINTS), 3))
    )
    xyz[..., 2] = xyz[..., 2].clip(min=NEAREST)
    xy = camera.project(xyz)
    pixels = np.rint(xy).astype(int)
    clipped = pixels.clip(0, (camera.width - 1, camera.height - 1))
    inside = (pixels == clipped).all(axis=2)
    visible = inside & (owner[clipped[..., 1], clipped[..., 0]] == ids[:, None])
    difficult = ~visible[:, HEAD] | (visible[:, :UPPER_BODY].sum(axis=1) < UPPER_BODY / 2)
    xy[~inside] = np.nan
    return Labels(ids, upper_body_boxes(xyz, camera), xy, xyz, visible, difficult)[visible.any(axis=1)]
