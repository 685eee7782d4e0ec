"""Model folders: arrays and ONNX graphs, and a manifest that describes them. Nothing in one is code."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.models import format_1
from clavicle.models.manifest import Manifest, Part, checksum, replace_file

SHIPPED = Path(__file__).with_name("shipped")


class ModelFolder:
    """The shipped models, or a folder that `clavicle train` wrote.

    Each part has NAME.npz, NAME.onnx if it is a network, and in NAME.json the options that made it.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = SHIPPED if path is None else Path(path)
        self.manifest = Manifest.read(self.path, format_1.manifest)

    def graph(self, part: str) -> bytes:
        return self._checked(part, f"{part}.onnx")

    def arrays(self, part: str) -> dict[str, np.ndarray]:
        content = self._checked(part, f"{part}.npz")
        try:
            with np.load(io.BytesIO(content), allow_pickle=False) as stored:
                arrays = dict(stored)
        except (ValueError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise self.fault(f"{part}.npz", "is damaged, or is not plain arrays") from error
        return format_1.arrays(part, arrays) if self.manifest.version == 1 else arrays

    def record(self, part: str) -> dict[str, Any]:
        """How a part was made."""
        try:
            return json.loads(self._read(f"{part}.json"))
        except ValueError as error:
            raise self.fault(f"{part}.json", "is damaged") from error

    def hash(self) -> str:
        """Sixteen hexadecimal digits that change with any weight."""
        sums = [self.manifest.parts[name].checksum() for name in sorted(self.manifest.parts)]
        return checksum("".join(sums).encode())[:16]

    def fault(self, file_name: str, what: str) -> ClavicleError:
        return ClavicleError(
            f"{file_name} in the model folder {self.path} {what}. Restore it, or train it again."
        )

    def copy_to(self, path: Path) -> Self:
        """Start another model folder from this one, in the present format."""
        path.mkdir(parents=True, exist_ok=True)
        parts, renewed = {}, self.manifest.version == 1
        for name, part in self.manifest.parts.items():
            files = {file: self._checked(name, file) for file in part.files}
            files |= {f"{name}.npz": _packed(self.arrays(name))} if renewed else {}
            _store(path, name, files, self.record(name))
            parts[name] = replace(part, files={file: checksum(content) for file, content in files.items()})
        replace(self.manifest, parts=parts, version=Manifest.version).write(path)
        return type(self)(path)

    def write(
        self,
        part: str,
        arrays: Mapping[str, np.ndarray],
        made_by: Mapping[str, Any],
        graph: bytes | None = None,
    ) -> None:
        """Store a part that was trained behind this folder's others."""
        files = {f"{part}.npz": _packed(arrays)} | ({f"{part}.onnx": graph} if graph else {})
        _store(self.path, part, files, made_by)
        stored = Part(
            {file: checksum(content) for file, content in files.items()}, self.manifest.before(part)
        )
        self.describe(parts=self.manifest.parts | {part: stored})

    def describe(self, **changes: Any) -> None:
        """Change fields of the manifest."""
        self.manifest = replace(self.manifest, **changes)
        self.manifest.write(self.path)

    def _read(self, file_name: str) -> bytes:
        try:
            return (self.path / file_name).read_bytes()
        except OSError as error:
            raise self.fault(file_name, f"cannot be read: {error.strerror}") from error

    def _checked(self, part: str, file_name: str) -> bytes:
        if part not in self.manifest.parts or file_name not in self.manifest.parts[part].files:
            raise self.fault(file_name, "is missing")
        content = self._read(file_name)
        is_whole = checksum(content) == self.manifest.parts[part].files[file_name]
        if not is_whole or (self.manifest.version == 1 and format_1.is_damaged(content)):
            raise self.fault(file_name, "is damaged, or is from another model")
        return content


def _packed(arrays: Mapping[str, np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _store(folder: Path, part: str, files: Mapping[str, bytes], made_by: Mapping[str, Any]) -> None:
    for name, content in {**files, f"{part}.json": (json.dumps(made_by, indent=1) + "\n").encode()}.items():
        replace_file(folder / name, content)
