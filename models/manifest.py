"""model.json: all that the code must know of a model folder, besides its weights."""

import hashlib
import json
import math
import shutil
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from clavicle.core.confidence import Calibration
from clavicle.core.errors import ClavicleError
from clavicle.core.skeleton import JOINTS, PARENTS

MANIFEST, FORMAT = "model.json", "clavicle-model"
METHODS = ("default", "paper")
# Each part learns from the outputs, and so the mistakes, of these. Every part comes after those that it
# names.
TRAINED_BEHIND: dict[str, tuple[str, ...]] = {
    "trunk": (),
    "crop": ("trunk",),
    "judge": ("trunk", "crop"),
    "structure": ("judge",),
    "empty": ("structure",),
    "forest": (),
    "arms": ("structure", "forest"),
    "templates": (),
}
SKELETON = {
    joint: JOINTS[parent] if parent >= 0 else None for joint, parent in zip(JOINTS, PARENTS, strict=True)
}


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def replace_file(path: Path, content: bytes) -> None:
    """Whole or not at all, and with the permissions that it had."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)


@dataclass(frozen=True)
class Part:
    files: dict[str, str]  # each name's SHA-256
    trained_behind: dict[str, str]  # each part's checksum at the time; none is known from format 1

    def checksum(self) -> str:
        return checksum("".join(self.files[name] for name in sorted(self.files)).encode())[:16]


@dataclass(frozen=True)
class Manifest:
    """Its fields are the keys of model.json.

    Attributes
    ----------
    skeleton : dict
        Each joint's parent, in the order of the networks' outputs.
    focal : float
        The focal length, in pixels, at which the trunk sees every camera.
    stride : int
        Pixels to a cell of the trunk's output.
    widths : dict of list of int
        The sizes of each network's layers.
    confidence : dict of Calibration
        For each method.
    """

    skeleton: dict[str, str | None]
    focal: float
    stride: int
    widths: dict[str, list[int]]
    confidence: dict[str, Calibration]
    parts: dict[str, Part]
    version: int = 2

    @classmethod
    def read(cls, folder: Path, of_format_1: Callable[[Path], Self]) -> Self:
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            kind, version = fields.pop("format"), fields["version"]
        except (OSError, ValueError, AttributeError, KeyError, TypeError):
            kind = version = None
        if kind != FORMAT:
            raise ClavicleError(
                f"{folder} is not a model folder: it has no readable {MANIFEST}. "
                "Name a folder that `clavicle train` wrote."
            )
        if version not in (1, cls.version):
            raise ClavicleError(
                f"{folder} has model format version {version}, and this Clavicle reads up to version "
                f"{cls.version}. Upgrade Clavicle."
            )
        try:
            return of_format_1(folder) if version == 1 else cls._parsed(fields)._checked(folder)
        except (ValueError, AttributeError, KeyError, TypeError) as error:
            raise ClavicleError(
                f"{folder / MANIFEST} is damaged ({error}). Restore it, or train it again."
            ) from error

    @classmethod
    def _parsed(cls, fields: dict) -> Self:
        confidence = {method: Calibration(**fields["confidence"][method]) for method in METHODS}
        parts = {name: Part(**part) for name, part in fields["parts"].items()}
        for name, part in parts.items():
            if name not in TRAINED_BEHIND or part.files.keys() - {f"{name}.npz", f"{name}.onnx"}:
                raise ValueError(f"it lists an unknown part or file under {name!r}")
        sizes = [
            fields["focal"],
            fields["stride"],
            *(x for each in confidence.values() for x in vars(each).values()),
        ]
        if not all(0 < size < math.inf for size in sizes):
            raise ValueError("the focal length, the stride and the calibration must be positive")
        fields |= {"focal": float(fields["focal"]), "confidence": confidence, "parts": parts}
        return cls(**fields)

    def _checked(self, folder: Path) -> Self:
        if list(self.skeleton.items()) != list(SKELETON.items()):
            raise ClavicleError(
                f"{folder} holds a model of another skeleton. Train it again with this Clavicle."
            )
        return self

    def write(self, folder: Path) -> None:
        fields = {"format": FORMAT, "version": self.version} | asdict(self)
        replace_file(folder / MANIFEST, (json.dumps(fields, indent=1) + "\n").encode())

    def before(self, part: str) -> dict[str, str]:
        """The checksums of the parts that this one would be trained behind now."""
        return {name: self.parts[name].checksum() for name in TRAINED_BEHIND[part] if name in self.parts}

    def stale(self) -> list[str]:
        """The parts that were trained behind others than those now here."""
        return [
            name for name, part in self.parts.items() if part.trained_behind not in ({}, self.before(name))
        ]

    def with_dependents(self, parts: Iterable[str]) -> list[str]:
        """These parts and all of this model's that learn from them, in the order of training."""
        chosen = set(parts)
        for name, earlier in TRAINED_BEHIND.items():
            if name in self.parts and chosen.intersection(earlier):
                chosen.add(name)
        return [name for name in TRAINED_BEHIND if name in chosen]
