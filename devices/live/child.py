"""The parent's end of a driver's process."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.devices.live.driver import Unavailable

_GRACE = 1.0  # seconds for a driver to release its camera before it is killed
_TYPES = {"depth": np.uint16, "color": np.uint8}


class Child:
    """Runs `worker` on one request. Whatever the driver does, `receive` and `stop` return in time."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "clavicle.devices.live.worker", json.dumps(request)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("CLAVICLE_DRIVER_OUTPUT") else subprocess.DEVNULL,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENCV_FOR_THREADS_NUM": "1"},
            start_new_session=True,  # Ctrl-C is for the parent
            pipesize=1 << 20,  # whole frames, since each piece waits for the interpreter's lock
        )
        self._messages: SimpleQueue[dict[str, Any]] = SimpleQueue()
        threading.Thread(target=self._listen, name="clavicle-driver", daemon=True).start()

    def receive(self, timeout: float) -> dict[str, Any]:
        """The next message. A failure, a crash or silence raises `ClavicleError`."""
        try:
            message = self._messages.get(timeout=timeout)
        except Empty:
            raise ClavicleError(f"It sent nothing for {timeout:g} seconds.") from None
        if "error" in message:
            raise (Unavailable if message.get("unavailable") else ClavicleError)(message["error"])
        return message

    def stop(self) -> None:
        """End the process, from any thread."""
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # it can be stuck in the kernel's USB driver
            self._process.wait(_GRACE)

    def _listen(self) -> None:
        pipe: Any = self._process.stdout
        with pipe, suppress(EOFError, ValueError):
            for line in pipe:
                if not line.startswith(b"{"):  # printed while Python started
                    continue
                message = json.loads(line) | {"clock": time.monotonic(), "utc": time.time()}
                for name, shape in message.pop("images").items():
                    message[name] = image = np.empty(shape, _TYPES[name])
                    if pipe.readinto(image.data.cast("B")) != image.nbytes:
                        raise EOFError
                self._messages.put(message)
        self._messages.put({"error": f"Its driver crashed (exit status {self._process.wait()})."})
