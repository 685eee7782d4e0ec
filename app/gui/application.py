"""Runs a window until it closes."""

import os
import signal
import sys
from contextlib import ExitStack

from PyQt5.QtCore import QEventLoop, QTimer

from clavicle.app.gui.playback.session import explain
from clavicle.app.gui.window import Window
from clavicle.app.stopping import stopping_signals
from clavicle.core.errors import ClavicleError

PATIENCE = 3.0  # seconds for the loop to end once the window has closed
SWITCH_INTERVAL = 0.0005  # seconds that the pipeline may wait for the interpreter while the views are drawn


def run_window(window: Window) -> None:
    """Raises `ClavicleError` if what the command line asked for failed."""

    def close(*_: object) -> None:  # the window's timer lets Python see the signal
        QTimer.singleShot(0, window.close)

    with ExitStack() as stack:
        for number in stopping_signals():
            stack.callback(signal.signal, number, signal.signal(number, close))
        stack.callback(setattr, sys, "excepthook", sys.excepthook)  # without a hook of ours, PyQt aborts
        sys.excepthook = lambda _, error, __: window.banner.alarm(explain(error))
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_INTERVAL)
        loop = QEventLoop()  # the application's own leaves a quit behind, which ends every later loop
        window.closed.connect(loop.quit)
        window.show()
        window.activateWindow()  # for the keys, where no window manager does it
        window.start()
        loop.exec()
        ended = window.session is None or window.session.wait(PATIENCE)
    if window.first is not None and window.first.failure:
        raise ClavicleError(window.first.failure)
    if not ended:  # it is compiling, or in a driver, and would crash as Python shuts down. No file is open.
        sys.stdout.flush()
        os._exit(0)
