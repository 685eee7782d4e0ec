"""Writing files without losing any."""

import glob
import os
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from clavicle.core.errors import ClavicleError
from clavicle.devices.output_file import cannot_write, in_use, in_use_error


def check_output(path: Path, overwrite: bool, *inputs: str | Path | None) -> None:
    """Refuse to write over one of the inputs or, unless asked to, over any file."""
    if path.is_dir():
        raise ClavicleError(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise ClavicleError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
    if path.is_file():
        if any(other and Path(other).exists() and path.samefile(other) for other in inputs):
            raise ClavicleError(f"{path} is also the input. Choose another name for the output.")
        if in_use(path):
            raise in_use_error(path)
        if not overwrite:
            raise ClavicleError(f"{path} already exists. Choose another name, or add --overwrite.")


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A scratch file beside `path`, which takes its place and its permissions only if the block succeeds."""
    target = path.resolve()
    scratch = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        old = target.stat() if target.exists() else None
        if old:
            scratch.touch(stat.S_IRUSR | stat.S_IWUSR)
        yield scratch
        if in_use(target):
            raise in_use_error(path)
        if old:
            # Windows has no owners, and an ordinary user cannot give a file away.
            with suppress(AttributeError, PermissionError):
                os.chown(scratch, old.st_uid, old.st_gid)
            scratch.chmod(stat.S_IMODE(old.st_mode))
        scratch.replace(target)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def remove_partial(path: Path) -> None:
    """Clear away the logs that `atomically` left when its process was killed."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.????????.partial"):
        if not in_use(scratch):
            scratch.unlink(missing_ok=True)


def expanded(names: Iterable[str]) -> list[str]:
    """With patterns such as *.oni replaced by the paths that match, which Windows's shells do not do."""
    matches = ([name] if os.path.lexists(name) else sorted(glob.glob(name)) or [name] for name in names)  # noqa: PTH207
    return [match for each in matches for match in each]


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """A folder for use on the way to `path`, on its disk, since the system's own may be held in memory."""
    try:
        with TemporaryDirectory(".partial", f".{path.name}.", path.parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise cannot_write(path, error) from error
