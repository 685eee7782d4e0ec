"""Makes the process safe to run in, whatever started it."""

import io
import os
import sys

from clavicle.core.errors import ClavicleError

LEAST_ADDRESS_SPACE = 1_000_000  # kB, as `ulimit -v` counts. Under it, OpenBLAS retries for ever.


def prepare_streams() -> None:
    """Fill the place of a closed stream, which a log would otherwise take; and let any name be printed."""
    for name in "stdin", "stdout", "stderr":  # in this order, since each takes the lowest free descriptor
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115, PTH123
        elif name != "stdin" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def check_address_space() -> None:
    if sys.platform == "win32":
        return
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit != resource.RLIM_INFINITY and limit // 1024 < LEAST_ADDRESS_SPACE:
        raise ClavicleError(
            f"The address space is limited to {limit // 1024} kB, and Clavicle needs {LEAST_ADDRESS_SPACE}. "
            "Raise `ulimit -v`. To bound the memory that is really used, use systemd's MemoryMax."
        )
