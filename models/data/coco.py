"""Label files of COCO keypoints, MVOR's among them. docs/evaluation.md gives the format."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np

from clavicle.core.camera import Camera
from clavicle.core.skeleton import JOINTS, J
from clavicle.models.data import mvor
from clavicle.models.data.entries import Entry, read_json
from clavicle.models.data.example import Example, Labels
from clavicle.models.data.keypoints import MVOR_JOINTS, USUAL_NAMES, plain_name, tight_boxes, to_joints

NO_ID = -1
FARTHEST = 50.0  # metres; 3D labels beyond it must be in another unit


@dataclass(frozen=True, eq=False)
class Picture:
    """An image of a label file. `name` is its path from the file's folder."""

    id: str
    name: PurePosixPath
    day: str | None
    camera: Camera | None  # where the label file, and not the folder, has the calibration
    labels: Labels
    entry: Entry


@dataclass(frozen=True, eq=False)
class LabelFile:
    path: Path
    pictures: list[Picture]
    keypoint_names: Sequence[str]
    categories: set[str]  # the ids of those that are people


def read_labels(path: Path) -> LabelFile:
    file = Entry(read_json(path), "the top level", path)
    images = file.entries("images", "image")
    if not images:
        raise file.fault('has no "images". List every frame that was labelled, with or without people')
    annotations = file.entries("annotations", "annotation")
    categories = people_categories(file)
    wanted = {category.text("id") for category in categories if category.has("id")}
    annotations = only_people(annotations, wanted)
    names = _keypoint_names(categories, annotations)
    ids = [image.text("id") for image in images]
    uses = Counter(ids)
    for image, id in zip(images, ids, strict=True):
        if uses[id] > 1:
            raise image.fault(f"shares the id {id} with another image. Give each its own")
    rows = rows_by_image(annotations, ids, path)
    labels = _labels(file, annotations, names)
    cameras: list[Camera | None] = [None] * len(images)
    if file.has("cameras_info"):
        cameras = [*mvor.cameras(file, images)]
        mvor.place_joints(file, annotations, images, labels.xyz)
    pictures = [
        Picture(id, _file_name(image), _day(image), camera, labels[rows[id]], image)
        for id, image, camera in zip(ids, images, cameras, strict=True)
    ]
    return LabelFile(path, pictures, names, wanted)


def people_categories(file: Entry) -> list[Entry]:
    """Those with keypoints, or else those called "person", or else all."""
    categories = file.entries("categories", "category") if file.has("categories") else []
    named = [each for each in categories if str(each.fields.get("name")).lower() == "person"]
    return [each for each in categories if each.has("keypoints")] or named or categories


def only_people(entries: list[Entry], categories: set[str]) -> list[Entry]:
    """The entries in these categories. A file that uses only one category is all about people."""
    kinds = [entry.text("category_id") if entry.has("category_id") else None for entry in entries]
    if not categories or len(set(kinds) - {None}) < 2:
        return entries
    return [entry for entry, kind in zip(entries, kinds, strict=True) if kind is None or kind in categories]


def rows_by_image(entries: list[Entry], ids: list[str], labels: Path) -> dict[str, np.ndarray]:
    """Which of the entries belong to each image."""
    rows: dict[str, list[int]] = {id: [] for id in ids}
    for row, entry in enumerate(entries):
        if (id := entry.text("image_id")) not in rows:
            raise entry.fault(
                f'refers to an image that is missing from "images" in {labels.name}. Add it there'
            )
        rows[id].append(row)
    return {id: np.array(each, int) for id, each in rows.items()}


def usual_names(entries: list[Entry], key: str, own: Sequence[str] = ()) -> Sequence[str]:
    """The keypoints' names, by how many most entries have."""
    counts = Counter(len(entry.numbers(key)) / 3 for entry in entries[:1000] if entry.has(key))
    layouts = USUAL_NAMES | ({len(own): own} if own else {})
    for count, _ in counts.most_common():
        if count in layouts:
            return layouts[int(count)]
    return own or MVOR_JOINTS


def image_points(entries: list[Entry], key: str, names: Sequence[str]) -> np.ndarray:
    """Keypoints (N, K, 3) as x, y and a flag. One at (0, 0) is missing, and so NaN."""
    points = np.reshape([entry.points(key, len(names)) for entry in entries], (-1, len(names), 3))
    points[(points[..., :2] == 0).all(axis=2) | np.isnan(points[..., :2]).any(axis=2)] = np.nan
    return points


def boxes(entries: list[Entry], xy: np.ndarray) -> np.ndarray:
    """Each entry's box (N, 4), or else the tightest one round its upper body's joints (N, 14, 2)."""
    box = np.reshape([entry.box() for entry in entries], (-1, 4))
    return np.where(np.isnan(box), tight_boxes(xy), box)


def space_points(entries: list[Entry], names: Sequence[str], unit: float) -> np.ndarray:
    """Joints (N, 14, 3) in metres, from numbers of `unit` metres unless an entry states its own."""
    xyz = np.full((len(entries), len(names), 3), np.nan)
    for points, entry in zip(xyz, entries, strict=True):
        metres = entry.metres_per_unit(unit)
        if entry.has("keypoints_3d"):
            points[:] = entry.points("keypoints_3d", len(names)) * metres
    xyz[~(xyz[..., 2] > 0)] = np.nan
    farthest = np.fmax.reduce(xyz[..., 2], axis=1)
    for row in np.flatnonzero((farthest > FARTHEST) | (farthest < 1 / FARTHEST)):
        raise entries[row].fault(
            f'has "keypoints_3d" {farthest[row]:g} metres from the camera, so their unit is unknown. '
            'State it in "info", as "unit": "m", "cm" or "mm"'
        )
    return to_joints(xyz, names)


def track_ids(entries: list[Entry]) -> np.ndarray:
    """A number (N,) for each entry's "track_id", which may be any name, or `NO_ID`."""
    numbers: dict[str, int] = defaultdict(lambda: len(numbers) + 1)
    names = (entry.text("track_id") if entry.has("track_id") else "-1" for entry in entries)
    return np.array([NO_ID if name == "-1" else numbers[name] for name in names], int)


def file_unit(file: Entry) -> float:
    unit = file.metres_per_unit(1.0)
    return file.part("info").metres_per_unit(unit) if isinstance(file.fields.get("info"), dict) else unit


def _keypoint_names(categories: list[Entry], annotations: list[Entry]) -> Sequence[str]:
    for category in categories:
        if category.has("keypoints"):
            given = category.fields["keypoints"]
            names = [plain_name(str(name)) for name in given] if isinstance(given, list) else []
            if len(set(names) & set(JOINTS)) < 2 or len(set(names)) < len(names):
                raise category.fault(f"does not name each keypoint once, as in: {', '.join(JOINTS)}")
            return names
    return usual_names(annotations, "keypoints")


def _labels(file: Entry, annotations: list[Entry], names: Sequence[str]) -> Labels:
    points = image_points(annotations, "keypoints", names)
    points[points[..., 2] == 0] = np.nan
    points = to_joints(points, names)
    xy = points[..., :2]
    box = boxes(annotations, xy)
    for row in np.flatnonzero(~(box[:, 2:].max(axis=1) > 0)):
        raise annotations[row].fault('has no size. Give it a "bbox" of left, top, width and height')
    xyz = space_points(annotations, names, file_unit(file))
    xyz[np.isnan(xy[..., 0])] = np.nan
    difficult = np.array([entry.flag("difficult") or entry.flag("iscrowd") for entry in annotations], bool)
    return Labels(track_ids(annotations), box, xy, xyz, points[..., 2] > 1, difficult)


def _file_name(image: Entry) -> PurePosixPath:
    name = image.text("file_name") if image.has("file_name") else f"depth/{image.text('id'):0>6}.png"
    return PurePosixPath(PureWindowsPath(name).as_posix())


def _day(image: Entry) -> str | None:
    return next((image.text(key) for key in ("day", "day_id") if image.has(key)), None)


def write_labels(path: Path, examples: Iterable[Example]) -> None:
    """Write the labels of a folder's frames, all 14 joints of them."""
    images: list[dict] = []
    annotations: list[dict] = []
    for index, example in enumerate(examples):
        camera, labels = example.frame.camera, example.labels
        size = {"width": camera.width, "height": camera.height}
        images.append({"id": index, "file_name": f"depth/{index:06}.png"} | size)
        keypoints = np.dstack([labels.xy.round(2), 1 + labels.visible])
        keypoints[np.isnan(labels.xy[..., 0])] = 0
        for row in range(len(labels)):
            annotation = {
                "id": len(annotations) + 1,
                "image_id": index,
                "category_id": 1,
                "bbox": labels.box[row].round(2).tolist(),
                "area": round(float(labels.box[row, 2:].prod())),
                "iscrowd": 0,
                "difficult": bool(labels.difficult[row]),
                "num_keypoints": int(np.count_nonzero(keypoints[row, :, 2])),
                "keypoints": keypoints[row].reshape(3 * J).tolist(),
                "keypoints_3d": np.nan_to_num(labels.xyz[row]).round(4).tolist(),
            }
            annotations.append(
                annotation | ({"track_id": int(labels.ids[row])} if example.frame.sequence else {})
            )
    category = {"id": 1, "name": "person", "keypoints": JOINTS}
    file = {"info": {"unit": "m"}, "categories": [category], "images": images, "annotations": annotations}
    path.write_text(json.dumps(file), encoding="utf-8")
