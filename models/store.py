"""Model folders: arrays and ONNX graphs, each with a record of how it was made. Nothing in one is code."""

import hashlib
import io
import json
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from clavicle.core.errors import ClavicleError

SHIPPED = Path(__file__).with_name("shipped")
MANIFEST, FORMAT, VERSION = "model.json", "clavicle-model", 1
SUFFIXES = {".json", ".npz", ".onnx"}


class ModelFolder:
    """The shipped models, or a folder that `clavicle train` wrote."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = SHIPPED if path is None else Path(path)
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            kind, version = manifest["format"], manifest["version"]
        except (OSError, ValueError, KeyError, TypeError):
            kind = version = None
        if kind != FORMAT:
            raise ClavicleError(
                f"{self.path} is not a model folder: it has no readable {MANIFEST}. "
                "Name a folder that `clavicle train` wrote."
            )
        if version != VERSION:
            raise ClavicleError(
                f"{self.path} has model format version {version}, and this Clavicle reads version "
                f"{VERSION}. Upgrade Clavicle."
            )

    def copy_to(self, path: Path) -> Self:
        """Start another model folder from this one."""
        path.mkdir(parents=True, exist_ok=True)
        if not path.samefile(self.path):
            for file in self._files():
                shutil.copyfile(file, path / file.name)
        return type(self)(path)

    def read(self, file_name: str) -> bytes:
        try:
            return (self.path / file_name).read_bytes()
        except OSError as error:
            raise ClavicleError(
                f"Cannot read {file_name} in the model folder {self.path}: {error.strerror}. "
                "Restore it, or train it again."
            ) from error

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        try:
            with np.load(io.BytesIO(self.read(f"{name}.npz")), allow_pickle=False) as arrays:
                return dict(arrays)
        except (ValueError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise ClavicleError(
                f"{name}.npz in the model folder {self.path} is damaged, or is not plain arrays. "
                "Restore it, or train it again."
            ) from error

    def write(self, name: str, arrays: Mapping[str, np.ndarray], made_by: Mapping[str, Any]) -> None:
        """Store NAME.npz, and in NAME.json the command and figures that made it."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        self.write_bytes(f"{name}.npz", buffer.getvalue())
        self.write_bytes(f"{name}.json", (json.dumps(made_by, indent=1) + "\n").encode())

    def write_bytes(self, file_name: str, content: bytes) -> None:
        """Replace a file whole, or not at all."""
        partial = self.path / f"{file_name}.partial"
        partial.write_bytes(content)
        partial.replace(self.path / file_name)

    def hash(self) -> str:
        """Sixteen hexadecimal digits that change with any weight."""
        digest = hashlib.sha256()
        for file in self._files():
            if file.suffix != ".json":
                digest.update(file.read_bytes())
        return digest.hexdigest()[:16]

    def _files(self) -> list[Path]:
        return sorted(file for file in self.path.iterdir() if file.suffix in SUFFIXES)
