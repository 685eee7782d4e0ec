"""The child process. It answers one request, given as its argument, on its standard output.

A message is a line of JSON, followed by the bytes of the images whose shapes it states.
"""

import json
import os
import signal
import sys
import threading
from contextlib import closing
from dataclasses import asdict
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.devices.description import to_json
from clavicle.devices.live.driver import Connection, Mode, Unavailable

_GRACE = 2.0  # seconds for the driver to let go once the parent has


def _send(pipe: BinaryIO, message: dict[str, Any], **images: np.ndarray | None) -> None:
    present = {name: np.ascontiguousarray(image) for name, image in images.items() if image is not None}
    shapes = {name: image.shape for name, image in present.items()}
    pipe.write(json.dumps(message | {"images": shapes}).encode() + b"\n")
    for image in present.values():
        pipe.write(image.data)
    pipe.flush()


def _stream(pipe: BinaryIO, connection: Connection) -> None:
    unwanted = threading.Event()

    def follow_parent() -> None:
        os.read(0, 1)  # returns when the parent closes the pipe, or dies
        unwanted.set()
        threading.Event().wait(_GRACE)
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    info = connection.info
    _send(pipe, {"description": to_json(info).decode(), "has_color": info.has_color, "notes": info.notes})
    while not unwanted.is_set():
        if capture := connection.read():
            _send(
                pipe,
                {"stamp": capture.stamp, "number": capture.number},
                depth=capture.depth,
                color=capture.color,
            )


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # a service manager signals us too; the parent decides
        signal.signal(number, signal.SIG_IGN)
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # drivers print
    request = json.loads(sys.argv[1])
    try:
        driver = import_module(request["module"])
        if "identifier" not in request:
            _send(pipe, {"cameras": [asdict(camera) for camera in driver.find()]})
            return
        mode = request["mode"] and Mode(*request["mode"])
        with closing(driver.connect(request["identifier"], mode, request["color"])) as connection:
            _stream(pipe, connection)
    except ClavicleError as error:
        _send(pipe, {"error": str(error), "unavailable": isinstance(error, Unavailable)})
    except Exception as error:
        _send(pipe, {"error": f"Its driver failed ({type(error).__name__}: {' '.join(str(error).split())})."})
        raise


if __name__ == "__main__":
    main()
