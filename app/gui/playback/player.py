"""Plays a recording in time, under the user's control."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from clavicle.app.loop import Event, Restart
from clavicle.core.frame import Frame
from clavicle.devices.source import Gap, Recording

LONGEST_WAIT = 2.0  # seconds: a longer gap in a recording is crossed in this time
STILL_SECONDS = 1.0  # how long each unrelated still stays on view


@dataclass(frozen=True)
class Cue(Gap):
    """A gap of no frames, which the loop carries to the sinks in its place among the results."""

    action: Callable[[], None]

    @classmethod
    def to(cls, action: Callable[[], None]) -> "Cue":
        return cls("dropped", 0, "", action)


class Player:
    """Hands out a recording's frames as their timestamps fall due. Any thread may control it.

    `on_end` is cued after the last frame, unless it loops.

    Attributes
    ----------
    position : int
        The frame last asked for or handed out.
    dropped : int
        How many frames were skipped to keep time.
    in_order : bool
        Set while a file is written. Then no frame is skipped or repeated, however slow the computer, seeks
        are refused, and indices and times count on through each lap.
    """

    def __init__(self, recording: Recording, on_end: Callable[[], None] = lambda: None) -> None:
        self.info, self.times = recording.info, recording.times
        self.position, self.dropped = 0, 0
        self.playing, self.loop, self.in_order, self.speed = True, False, False, 1.0
        self._recording, self._on_end = recording, on_end
        self._period = 1 / (self.info.fps or 30)
        waits = np.append(np.diff(self.times), self._period).clip(0, LONGEST_WAIT)
        if not self.info.sequence:
            waits[:] = STILL_SECONDS
        self._schedule = np.append(0, waits.cumsum())  # when each frame is due, and then the next lap
        self._changed = threading.Condition()
        self._origin = 0.0  # when frame 0 was due, or would have been at this speed
        self._sought, self._ended, self._closed = True, False, False
        self._before: list[Event] = []  # what precedes the next frame
        self._laps = 0
        self._due: dict[int, float] = {}

    def __len__(self) -> int:
        return len(self.times)

    @property
    def at_end(self) -> bool:
        return self.position == len(self) - 1

    def play(self, playing: bool) -> None:
        with self._changed:
            if playing and self.at_end and not self.playing:
                self.seek(0)
            self.playing = playing
            self._count_from_now()

    def set_speed(self, speed: float) -> None:
        with self._changed:
            self.speed = speed
            self._count_from_now()

    def set_loop(self, loop: bool) -> None:
        with self._changed:
            self.loop = loop
            self._changed.notify()

    def seek(self, index: int) -> None:
        """Of several seeks in quick succession, only the last is read."""
        with self._changed:
            is_next = index == self.position + 1 < len(self) and not self._sought
            if is_next or not self.in_order:
                self.position, self._sought = min(max(index, 0), len(self) - 1), True
                self._changed.notify()

    def step(self, frames: int) -> None:
        with self._changed:
            self.playing = False
            self.seek(self.position + frames)

    def skip(self, seconds: float) -> None:
        with self._changed:
            target = self._schedule[self.position] + seconds
            self.seek(int(np.searchsorted(self._schedule, target - 1e-6)))

    def play_in_order(self, on_start: Callable[[], None], rewind: bool) -> None:
        """Cue `on_start`, then play every frame from the first or the present one on.

        If it plays in order already, it carries on with the next.
        """
        with self._changed:
            if not self.in_order:
                self.seek(0 if rewind or self.at_end else self.position)
            self._before.append(Cue.to(on_start))
            self.in_order = self.playing = True
            self._count_from_now()

    def play_freely(self) -> None:
        with self._changed:
            self.in_order, self._laps = False, 0
            self._count_from_now()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def due(self, frame: Frame) -> float:
        """When, by `time.perf_counter`, a camera would have delivered this frame. Ask once for each."""
        return self._due.pop(frame.index, time.perf_counter())

    def events(self) -> Iterator[Event]:
        """Blocks while paused, and ends only on `close`."""
        while True:
            with self._changed:
                has_frame = self._advance()
                if self._closed:
                    return
                index, laps, due = self.position, self._laps, self._due_at(self.position)
                before, self._before = self._before, []
            yield from before
            if has_frame:
                event = self._recording.read(index)
                if isinstance(event, Frame):
                    lap_time = float(self.times[-1]) + self._period
                    event = replace(event, index=index + laps * len(self), time=event.time + laps * lap_time)
                    self._due[event.index] = due
                yield event

    def _advance(self) -> bool:
        """Wait until a frame is wanted, and make it the position. False at the end, and once closed."""
        while not self._closed:
            if self._sought:
                self._sought = self._ended = False
                self._count_from_now()
                return True
            if self.at_end and not self.loop and (self.playing or not self._ended):
                self.playing, self._ended = False, True
                self._before.append(Cue.to(self._on_end))
                break
            early = self._due_at(self.position + 1) - time.perf_counter()
            if not self.playing or early > 0:
                self._changed.wait(early if self.playing else None)
            elif self.at_end:
                self.position, self._sought = 0, True
                if self.in_order:
                    self._laps += 1
                    self._before.append(Restart())
            else:
                self.position += 1
                if not self.in_order:
                    self._catch_up()
                elif early < -self._period:  # too late to make up for
                    self._count_from_now()
                return True
        return False

    def _catch_up(self) -> None:
        now = (time.perf_counter() - self._origin) * self.speed
        latest = min(int(np.searchsorted(self._schedule, now, "right")) - 1, len(self) - 1)
        if self._schedule[latest] > self._schedule[self.position]:
            self.dropped += latest - self.position
            self.position = latest

    def _due_at(self, index: int) -> float:
        return self._origin + float(self._schedule[index]) / self.speed

    def _count_from_now(self) -> None:
        self._origin = time.perf_counter() - float(self._schedule[self.position]) / self.speed
        self._changed.notify()
