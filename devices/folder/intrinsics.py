"""The intrinsics that Open3D, ROS, OpenCV and RealSense's tools leave beside a folder's frames."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from clavicle.core.errors import ClavicleError

LARGEST_FILE, MOST_FILES, DEEPEST = 200_000, 40, 4  # bytes; of each folder; levels of nesting
_CANDIDATE = re.compile(r"[^.].*\.(json|ya?ml)|.*(intrin|camera|calib|metadata).*\.(txt|csv)", re.IGNORECASE)
_SURELY_INTRINSICS = re.compile(r"intrinsic|camera_?info", re.IGNORECASE)
_NAMES_A_MATRIX = re.compile(r"(camera|intrinsic)_matrix")
_COLOR = re.compile(r"colou?r|rgb", re.IGNORECASE)
_NUMBER = r"[-+]?\d[\d.]*(?:e[-+]?\d+)?"
_MATRICES = ("intrinsic_matrix", "camera_matrix", "k", "intrinsics")
_SYNONYMS = {
    "ppx": "cx",
    "ppy": "cy",
    "image_width": "width",
    "image_height": "height",
    "resolution x": "width",
    "resolution y": "height",
    "d": "distortion_coefficients",
}
_OPENCV_MODELS = ("plumb_bob", "rational_polynomial")


@dataclass(frozen=True)
class Calibration:
    """One lens in a file. `fields` are named as in camera.json, and `label` tells which stream it is of."""

    file: Path
    label: str
    fields: dict[str, float]
    distortion: tuple[float, ...] = ()

    def fits(self, size: tuple[int, int]) -> bool:
        return (self.fields.get("width", size[0]), self.fields.get("height", size[1])) == size

    @property
    def rank(self) -> int:
        """The depth's own lens comes first, and the colour's last: it serves depth that is aligned to it."""
        return 2 * bool(_COLOR.search(self.label)) - 3 * ("depth" in self.label.lower())


def find_calibration(folders: list[Path], size: tuple[int, int]) -> Calibration | None:
    """That of depth pictures of this width and height, if a file in these folders has one."""
    texts = {file: file.read_text(encoding="utf-8-sig", errors="replace") for file in _candidates(folders)}
    found = [lens for file, text in texts.items() for lens in parse_calibrations(file, text)]
    for file, text in texts.items():
        if not found and (_SURELY_INTRINSICS.search(file.name) or _NAMES_A_MATRIX.search(text)):
            raise ClavicleError(f"Cannot find fx, fy, cx and cy in {file}. Correct it, or give --fx.")
    fitting = [each for each in found if each.fits(size)]
    if found and not fitting:
        raise other_size(found[0].file, found[0].fields, size)
    best = [each for each in fitting if each.rank == min(other.rank for other in fitting)]
    for other in best[1:]:
        if abs(other.fields["fx"] / best[0].fields["fx"] - 1) > 0.01:
            raise ClavicleError(
                f"{best[0].file} and {other.file.name} give different lenses for these pictures. "
                "Keep only the depth's, or give --fx."
            )
    return best[0] if best else None


def other_size(file: Path, fields: dict[str, Any], size: tuple[int, int]) -> ClavicleError:
    return ClavicleError(
        f"{file} describes images of {fields.get('width', size[0]):g}x{fields.get('height', size[1]):g} "
        f"pixels, but the depth pictures have {size[0]}x{size[1]}. Correct its size and intrinsics, "
        "or give --fx."
    )


def _candidates(folders: list[Path]) -> Iterator[Path]:
    for folder in dict.fromkeys(folders):
        files = sorted(file for file in folder.iterdir() if _CANDIDATE.fullmatch(file.name))
        files.sort(key=lambda file: not _SURELY_INTRINSICS.search(file.name))
        yield from (
            file for file in files[:MOST_FILES] if file.is_file() and file.stat().st_size < LARGEST_FILE
        )


def parse_calibrations(file: Path, text: str) -> list[Calibration]:
    """Every lens that a file describes; none if it is some other kind of file."""
    lenses = []
    for label, entry in [*_structured(text), *_listed(text)]:
        with suppress(KeyError, TypeError, ValueError):
            lenses.append(Calibration(file, f"{file.stem} {label}", _fields(entry), _distortion(entry)))
    return lenses


def _structured(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The mappings in JSON or YAML, each with the keys that lead to it."""

    def mappings(node: Any, label: str, depth: int) -> Iterator[tuple[str, dict[str, Any]]]:
        if isinstance(node, dict) and depth < DEEPEST:
            yield label, _named(node)
            for key, child in node.items():
                yield from mappings(child, f"{label} {key}", depth + 1)

    with suppress(yaml.YAMLError, RecursionError):
        # OpenCV's first line is not valid YAML, and `rostopic echo` prints a document for each message.
        documents = yaml.load_all(re.sub(r"^%YAML.*", "", text).expandtabs(2), yaml.BaseLoader)
        yield from mappings(next(documents, None), "", 0)


def _listed(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The lenses in RealSense's listings and exports, or a bare matrix."""
    if re.fullmatch(r"[-+\d.e\s,\[\]]+", text):
        yield "", {"k": re.findall(_NUMBER, text)}
    for block in text.split("Intrinsic of"):  # rs-enumerate-devices -c, or the Viewer's metadata
        pairs = re.findall(rf"^\s*([a-z ]+)[:,]\s*({_NUMBER})\s*$", block, re.IGNORECASE | re.MULTILINE)
        yield "".join(re.findall(r'^ "\w+', block)), _named(dict(pairs))
    rectified: dict[str, dict[str, str]] = {}  # the Viewer's calibration
    for mode, key, value in re.findall(rf'"rectified\.(\d+)\.(\w+)":\s*"?({_NUMBER})', text):
        rectified.setdefault(mode, {})[key] = value
    yield from (("depth", _named(entry)) for entry in rectified.values())
    for values in re.findall(r"(\d+)x(\d+)\s+p\[(\S+) (\S+)\]\s+f\[(\S+) (\S+)\]", text):  # as the SDK prints
        yield "", dict(zip(("width", "height", "cx", "cy", "fx", "fy"), values, strict=True))


def _named(entry: dict[Any, Any]) -> dict[str, Any]:
    keys = (str(key).strip().lower() for key in entry)
    return {_SYNONYMS.get(key, key): value for key, value in zip(keys, entry.values(), strict=True)}


def _numbers(value: Any) -> np.ndarray:
    """From a list, a list of rows, or OpenCV's and ROS's {rows, cols, data}."""
    value = value["data"] if isinstance(value, dict) else value
    if len(value) > 16 or any(
        isinstance(row, list) and not all(isinstance(x, str) for x in row) for row in value
    ):
        raise ValueError("not a small matrix")
    return np.array(value, float).ravel()


def _fields(entry: dict[str, Any]) -> dict[str, float]:
    if "fx" not in entry:
        values = _numbers(entry[next((key for key in _MATRICES if key in entry), "k")])
        matrix = values.reshape(4, 4)[:3, :3] if len(values) == 16 else values.reshape(3, 3)
        matrix = matrix.T if matrix[2, 0] else matrix  # Open3D lists it column by column
        if matrix[2].tolist() != [0, 0, 1]:
            raise ValueError("not a camera matrix")
        entry = entry | {"fx": matrix[0, 0], "fy": matrix[1, 1], "cx": matrix[0, 2], "cy": matrix[1, 2]}
    stated = [
        "fx",
        "fy",
        "cx",
        "cy",
        *(key for key in ("width", "height", "depth_scale", "fps") if key in entry),
    ]
    return {key: float(entry[key]) for key in stated}


def _distortion(entry: dict[str, Any]) -> tuple[float, ...]:
    if entry.get("distortion_model", "plumb_bob") not in _OPENCV_MODELS:
        return ()
    coefficients = _numbers(entry.get("distortion_coefficients", []))
    return tuple(coefficients.tolist()) if len(coefficients) in (4, 5, 8) and coefficients.any() else ()
