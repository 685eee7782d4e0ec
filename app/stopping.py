"""Ending a run cleanly on Ctrl-C or SIGTERM."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from clavicle.devices.source import Source


@contextmanager
def stop_on_signals(source: Source) -> Iterator[threading.Event]:
    """An event that SIGINT or SIGTERM sets, so that a loop can stop between frames.

    A live source is closed too, since it may be waiting for a lost camera. A second signal interrupts.
    """
    stop = threading.Event()

    def request_stop(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()
        if source.info.frames is None:  # on another thread: this one may hold the source's locks
            threading.Thread(target=source.close, daemon=True).start()

    handlers = {number: signal.signal(number, request_stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
