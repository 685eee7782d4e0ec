"""What MVOR's label file adds to COCO's: calibration, and 3D poses in the first camera's frame."""

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.skeleton import UPPER_JOINTS
from clavicle.models.data.entries import Entry

MILLIMETRES = 0.001


def cameras(file: Entry, images: list[Entry]) -> list[Camera]:
    """Each image's camera."""
    known = []
    for lens in _calibration(file).entries("intrinsics", "camera"):
        width, height = lens.numbers("imagesize", 2).astype(int).tolist()
        focal, centre = lens.numbers("focallength", 2).tolist(), lens.numbers("principalpoint", 2).tolist()
        known.append(Camera(width, height, *focal, *centre))
    return [known[_view(image, len(known))] for image in images]


def place_joints(file: Entry, annotations: list[Entry], images: list[Entry], xyz: np.ndarray) -> None:
    """Fill in the annotations' joints (N, 14, 3), each in its own camera's frame."""
    if not file.has("annotations3D"):
        return
    calibration = _calibration(file)
    count = len(calibration.entries("intrinsics", "camera"))
    from_first = np.linalg.pinv(calibration.numbers("extrinsics", 16 * count).reshape(count, 4, 4))
    transforms = {image.text("id"): from_first[_view(image, count)] for image in images}
    poses = {}
    for pose in file.entries("annotations3D", "3D annotation"):
        values = pose.numbers("keypoints3D")
        if len(values) % 4 or len(values) < 4 * len(UPPER_JOINTS):
            raise pose.fault(f'has {len(values)} numbers in "keypoints3D". Give four for each of ten joints')
        points = values.reshape(-1, 4)[: len(UPPER_JOINTS), :3]
        points[(points == 0).all(axis=1)] = np.nan
        for image in pose.text("image_ids").split("_"):
            poses[image, pose.text("person_id")] = points
    for joints, annotation in zip(xyz, annotations, strict=True):
        image = annotation.text("image_id")
        if annotation.has("person_id") and (key := (image, annotation.text("person_id"))) in poses:
            transform = transforms[image]
            joints[UPPER_JOINTS] = (poses[key] @ transform[:3, :3].T + transform[:3, 3]) * MILLIMETRES


def _calibration(file: Entry) -> Entry:
    return file.part("cameras_info").part("camParams")


def _view(image: Entry, count: int) -> int:
    number = image.number("cam_id", 0)
    if number not in range(1, count + 1):
        raise image.fault(f'needs a "cam_id" from 1 to {count}')
    return int(number) - 1
