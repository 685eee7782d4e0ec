"""Writing files without losing any."""

import glob
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from clavicle.core.errors import ClavicleError


def check_output(path: Path, overwrite: bool, *inputs: str | Path | None) -> None:
    """Refuse to write over one of the inputs or, unless asked to, over any file."""
    if path.is_dir():
        raise ClavicleError(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise ClavicleError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
    if path.is_file():
        if any(other and Path(other).exists() and path.samefile(other) for other in inputs):
            raise ClavicleError(f"{path} is also the input. Choose another name for the output.")
        if not overwrite:
            raise ClavicleError(f"{path} already exists. Choose another name, or add --overwrite.")


def cannot_write(path: Path | str, error: OSError, kept: str = "") -> ClavicleError:
    return ClavicleError(
        f"Cannot write {path}: {error.strerror or error}. {kept}Free some space, or choose another place."
    )


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A scratch file beside `path`, which takes its place only if the block succeeds."""
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def remove_partial(path: Path) -> None:
    """Clear away what `atomically` left when its process was killed."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.????????.partial"):
        scratch.unlink(missing_ok=True)


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """A folder for use on the way to `path`, on its disk, since the system's own may be held in memory."""
    try:
        with TemporaryDirectory(".partial", f".{path.name}.", path.parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise cannot_write(path, error) from error
