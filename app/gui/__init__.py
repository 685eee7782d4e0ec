"""The desktop window. Qt is imported only once it is known to work."""

import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from clavicle.app.gui.display import start_qt
from clavicle.core.errors import ClavicleError

if TYPE_CHECKING:
    import numpy as np

    from clavicle.app.settings import Settings


@dataclass(frozen=True, eq=False)
class WindowTiming:
    """`latency_ms` runs, for each frame shown, from when it fell due until its overlay was drawn."""

    fps: float
    latency_ms: "np.ndarray"
    dropped: int


def launch(settings: "Settings") -> int:
    """Show the window until it is closed. Raises `ClavicleError` where it can't be shown."""
    application = start_qt()
    from clavicle.app.gui import theme
    from clavicle.app.gui.application import run_window
    from clavicle.app.gui.preferences import Preferences
    from clavicle.app.gui.window import Window

    theme.apply(application)
    run_window(Window(settings, Preferences()))
    return 0


def time_window(settings: "Settings", frames: int = 300, *, plots: bool = False) -> WindowTiming:
    """Play so many frames in a window with the default look, and with a person's plots if asked."""
    application = start_qt()
    import numpy as np

    from clavicle.app.gui import theme
    from clavicle.app.gui.application import run_window
    from clavicle.app.gui.preferences import Preferences
    from clavicle.app.gui.window import Window

    shown: list[tuple[float, float]] = []

    def count(latency: float) -> None:
        shown.append((time.perf_counter(), latency))
        if plots and window.workspace.look.selected is None:
            window.workspace.select_next()

    theme.apply(application)
    with tempfile.TemporaryDirectory() as folder:
        settings = replace(settings, frames=frames, loop=True)
        window = Window(settings, Preferences(str(Path(folder, "window.ini"))))
        window.frame_shown.connect(count)
        run_window(window)
    if len(shown) < 2 or window.first is None:
        raise ClavicleError("The window showed too few frames to time. Give it more, and leave it open.")
    when, latency = np.array(shown).T
    return WindowTiming((len(shown) - 1) / (when[-1] - when[0]), 1000 * latency, window.first.dropped)
