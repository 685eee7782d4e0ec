"""A live camera that outlasts its driver and its cable."""

import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices.description import described, from_json
from clavicle.devices.lenses import typical_camera
from clavicle.devices.live.child import Child
from clavicle.devices.live.driver import BACK_ENDS, Mode, Unavailable
from clavicle.devices.source import Gap, Source, SourceInfo
from clavicle.devices.view import View

START = 20.0  # seconds for a driver to open its camera, and again to send the first frame
STALL = 2.0  # seconds without a frame, after which the camera is lost
FIRST_WAIT, LONGEST_WAIT = 0.5, 10.0  # seconds before reopening; the wait doubles with each failure
PREVIEW_SECONDS = 0.8
_CLOCKS_AGREE = 1.0  # seconds
_MAX_GAPS = 64  # that wait for a consumer


class LiveCamera(Source):
    """Hands over the newest frames and counts the rest. Indices and times run from the first handed over."""

    def __init__(self, kind: str, identifier: str, mode: Mode | None, view: View, backlog: int) -> None:
        self._kind, self._view, self._backlog = kind, view, backlog
        self._closed, self._changed = threading.Event(), threading.Condition()
        self._waiting: deque[Frame | Gap] = deque(maxlen=backlog + _MAX_GAPS)
        self._last: dict[str, Any] | None = None  # the latest message, with the index and time it was given
        self._origin: Frame | None = None
        self._next_index = 0
        self._request: dict[str, Any] = {}

        self._stored, first = self._connect_first(identifier, mode)
        try:
            self.info = view.describe(self._stored)
        except ClavicleError:
            self._child.stop()
            raise
        # Come back to this camera and mode, whatever else is plugged in by then.
        camera = self._stored.camera
        if self._stored.serial and not self._request["identifier"].strip("0123456789"):
            self._request["identifier"] = self._stored.serial
        self._request["mode"] = Mode(camera.width, camera.height, round(self._stored.fps or 0))
        self._thread = threading.Thread(
            target=self._supervise, args=[first], name="clavicle-camera", daemon=True
        )
        self._thread.start()

    def events(self) -> Iterator[Frame | Gap]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed.is_set())
                if self._closed.is_set():
                    return
                if self._origin is None:  # what came before anyone looked is not missing
                    while any(isinstance(event, Frame) for event in list(self._waiting)[1:]):
                        self._waiting.popleft()
                event = self._waiting.popleft()
            if isinstance(event, Gap):
                self._next_index += event.frames or 0
                yield event
                continue
            if self._origin is None:
                self._origin, self._next_index = event, 0
            frame = replace(
                event, index=event.index - self._origin.index, time=event.time - self._origin.time
            )
            dropped, self._next_index = frame.index - self._next_index, frame.index + 1
            if dropped > 0:
                yield Gap(
                    "dropped", dropped, f"Dropped {dropped} frame{'s' * (dropped > 1)} of {self._kind}."
                )
            yield frame

    def preview(self, count: int) -> list[Frame]:
        frames = []
        for _ in range(count):
            with self._changed:
                frames += [event for event in self._waiting if isinstance(event, Frame)][-1:]
            self._closed.wait(PREVIEW_SECONDS / count)
        return [frame for frame in frames if not frame.is_blind]

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        self._child.stop()
        self._thread.join(STALL)

    def _connect_first(self, identifier: str, mode: Mode | None) -> tuple[SourceInfo, dict[str, Any]]:
        back_ends = [each for each in BACK_ENDS if each.kind == self._kind]
        if named := [each for each in back_ends if each.variant == identifier.lower()]:
            back_ends, identifier = named, ""
        problems = []
        for each in back_ends:
            self._request = {
                "module": each.module,
                "identifier": identifier,
                "mode": mode,
                "color": self._view.color,
            }
            try:
                return self._connect()
            except Unavailable as error:
                problems.append(str(error))
            except ClavicleError as error:
                problems = [str(error), "See `clavicle devices`."]
                break
        raise ClavicleError(f"Cannot open {self._kind}. {' '.join(problems)}")

    def _connect(self) -> tuple[SourceInfo, dict[str, Any]]:
        """Start a driver, and return what it says of its camera and its first frame."""
        with self._changed:  # so that `close` finds any child that starts
            if self._closed.is_set():
                raise ClavicleError("It was closed.")
            self._child = Child(self._request)
        try:
            hello = self._child.receive(START)
            fields = from_json(hello["description"].encode(), "what the camera says")
            camera = typical_camera(int(fields["width"]), int(fields["height"]))
            info = SourceInfo(self._kind, camera, has_color=hello["has_color"], notes=tuple(hello["notes"]))
            return described(info, fields, "what the camera says"), self._child.receive(START)
        except BaseException:
            self._child.stop()
            raise

    def _supervise(self, first: dict[str, Any] | None) -> None:
        while first:
            try:
                self._accept(first, reopened=True)
                while True:
                    self._accept(self._child.receive(STALL), reopened=False)
            except ClavicleError as error:
                self._publish(
                    Gap("lost", None, f"Lost the camera {self._kind}. {error} Trying to reopen it.")
                )
            self._child.stop()
            first = self._reconnect()

    def _reconnect(self) -> dict[str, Any] | None:
        """The first frame once the camera is back; None if this source is closed before."""
        wait, said = FIRST_WAIT, set[str]()
        while not self._closed.wait(wait):
            wait = min(2 * wait, LONGEST_WAIT)
            try:
                info, first = self._connect()
            except (Unavailable, OSError, RuntimeError):  # the last two: no process or thread to be had
                continue
            except ClavicleError as error:
                obstacle = f"The camera {self._kind} is there, but does not reopen. {error}"
            else:
                if (info.camera, info.depth_scale) == (self._stored.camera, self._stored.depth_scale):
                    return first
                self._child.stop()
                obstacle = (
                    f"A {self._kind} camera with other geometry appeared. "
                    "Waiting for the first one; start again to use this one."
                )
            if obstacle not in said and len(said) < _MAX_GAPS:
                said.add(obstacle)
                self._publish(Gap("lost", None, obstacle))
        return None

    def _accept(self, message: dict[str, Any], reopened: bool) -> None:
        """Go by the camera's clock and count, except across a loss or where they jump."""
        index, time = 0, 0.0
        if last := self._last:
            passed, step = message["clock"] - last["clock"], message["stamp"] - last["stamp"]
            frames = message["number"] - last["number"]
            if reopened or not 0 < step < passed + _CLOCKS_AGREE:
                step, frames = max(passed, 1e-6), 1
            plausible = 1 <= frames <= 2 + 2 * step * (self.info.fps or 30)
            index, time = last["index"] + (frames if plausible else 1), last["time"] + step
        self._last = message | {"index": index, "time": time}

        camera, depth = self._stored.camera, message.get("depth")
        if depth is None or depth.shape != (camera.height, camera.width):
            self._publish(Gap("damaged", 1, f"Skipped a frame of {self._kind} that had the wrong size."))
        else:
            self._publish(
                self._view.frame(self.info, depth, message.get("color"), index, time, message["utc"])
            )

    def _publish(self, event: Frame | Gap) -> None:
        with self._changed:
            self._waiting.append(event)
            frames = [each for each in self._waiting if isinstance(each, Frame)]
            if len(frames) > self._backlog:
                self._waiting.remove(frames[0])
            self._changed.notify_all()
