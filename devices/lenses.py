"""The lenses of well-known cameras, for sources that state none, and what a real lens can be."""

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError

MAX_SIDE = 4096  # pixels; the largest depth cameras give 1280
INTRINSICS = ("fx", "fy", "cx", "cy")

# For each picture size, the camera that is best known for it and its usual focal length in pixels.
KINECT_V1, REALSENSE = "a Kinect v1 or an Xtion", "a RealSense D435"
KINECT_V2_SIZE = (512, 424)
WELL_KNOWN = {
    (640, 480): (KINECT_V1, 575.8),
    KINECT_V2_SIZE: ("a Kinect v2", 365.5),
    (256, 212): ("a Kinect v2", 182.75),
    (640, 576): ("an Azure Kinect", 504.0),
    (320, 288): ("an Azure Kinect", 252.0),
    (512, 512): ("an Azure Kinect", 252.0),
    (1024, 1024): ("an Azure Kinect", 504.0),
    (848, 480): (REALSENSE, 425.0),
    (1280, 720): (REALSENSE, 640.0),
    (1280, 800): (REALSENSE, 640.0),
    (1024, 768): ("a RealSense L515", 735.0),
    (256, 192): ("an iPhone's LiDAR", 212.0),
}
WIDESCREEN = 1.55  # pictures of any other size are a RealSense's from this aspect ratio, and else a Kinect's


def well_known_lens(width: int, height: int) -> tuple[str, Camera]:
    """The likeliest camera for pictures of this size, either way up, and its intrinsics."""
    long, short = max(width, height), min(width, height)
    size = (848, 480) if long > WIDESCREEN * short else (640, 480)
    size = (long, short) if (long, short) in WELL_KNOWN else size
    name, focal = WELL_KNOWN[size]
    focal *= long / size[0]
    return name, Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def typical_camera(width: int, height: int) -> Camera:
    return well_known_lens(width, height)[1]


def check_size(width: int, height: int, name: object) -> None:
    """Refuse an image size that no camera has, before anything of that size is allocated."""
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise ClavicleError(
            f"{name} claims images of {width}x{height} pixels, and the limit is {MAX_SIDE}x{MAX_SIDE}. "
            "It is probably damaged: copy or record it again."
        )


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
