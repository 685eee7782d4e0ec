"""What the writers of recordings share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices.description import to_json
from clavicle.devices.output_file import cannot_write
from clavicle.devices.source import SourceInfo


class Writer(ABC):
    """Stores frames as they come, so that a crash or a full disk costs only the one in hand.

    Times are stored from the first frame written, and the start time moves with it. A writer that is
    closed without a frame leaves nothing behind.
    """

    def __init__(self, path: Path, info: SourceInfo, color: bool, overwrite: bool) -> None:
        self.path, self.info = path, info
        self.color = color and info.has_color
        self.frames = 0
        self._origin = 0.0
        self._closed = False
        if not path.parent.is_dir():
            raise ClavicleError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
        with self._explained():
            self._create(overwrite)

    def write(self, frame: Frame) -> None:
        """Append a frame of the source."""
        camera = self.info.camera
        if frame.depth.shape != (camera.height, camera.width):
            raise ValueError(f"a frame of shape {frame.depth.shape} does not belong to {camera}")
        with self._explained():
            if not self.frames:
                self._origin = frame.time
                self._begin(frame, to_json(replace(self.info, captured=self._captured(frame))))
            self._append(frame, frame.time - self._origin)
        self.frames += 1

    def close(self) -> None:
        """Finish the recording."""
        if not self._closed:
            self._closed = True
            with self._explained():
                self._finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        with suppress(*([ClavicleError] if kind else [])):  # the first failure is the one to report
            self.close()

    @abstractmethod
    def _create(self, overwrite: bool) -> None: ...

    @abstractmethod
    def _begin(self, first: Frame, description: bytes) -> None: ...

    @abstractmethod
    def _append(self, frame: Frame, time: float) -> None: ...

    @abstractmethod
    def _finish(self) -> None: ...

    def _captured(self, first: Frame) -> datetime | None:
        if first.utc is not None:
            return datetime.fromtimestamp(first.utc, UTC)
        return self.info.captured and self.info.captured + timedelta(seconds=first.time)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileExistsError as error:
            raise ClavicleError(f"{self.path} exists. Choose another name, or add --overwrite.") from error
        except OSError as error:
            kept = f"The {self.frames} frames before that are kept." if self.frames else ""
            raise cannot_write(self.path, error, kept) from error
