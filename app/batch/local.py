"""Runs jobs in processes of this computer. They talk only through private pipes, and listen on nothing."""

import multiprocessing
import signal
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from clavicle.app.batch.job import CRASHED, Job, Outcome, run_job
from clavicle.app.settings import Settings

ATTEMPTS = 3  # at a job whose worker dies


def run_locally(
    jobs: Sequence[Job], settings: Settings, workers: int, advance: Callable[[int, float], None]
) -> Generator[tuple[int, Outcome]]:
    """Each job's number and outcome as it ends. `advance` is told the share of a job that is done."""
    context, waiting, deaths = multiprocessing.get_context("spawn"), deque(range(len(jobs))), Counter[int]()
    processes: dict[Any, BaseProcess] = {}  # by their pipes
    busy: dict[Any, int] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                pipe: Any = next((pipe for pipe in processes if pipe not in busy), None)
                if pipe is None:
                    pipe, theirs = context.Pipe()
                    processes[pipe] = context.Process(target=_serve, args=(theirs, settings), daemon=True)
                    processes[pipe].start()
                    theirs.close()
                busy[pipe] = waiting.popleft()
                with suppress(OSError):  # a worker that has died shows it on reading
                    pipe.send(jobs[busy[pipe]])
            for pipe in wait(list(busy)):
                number = busy[pipe]
                try:
                    news = pipe.recv()
                except (EOFError, OSError):
                    processes.pop(pipe).join()
                    deaths[number] += 1
                    news = CRASHED
                if isinstance(news, float):
                    advance(number, news)
                    continue
                del busy[pipe]
                if news is CRASHED and deaths[number] < ATTEMPTS:
                    waiting.append(number)
                else:
                    yield number, news
    finally:
        for process in processes.values():
            process.kill()
            process.join()


def _serve(pipe: Connection, settings: Settings) -> None:
    """In a worker. It ends when its parent does, and leaves Ctrl-C to that."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        while True:
            job = pipe.recv()
            try:
                outcome = run_job(job, settings, pipe.send)
            except Exception as error:
                outcome = Outcome(error=f"{type(error).__name__}: {error}")
            pipe.send(outcome)
