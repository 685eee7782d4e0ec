"""What the user's options make of a source: its intrinsics, its depth unit and which way is up."""

import math
from dataclasses import dataclass, replace

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices.source import SourceInfo

MAX_SIDE = 4096  # pixels; the largest depth cameras give 1280
INTRINSICS = ("fx", "fy", "cx", "cy")


def check_size(width: int, height: int, name: object) -> None:
    """Refuse an image size that no camera has, before anything of that size is allocated."""
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise ClavicleError(
            f"{name} claims images of {width}x{height} pixels, and the limit is {MAX_SIDE}x{MAX_SIDE}. "
            "It is probably damaged: copy or record it again."
        )


def typical_camera(width: int, height: int) -> Camera:
    """The lens of a Kinect or an Xtion, for a source that states none."""
    focal = 575.8 * max(width, height) / 640
    return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def is_plausible(camera: Camera) -> bool:
    """Whether intrinsics could be a real lens's, in pixels. NaN is not."""
    side = max(camera.width, camera.height)
    focal_lengths = all(side / 50 < focal < 1000 * side for focal in (camera.fx, camera.fy))
    return focal_lengths and abs(camera.cx) < MAX_SIDE and abs(camera.cy) < MAX_SIDE


def metres_per_unit(scale: float, name: str) -> float:
    """A depth scale in metres per unit (0.001), given so or as units per metre (1000)."""
    metres = 1 / scale if scale >= 100 else scale
    if not 1e-6 <= metres <= 0.01:
        raise ClavicleError(
            f"{name} is {scale:g}, which is no depth unit. Give metres per unit: 0.001 for millimetres."
        )
    return metres


@dataclass(frozen=True)
class View:
    """The options that apply to every kind of source; see `open_source`."""

    rotate: int = 0
    color: bool = True
    fx: float | None = None
    fy: float | None = None
    cx: float | None = None
    cy: float | None = None
    depth_scale: float | None = None

    def __post_init__(self) -> None:
        if self.rotate not in (0, 90, 180, 270):
            raise ClavicleError(f"Cannot rotate by {self.rotate} degrees. Choose 90, 180 or 270.")

    def describe(self, stored: SourceInfo) -> SourceInfo:
        """The source as the user will see it, with a note of whatever is still assumed."""
        given = {key: getattr(self, key) for key in INTRINSICS if getattr(self, key) is not None}
        camera = replace(stored.camera, **given)
        assumed = [key for key in stored.assumed if getattr(self, key) is None]
        if "fx" in given and "fy" in assumed:
            camera = replace(camera, fy=camera.fx)
        if not is_plausible(camera):
            raise ClavicleError(
                f"{_listed(camera, INTRINSICS)} cannot be the intrinsics of the {camera.width}x"
                f"{camera.height} images of {stored.name}. Give them in pixels."
            )
        scale = stored.depth_scale
        if self.depth_scale is not None:
            scale = metres_per_unit(self.depth_scale, "--depth-scale")

        notes = list(stored.notes)
        if lens := tuple(key for key in INTRINSICS if key in assumed):
            options = " ".join(f"--{key}" for key in lens)
            degrees = math.degrees(2 * math.atan(camera.width / 2 / camera.fx))
            notes.append(
                f"{stored.name} does not state its intrinsics. Assumed {_listed(camera, lens)} "
                f"(a view {degrees:.0f} degrees wide); set the true ones with {options}."
            )
        if "depth_scale" in assumed:
            notes.append(
                f"{stored.name} does not state its depth unit. Assumed {scale * 1000:g} mm; "
                "set the true one with --depth-scale."
            )
        if self.rotate % 180:
            swapped = {"fx": "fy", "fy": "fx", "cx": "cy", "cy": "cx"}
            assumed = [swapped.get(key, key) for key in assumed]
        return replace(
            stored,
            camera=camera.rotated(self.rotate),
            depth_scale=scale,
            has_color=stored.has_color and self.color,
            assumed=tuple(key for key in (*INTRINSICS, "depth_scale") if key in assumed),
            notes=tuple(notes),
        )

    def frame(
        self,
        info: SourceInfo,
        depth: np.ndarray,
        color: np.ndarray | None,
        index: int,
        time: float,
        utc: float | None = None,
    ) -> Frame:
        """An upright frame from un-mirrored images, for the source that `describe` returned."""
        color = None if color is None else self._turned(color)
        return Frame(
            self._turned(depth), info.camera, index, time, info.depth_scale, color, info.sequence, utc
        )

    def _turned(self, image: np.ndarray) -> np.ndarray:
        if not self.rotate:
            return image
        import cv2

        turns = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
        return cv2.rotate(image, turns[self.rotate])


def _listed(camera: Camera, keys: tuple[str, ...]) -> str:
    return ", ".join(f"{key} = {getattr(camera, key):.4g}" for key in keys)
