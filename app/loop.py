"""The one loop, from a source through the pipeline to sinks, behind the window, `--no-gui` and `batch`."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from queue import SimpleQueue
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from clavicle.core.forest.maps import PartMaps
from clavicle.core.frame import Frame
from clavicle.core.limits import Limits, Selection
from clavicle.core.people import People
from clavicle.devices.source import Gap, Source

if TYPE_CHECKING:
    from clavicle.core.pipeline import Estimate, Pipeline

Item = TypeVar("Item")
Done = TypeVar("Done")


class Restart:
    """Among a source's events: the next frame does not follow the last, so tracks are forgotten."""


@dataclass(frozen=True)
class Blind(Gap):
    """A frame in which the camera saw nothing."""

    frame: Frame

    @classmethod
    def of(cls, frame: Frame) -> "Blind":
        message = f"The camera sees nothing from frame {frame.index} on. Check that it is not covered."
        return cls("blind", 1, message, frame)


Event = Frame | Gap | Restart


@dataclass(frozen=True, eq=False)
class Result:
    """A frame and what was found in it.

    Attributes
    ----------
    people : People
        Those within the limits.
    room : (4, 4) float64 or None
        From the camera's frame to the room's; the same object until it changes.
    ms : dict
        The milliseconds that each stage took.
    started : float
        `time.perf_counter()` when the source handed the frame over.
    left_out : int
        How many more people only `Limits.max_people` keeps out of `people`.
    """

    frame: Frame
    people: People
    maps: PartMaps
    room: np.ndarray | None
    ms: dict[str, float]
    started: float
    left_out: int = 0

    def limited(self, selection: Selection) -> "Result":
        """Without the people whom the limits leave out, or their pixels."""
        people, left_out = selection(self.people, self.room, self.frame)
        if len(people) == len(self.people):
            return self
        rows = np.flatnonzero(np.isin(self.people.ids, people.ids))
        return replace(
            self, people=people, maps=self.maps[np.isin(self.maps.person, rows)], left_out=left_out
        )


class Sink(Protocol):
    """Takes results and gaps in order. Whoever opened it closes it."""

    def write(self, event: Result | Gap) -> None: ...

    def close(self) -> None: ...


def run(
    events: Iterable[Event],
    pipeline: "Pipeline",
    sinks: Iterable[Sink],
    *,
    limits: Limits | None = None,
    threads: int = 1,
    stop: threading.Event | None = None,
) -> None:
    """Feed every frame's result to every sink, in order and on this thread, until `events` ends or `stop`.

    With several threads, that many frames are estimated at once; the results are the same. Once `stop` is
    set, `events` must not block for good: close a live source as well.
    """
    selection = Selection(limits or Limits())

    def estimate(event: Event) -> tuple[Event, float, "Estimate | None"]:
        if isinstance(event, Frame) and event.is_blind:
            event = Blind.of(event)
        return event, time.perf_counter(), pipeline.estimate(event) if isinstance(event, Frame) else None

    with closing(map_ahead(estimate, events, threads)) as estimates:
        for event, started, found in estimates:
            if stop is not None and stop.is_set():
                return
            if isinstance(event, Restart):
                pipeline.reset()
                continue
            outcome: Result | Gap
            if isinstance(event, Frame):
                assert found is not None
                people = pipeline.follow(event, found)
                outcome = Result(
                    event, people, found.maps_of(people), pipeline.room, found.ms, started
                ).limited(selection)
            else:
                outcome = event
            for sink in sinks:
                sink.write(outcome)


def play(source: Source, *, frames: int | None = None, loop: bool = False) -> Iterator[Event]:
    """A source's events, up to so many frames. With `loop`, indices and times count on through each lap."""
    count, first_index, first_time = 0, 0, 0.0
    while True:
        last = None
        for event in source.events():
            if isinstance(event, Frame):
                count += 1
                event = last = replace(event, index=first_index + event.index, time=first_time + event.time)
            yield event
            if count == frames:
                return
        if not loop or last is None or source.info.frames is None:
            return
        first_index += source.info.frames
        first_time = last.time + 1 / (source.info.fps or 30)
        yield Restart()


def map_ahead(function: Callable[[Item], Done], items: Iterable[Item], threads: int) -> Generator[Done]:
    """`map` on several threads, in order.

    A thread draws an item only when it can start on it at once, and each result is handed over as soon as
    those before it have been. So a live frame waits in no queue, as it would with `Executor.map`.
    """
    if threads == 1:
        yield from map(function, items)
        return

    remaining = iter(items)
    drawing, closed = threading.Lock(), threading.Event()
    places = threading.Semaphore(threads + 1)  # bounds the items that are drawn and not yet consumed
    futures: SimpleQueue[Future[Done] | None] = SimpleQueue()

    def work() -> None:
        while places.acquire():
            future: Future[Done] = Future()
            try:
                with drawing:
                    if closed.is_set():
                        return
                    try:
                        item = next(remaining)
                    except StopIteration:
                        futures.put(None)
                        return
                    finally:
                        futures.put(future)
                future.set_result(function(item))
            except BaseException as error:
                future.set_exception(error)
                return

    workers = [threading.Thread(target=work, name="clavicle-worker", daemon=True) for _ in range(threads)]
    for worker in workers:
        worker.start()
    try:
        while (future := futures.get()) is not None:
            yield future.result()
            places.release()
    finally:
        closed.set()
        places.release(threads)
        deadline = time.monotonic() + 2  # a recording must not be closed mid-read; a lost camera may block
        for worker in workers:
            worker.join(max(0.0, deadline - time.monotonic()))
