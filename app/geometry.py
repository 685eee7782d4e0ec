"""Stops a run at its start if the source's geometry is wrong, and names the options that mend it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.devices.source import Source

if TYPE_CHECKING:
    from clavicle.core.pipeline import Pipeline
    from clavicle.core.plausibility import Contradiction

PREVIEW_FRAMES = 4
OFF_CENTRE = 0.14  # of a picture's side; no uncropped lens has its principal point further from the middle


class WrongGeometry(ClavicleError):
    """`mend` holds the keywords of `open_source` that would put it right."""

    def __init__(self, finding: str, cause: str, mend: dict[str, Any]) -> None:
        self.finding, self.mend = f"{finding}. {cause}.", mend
        super().__init__(
            f"{self.finding} Try {self.options}. If the geometry is right as it is, add --no-geometry-check."
        )

    @property
    def options(self) -> str:
        return " ".join(f"--{key.replace('_', '-')} {value:.4g}" for key, value in self.mend.items())


def check_geometry(source: Source, pipeline: "Pipeline", options: Mapping[str, Any] | None = None) -> None:
    """Raises `WrongGeometry` if the first seconds contradict it. `options` are those it was opened with."""
    from clavicle.core.plausibility import find_contradiction

    info, options = source.info, options or {}
    rotate = options.get("rotate") or 0
    camera = info.camera.rotated(360 - rotate)  # as the options describe it
    if not info.from_device and not options.keys() & {"cx", "cy"}:
        _check_principal_point(info.name, camera)
    found = find_contradiction(
        source.preview(PREVIEW_FRAMES), lambda frame: pipeline.find_people(frame)[0], info.from_device
    )
    if found:
        raise WrongGeometry(f"{info.name} looks wrong: {found.evidence}", *_remedy(found, camera, rotate))


def _check_principal_point(name: str, camera: Camera) -> None:
    across, down = (camera.cx + 0.5) / camera.width, (camera.cy + 0.5) / camera.height
    if max(abs(across - 0.5), abs(down - 0.5)) <= OFF_CENTRE:
        return
    finding = (
        f"{name} looks wrong: its principal point, ({camera.cx:.0f}, {camera.cy:.0f}), "
        "is far from the middle "
        f"of its {camera.width}x{camera.height} pictures"
    )
    middle = {"cx": (camera.width - 1) / 2, "cy": (camera.height - 1) / 2}
    if down > 0 and abs(across / down - 1) < OFF_CENTRE:
        zoom = 1 / (across + down)
        lens = {"fx": camera.fx * zoom, "fy": camera.fy * zoom}
        raise WrongGeometry(finding, "They were probably resized, and the intrinsics were not", lens | middle)
    from clavicle.devices.lenses import typical_camera

    focal = typical_camera(camera.width, camera.height).fx
    cause = "Unless they were cropped, the intrinsics are those of pictures of another size"
    raise WrongGeometry(finding, cause, {"fx": focal, "fy": focal} | middle)


def _remedy(found: "Contradiction", camera: Camera, rotate: int) -> tuple[str, dict[str, Any]]:
    if found.depth_scale:
        cause = f"Its depth unit is probably {1000 * found.depth_scale:g} mm"
        if found.depth_scale in (0.00025, 0.0002):
            cause = "Its depth unit is probably an L515's 0.25 mm or TUM's 0.2 mm"
        return cause, {"depth_scale": found.depth_scale}
    if factor := found.focal_factor:
        cause = "Its focal length is probably wrong; the camera's own is better than this estimate"
        return cause, {"fx": round(camera.fx * factor), "fy": round(camera.fy * factor)}
    return "The camera is probably mounted that way", {"rotate": (rotate + (found.rotation or 0)) % 360}
