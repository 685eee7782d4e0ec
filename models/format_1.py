"""Model folders of format 1, which describe nothing, as format 2 sees them."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from clavicle.core.confidence import Calibration
from clavicle.core.observations import ISOTROPIC, LIKELY
from clavicle.core.skeleton import UPPER_JOINTS, J
from clavicle.core.structures.suppression import PERSON_CUES
from clavicle.models.manifest import METHODS, SKELETON, TRAINED_BEHIND, Manifest, Part, checksum

RENAMED = {"merit": "unary", "spread": "error", "least_chance": "least_score"}
LONGEST_ZEROS = 16384  # bytes


def manifest(folder: Path) -> Manifest:
    parts: dict[str, Part] = {}
    for name in TRAINED_BEHIND:
        files = {}
        for file_name in f"{name}.npz", f"{name}.onnx":
            with suppress(OSError):  # whoever needs the file says that it is missing
                files[file_name] = checksum((folder / file_name).read_bytes())
        parts |= {name: Part(files, {})} if files else {}
    widths = {"trunk": [16, 32, 64, 96, 128, 48], "judge": [96, 64, 128]}
    confidence = dict.fromkeys(METHODS, Calibration(0.253, 2.3))
    return Manifest(SKELETON, 176.0, 4, widths, confidence, parts, version=1)


def is_damaged(content: bytes) -> bool:
    """These files have no checksums, but lost blocks show as more zeros than any weights hold."""
    return bytes(LONGEST_ZEROS) in content


def arrays(part: str, stored: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    renamed = {
        RENAMED.get(name, name).replace("trunk_layer", "torso_layer"): each for name, each in stored.items()
    }
    if part == "structure":
        renamed["elongation"] = np.tile(
            [np.log(ISOTROPIC), -1, 1, 0, 0, 0, 0], (J, 1)
        )  # the ratio of the judge's scales
        renamed["gain"], renamed["still_threshold"] = np.ones(J), np.array(LIKELY)
        renamed["person"] = np.append(stored.get("person", []), np.zeros(PERSON_CUES))[:PERSON_CUES]
    if part == "arms" and np.shape(stored.get("lengths", 0)) == UPPER_JOINTS.shape:
        renamed["lengths"] = np.zeros(J)
        renamed["lengths"][UPPER_JOINTS] = stored["lengths"]
    return renamed
