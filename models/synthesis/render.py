"""A scene as a perfect camera sees it, and the right answers."""

from dataclasses import dataclass

import cv2
import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.people import upper_body_boxes
from clavicle.core.skeleton import HEAD, LIMB_JOINTS, NO_PART, UPPER_JOINTS, J
from clavicle.models.data.example import Labels
from clavicle.models.synthesis.bodies import load_bodies
from clavicle.models.synthesis.raster import NEAREST, draw_mesh, draw_solids
from clavicle.models.synthesis.scene import Backdrop, Scene
from clavicle.models.synthesis.shapes import Cloth

FARTHEST = 20.0  # metres, where a ray meets nothing
BURIED = 0.22  # metres behind its own person's surface at which a limb's joint counts as hidden
UNDER_COVER = 0.4  # metres behind a blanket within which a joint lies under it
COVER, BACKDROP = -1000, -1001  # the surfaces of a blanket over someone, and of a real room


@dataclass(frozen=True, eq=False)
class Rendering:
    """Clean depth (H, W) float32 metres, and what each pixel shows.

    `surface` (H, W) int32 is 256 × the actor's id + the body part, or else negative: a prop's shape, counted
    from −1, or COVER or BACKDROP.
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
    if scene.backdrop is not None:
        depth, surface = _backdrop(scene.backdrop, camera), np.full_like(surface, BACKDROP)
    for actor in scene.actors:
        ids = bodies.face_parts.astype(np.int32) + 256 * actor.id
        draw_mesh(depth, surface, lens, view.to_camera(actor.vertices), bodies.faces, ids)
    solids = []
    props = [(prop, 0) for prop in scene.props] + [(actor.worn, actor.id) for actor in scene.actors]
    pieces = ((shape, prop, wearer) for prop, wearer in props for shape in prop.shapes)
    for number, (shape, prop, wearer) in enumerate(pieces, 1):
        if isinstance(shape, Cloth):
            points = view.to_camera(shape.vertices @ prop.rotation.T + prop.origin)
            ids = np.full(len(shape.faces), COVER if shape.covers else -number, np.int32)
            draw_mesh(depth, surface, lens, points, shape.faces, ids)
        else:
            id = 256 * wearer + shape.part if wearer else -number
            solids.append((shape.kind, shape.centre, shape.size, shape.tilt, prop.rotation, prop.origin, id))
    if solids:
        kinds, centres, sizes, tilts, rotations, origins, ids = map(np.array, zip(*solids, strict=True))
        axes = view.rotation @ rotations @ tilts * np.maximum(sizes, 1e-3)[:, None]
        centres = view.to_camera(np.einsum("sij,sj->si", rotations, centres) + origins)
        draw_solids(depth, surface, lens, kinds, axes, np.linalg.inv(axes), centres, ids)
    return Rendering(depth, surface)


def _backdrop(backdrop: Backdrop, camera: Camera) -> np.ndarray:
    """Its depth as this camera sees it, reflected where the view is wider."""
    normalise = np.array([[1, 0, -camera.cx], [0, 1, -camera.cy], [0, 0, 1]]) / [
        [camera.fx],
        [camera.fy],
        [1],
    ]
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    size = camera.width, camera.height
    depth = cv2.warpAffine(backdrop.depth, backdrop.lens @ normalise, size, None, flags, cv2.BORDER_REFLECT)
    return np.where((depth > 0) & (depth < FARTHEST), depth, np.float32(FARTHEST))


def label(scene: Scene, camera: Camera, rendering: Rendering) -> Labels:
    """The people who have a joint in sight, or under a blanket that is."""
    ids = np.array([actor.id for actor in scene.actors], int)
    xyz = scene.viewpoint.to_camera(np.reshape([actor.joints for actor in scene.actors], (-1, J, 3)))
    xyz[..., 2] = xyz[..., 2].clip(min=NEAREST)
    xy = camera.project(xyz)
    inside, shown, visible = sight(rendering, ids, xy, xyz[..., 2])
    difficult = ~shown[:, HEAD] | (shown[:, UPPER_JOINTS].mean(axis=1) < 0.5)
    xy[~inside] = np.nan
    return Labels(ids, upper_body_boxes(xyz, camera), xy, xyz, visible, difficult)[np.any(shown, axis=1)]


def sight(
    rendering: Rendering, ids: np.ndarray, xy: np.ndarray, z: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which joints (N, J) are in the picture, which show their person or a blanket, and which are visible."""
    pixels = np.rint(xy).astype(int)
    clipped = pixels.clip(0, np.array(rendering.depth.shape[::-1]) - 1)
    inside = (pixels == clipped).all(axis=2)
    at_joints = clipped[..., 1], clipped[..., 0]
    surface, behind = rendering.surface[at_joints], z - rendering.depth[at_joints]
    visible = inside & (surface >> 8 == ids[:, None])
    shown = visible | inside & (surface == COVER) & (behind < UNDER_COVER)
    visible[:, LIMB_JOINTS] &= behind[:, LIMB_JOINTS] < BURIED
    return inside, shown, visible
