"""Which cameras there are."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from clavicle.core.errors import ClavicleError
from clavicle.devices.live.child import Child
from clavicle.devices.live.driver import BACK_ENDS, BackEnd, FoundCamera

_PATIENCE = 30.0  # seconds


@dataclass(frozen=True)
class CameraKind:
    """The cameras that one back end finds, or else why it finds none and what to do."""

    kind: str
    title: str
    cameras: tuple[FoundCamera, ...] = ()
    problem: str | None = None


def list_cameras() -> list[CameraKind]:
    """Ask every back end, all at once."""
    with ThreadPoolExecutor(len(BACK_ENDS)) as pool:
        return list(pool.map(_ask, BACK_ENDS))


def first_camera() -> str | None:
    """The source name of the first camera that can be opened, if there is one."""
    cameras = (camera for kind in list_cameras() for camera in kind.cameras)
    return next((camera.source for camera in cameras if not camera.problem), None)


def _ask(back_end: BackEnd) -> CameraKind:
    child = Child({"module": back_end.module})
    try:
        found = child.receive(_PATIENCE)["cameras"]
    except ClavicleError as error:
        return CameraKind(back_end.kind, back_end.title, problem=str(error))
    finally:
        child.stop()
    cameras = tuple(FoundCamera(**camera | {"modes": tuple(camera["modes"])}) for camera in found)
    return CameraKind(back_end.kind, back_end.title, cameras)
