"""Starts Qt, or says why it can't. Left to itself, Qt aborts the process."""

import ctypes
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from clavicle.core.errors import ClavicleError

if TYPE_CHECKING:
    from PyQt5.QtWidgets import QApplication

PACKAGES = (
    "libdbus-1-3 libfontconfig1 libgl1 libglib2.0-0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 "
    "libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xfixes0 libxcb-xinerama0 libxkbcommon-x11-0"
)
NO_WINDOW = "Or work without the window: clavicle SOURCE --no-gui --log OUT.jsonl"
_NEEDS_X = sys.platform not in ("win32", "darwin")


def check_libraries() -> None:
    """Load Qt in the order that it needs, with its X11 plugin where that will be used."""
    import cv2  # noqa: F401

    import clavicle.core.runtime  # noqa: F401  (on Windows, ONNX Runtime fails to load after PyQt5)

    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):  # opencv-python points them at its own Qt
        if "cv2" in Path(os.environ.get(name, "")).parts:
            del os.environ[name]
    try:
        from PyQt5 import QtCore, QtWidgets  # noqa: F401

        plugin = Path(
            QtCore.QLibraryInfo.location(QtCore.QLibraryInfo.PluginsPath), "platforms", "libqxcb.so"
        )
        if _NEEDS_X and os.environ.get("QT_QPA_PLATFORM", "xcb") == "xcb" and plugin.exists():
            ctypes.CDLL(str(plugin))
    except ModuleNotFoundError as error:  # there is no wheel for Linux on Arm
        raise ClavicleError(
            "The window needs PyQt5, which is not installed. Take conda-forge's pyqt, or your distribution's "
            f"python3-pyqt5 and python3-pyqt5.qtsvg in a venv with --system-site-packages.\n{NO_WINDOW}"
        ) from error
    except (ImportError, OSError) as error:
        advice = f"On Debian or Ubuntu, run: sudo apt install {PACKAGES}" if _NEEDS_X else "Reinstall PyQt5."
        raise ClavicleError(f"The window lacks a library ({error}).\n{advice}\n{NO_WINDOW}") from error


def start_qt() -> "QApplication":
    if _NEEDS_X and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise ClavicleError(
            f"There is no display for the window. Run it on a desktop, or connect with ssh -X.\n{NO_WINDOW}"
        )
    check_libraries()
    from PyQt5.QtCore import Qt, QtFatalMsg, qInstallMessageHandler
    from PyQt5.QtWidgets import QApplication

    if (running := QApplication.instance()) is not None:
        return running
    if _NEEDS_X:
        os.environ.setdefault("QT_XCB_GL_INTEGRATION", "none")  # unused, and a broken driver could crash
        # Without it Qt names X windows from its arguments, which crashes a distribution's newer PyQt5.
        os.environ.setdefault("RESOURCE_NAME", "clavicle")
        if not os.environ.get("DISPLAY"):
            os.environ.setdefault("QT_QPA_PLATFORM", "wayland")
    said: list[str] = []

    def listen(kind: int, _: object, message: str) -> None:
        if kind == QtFatalMsg:  # Qt aborts once this returns, and no exception gets past it
            cause = next((line for line in said if "XDG_" not in line), message).splitlines()[0].strip(" .")
            advice = "Check that DISPLAY names a running desktop, and unset QT_QPA_PLATFORM."
            print(
                f"clavicle: The window cannot open: {cause}. {advice}\n{NO_WINDOW}",
                file=sys.stderr,
                flush=True,
            )
            os._exit(1)
        said.append(message)

    QApplication.setAttribute(Qt.AA_EnableHighDpiScaling)
    QApplication.setAttribute(Qt.AA_UseHighDpiPixmaps)
    if not _NEEDS_X:  # Windows's 125% is meant, while an X server's 104% is an accident that would blur
        QApplication.setHighDpiScaleFactorRoundingPolicy(Qt.HighDpiScaleFactorRoundingPolicy.PassThrough)
    previous = qInstallMessageHandler(listen)
    application = QApplication(["clavicle"])
    qInstallMessageHandler(previous)
    return application
