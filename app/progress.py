"""Messages and progress bars, both on standard error, since standard output may carry a log."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm


def say(message: str) -> None:
    """Print a line without breaking a progress bar."""
    from tqdm import tqdm

    with suppress(OSError):  # its terminal has gone, which is no reason to stop logging
        tqdm.write(message, file=sys.stderr)


def progress_bar(total: float | None, unit: str, **style: Any) -> "tqdm":
    """A bar that shows only on a terminal."""
    from tqdm import tqdm

    return tqdm(total=total, unit=unit, disable=None, dynamic_ncols=True, leave=False, **style)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
