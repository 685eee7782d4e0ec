"""Files that are written as a run goes on, and that no other run may touch meanwhile."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

from clavicle.core.errors import ClavicleError

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        """Windows bars readers from a locked byte, so take one that is never written."""
        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        os.lseek(descriptor, 2**40, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
        finally:
            os.lseek(descriptor, position, os.SEEK_SET)
        return True

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # some network file systems have no locks at all
            return not isinstance(error, BlockingIOError)
        return True


def in_use(path: Path) -> bool:
    """Whether a run is writing this file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return not _try_lock(file.fileno())
    return False


def in_use_error(path: Path) -> ClavicleError:
    return ClavicleError(f"Another run is writing {path}. Stop that one first, or choose another name.")


def cannot_write(path: Path | str, error: OSError, kept: str = "") -> ClavicleError:
    """`kept` is a sentence on what was saved before."""
    remedy = "Choose another place."
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        remedy = "Free some space, or choose another place."
    elif error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        remedy = "Choose a place that you have permission to write to."
    return ClavicleError(
        " ".join(filter(None, [f"Cannot write {path}: {error.strerror or error}.", kept, remedy]))
    )


class OutputFile:
    """Unbuffered, and locked until it is closed. Its methods raise `OSError`.

    A file that is to be replaced keeps its permissions, and its contents until the first `append`. A new one
    that nothing was appended to is removed on closing.
    """

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self.size = path, 0
        self._is_new = not path.exists()
        self._is_regular = self._is_new or path.is_file()  # and not a pipe or a device
        if not (overwrite or self._is_new) and self._is_regular:
            raise FileExistsError(errno.EEXIST, "it exists")
        mode = "xb" if self._is_new else "r+b" if self._is_regular else "wb"
        self._file = (
            path.resolve().open(mode, buffering=0) if self._is_regular else path.open(mode, buffering=0)
        )
        if self._is_regular and not _try_lock(self._file.fileno()):
            self._file.close()
            raise in_use_error(path)

    def append(self, data: bytes) -> int:
        """Write all of the data or none of it, and return its position."""
        position, rest = self.size, memoryview(data)
        if self._is_regular:
            self._check_intact()
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except BaseException:
            with suppress(OSError):
                self._file.truncate(self._file.seek(position))
            raise
        self.size += len(data)
        return position

    def patch(self, position: int, data: bytes) -> None:
        """Replace bytes that were appended."""
        self._file.seek(position)
        self._file.write(data)
        self._file.seek(self.size)

    def close(self) -> None:
        if not self._file.closed:
            self._file.close()
            if self._is_new and not self.size:
                self.path.resolve().unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_intact(self) -> None:
        status = os.fstat(self._file.fileno())
        if not self.size:
            self._file.truncate(0)
        elif status.st_size != self.size:
            raise ClavicleError(f"Another program changed {self.path} while it was being written.")
        if not status.st_nlink:
            raise ClavicleError(f"{self.path} was deleted or replaced while it was being written.")
