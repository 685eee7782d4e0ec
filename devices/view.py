"""What the user's options make of a source: its intrinsics, its depth unit, its sides and which way is up."""

import math
from dataclasses import dataclass, replace

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices.lenses import INTRINSICS, is_plausible, metres_per_unit, well_known_lens
from clavicle.devices.source import SourceInfo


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
    mirrored: bool = False

    def __post_init__(self) -> None:
        if self.rotate not in (0, 90, 180, 270):
            raise ClavicleError(f"Cannot rotate by {self.rotate} degrees. Choose 90, 180 or 270.")

    def describe(self, stored: SourceInfo) -> SourceInfo:
        """The source as the user will see it, with a note of whatever is still assumed."""
        given = {key: getattr(self, key) for key in INTRINSICS if getattr(self, key) is not None}
        camera = replace(stored.camera.mirrored() if self.mirrored else stored.camera, **given)
        assumed = [key for key in stored.assumed if getattr(self, key) is None]
        for one, other in ("fx", "fy"), ("fy", "fx"):
            if one in given and other in assumed:
                camera = replace(camera, **{other: given[one]})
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
            like = f"as for {well_known_lens(camera.width, camera.height)[0]}: " * ("fx" in lens)
            notes.append(
                f"{stored.name} does not state its intrinsics. Assumed {_listed(camera, lens)} "
                f"({like}a view {degrees:.0f} degrees wide); set the true ones with {options}."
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
            from_device=stored.from_device and not given and self.depth_scale is None,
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
        """An upright, un-mirrored frame from a reader's images, for the source that `describe` returned."""
        color = None if color is None else self._turned(color)
        return Frame(
            self._turned(depth), info.camera, index, time, info.depth_scale, color, info.sequence, utc
        )

    def _turned(self, image: np.ndarray) -> np.ndarray:
        if not (self.rotate or self.mirrored):
            return image
        import cv2

        image = cv2.flip(image, 1) if self.mirrored else image
        turns = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
        return cv2.rotate(image, turns[self.rotate]) if self.rotate else image


def _listed(camera: Camera, keys: tuple[str, ...]) -> str:
    return ", ".join(f"{key} = {getattr(camera, key):.4g}" for key in keys)
