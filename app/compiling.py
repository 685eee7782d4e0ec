"""The first run, on which numba compiles the kernels and caches them."""

import atexit
import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

NOTICE = "Compiling for this computer. It takes up to a minute, on the first run only."


def announcing_compilation(announce: Callable[[str], object]) -> AbstractContextManager[object]:
    """Within the block, announce it once if a kernel has to be compiled and is not just loaded."""
    from numba.core import event

    class Announcer(event.Listener):
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                announce(NOTICE)

        def on_end(self, _: object) -> None:
            pass

    return event.install_listener("numba:compile", Announcer())


def ensure_kernel_cache() -> None:
    """Give numba a private, temporary cache where it would otherwise refuse to load any kernel.

    From a read-only install it caches in the user's home, but a service's account may have none.
    """
    if os.access(Path(__file__).parent, os.W_OK):
        return
    import tempfile

    import numba

    try:
        numba.njit(cache=True)(ensure_kernel_cache)  # looks for a place, and compiles nothing
    except RuntimeError:
        numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="clavicle-")
        atexit.register(shutil.rmtree, numba.config.CACHE_DIR, ignore_errors=True)
