"""Finding and loading the OpenNI2 library."""

import os
import sys
from pathlib import Path

from openni import openni2
from openni.utils import InitializationError

from clavicle.devices.live.driver import Unavailable

_NAMES = {"win32": ["OpenNI2.dll"], "darwin": ["libOpenNI2.dylib"]}
_REMEDIES = {
    "win32": "Install the OpenNI 2 SDK (64-bit)",
    "darwin": "Install the OpenNI 2 SDK",
    "linux": "Install it (`sudo apt install libopenni2-0`)",
}


def folders() -> list[Path]:
    """Where to look. OPENNI2_REDIST, which the SDK's installers set, comes first."""
    named = [os.environ.get(name, "") for name in ("OPENNI2_REDIST64", "OPENNI2_REDIST")]
    named += os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    found = [Path(name) for name in named if name]
    if sys.platform == "win32":
        program_files = Path(os.environ.get("PROGRAMFILES", r"C:\Program Files"))
        return [*found, program_files / "OpenNI2" / "Redist", Path(sys.prefix, "Library", "bin")]
    for prefix in (sys.prefix, "/usr/local", "/usr", "/opt/homebrew", "/opt/local"):
        found += [Path(prefix, name) for name in ("lib", "lib64", "lib/ni2", "lib/OpenNI2")]
        found += sorted(Path(prefix).glob("lib/*-linux-*"))
    return found


def load() -> None:
    """Initialise OpenNI2 from the first library that loads."""
    names = _NAMES.get(sys.platform, ["libOpenNI2.so", "libOpenNI2.so.0"])
    failures = []
    for library in (folder / name for folder in folders() for name in names):
        if library.is_file():
            openni2._dll_name = library.name
            try:
                openni2.initialize(str(library.parent))
                return
            except InitializationError as error:
                failures.append(str(error).splitlines()[1].strip())
    remedy = (
        f"{_REMEDIES.get(sys.platform, 'Install it')}, or set OPENNI2_REDIST to the folder with {names[0]}"
    )
    if failures:
        raise Unavailable(f"The OpenNI2 library or its Drivers folder is broken ({failures[0]}). {remedy}.")
    raise Unavailable(f"The OpenNI2 library is not installed. {remedy}.")
