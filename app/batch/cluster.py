"""Runs jobs on a Dask cluster."""

import logging
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence

import dask
from distributed import Client, KilledWorker, as_completed, get_worker

from clavicle.app.batch.job import CRASHED, Job, Outcome, run_job
from clavicle.app.progress import say
from clavicle.app.settings import Settings
from clavicle.core.errors import ClavicleError

CONNECT_TIMEOUT = 10  # seconds


def run_on_cluster(
    jobs: Sequence[Job], settings: Settings, scheduler: str, advance: Callable[[int, float], None]
) -> Generator[tuple[int, Outcome]]:
    """As `run_locally`."""
    # Dask logs tracebacks for what the batch recovers from or reports itself.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with dask.config.set({"logging": {"distributed": "critical"}}), _connect(scheduler) as client:
        if not client.nthreads():
            say(f"Waiting for a worker to join {scheduler}.")
        topic = f"clavicle-{uuid.uuid4().hex}"
        client.subscribe_topic(topic, lambda event: advance(*event[1]))
        yield from _run_jobs(client, dict(enumerate(jobs)), settings, topic)
        client.unsubscribe_topic(topic)


def _connect(scheduler: str) -> Client:
    try:
        return Client(scheduler, timeout=CONNECT_TIMEOUT)
    except (OSError, ValueError) as error:
        raise ClavicleError(
            f"Cannot reach a Dask scheduler at {scheduler}. Check that it runs, and give its address as "
            "tcp://HOST:PORT."
        ) from error


def _run_jobs(
    client: Client, jobs: dict[int, Job], settings: Settings, topic: str
) -> Iterator[tuple[int, Outcome]]:
    futures = {
        client.submit(_work, number, job, settings, topic, pure=False): number for number, job in jobs.items()
    }
    suspects = []
    for future in as_completed(futures):
        number = futures[future]
        try:
            yield number, future.result()
        except KilledWorker:
            suspects.append(number)
        except Exception as error:
            yield number, Outcome(error=f"{type(error).__name__}: {error}")
    # Dask gives up on everything queued on a worker that keeps dying. Alone, only the culprit fails.
    for number in suspects:
        if len(jobs) == 1:
            yield number, CRASHED
        else:
            yield from _run_jobs(client, {number: jobs[number]}, settings, topic)


def _work(number: int, job: Job, settings: Settings, topic: str) -> Outcome:
    return run_job(job, settings, lambda share: get_worker().log_event(topic, (number, share)))
