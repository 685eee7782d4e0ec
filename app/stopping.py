"""Ending cleanly on Ctrl-C, SIGTERM or a terminal that closes."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clavicle.devices.source import Source

ECHO = 1.0  # seconds within which another signal is the same request: `timeout` and `uv run` pass on two


def stopping_signals() -> list[int]:
    """SIGHUP is among them, unless the system has none or `nohup` has it ignored."""
    hang_up = getattr(signal, "SIGHUP", None)
    return [
        signal.SIGINT,
        signal.SIGTERM,
        *([hang_up] if hang_up and signal.getsignal(hang_up) != signal.SIG_IGN else []),
    ]


@contextmanager
def _on_signals(respond: Callable[[], None]) -> Iterator[None]:
    last = -ECHO

    def handle(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last >= ECHO:
            last = time.monotonic()
            respond()

    handlers = {number: signal.signal(number, handle) for number in stopping_signals()}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def interrupt_on_signals() -> AbstractContextManager[None]:
    """SIGTERM raises KeyboardInterrupt as Ctrl-C does, so that files are closed and scratch is removed."""

    def interrupt() -> None:
        raise KeyboardInterrupt

    return _on_signals(interrupt)


@contextmanager
def stop_on_signals(source: "Source") -> Iterator[threading.Event]:
    """An event that SIGINT or SIGTERM sets, so that a loop can stop between frames.

    A live source is closed too, since it may be waiting for a lost camera. A second request interrupts.
    """
    stop = threading.Event()

    def request_stop() -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()
        if source.info.frames is None:  # on another thread: this one may hold the source's locks
            threading.Thread(target=source.close, daemon=True).start()

    with _on_signals(request_stop):
        yield stop
