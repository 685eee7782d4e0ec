"""Hands jobs to Dask, and tells the user how they went."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import dask
from distributed import Client, KilledWorker, LocalCluster, as_completed, get_worker

from clavicle.app.batch.job import Job, Outcome, plan_jobs, run_job
from clavicle.app.compiling import announcing_compilation
from clavicle.app.progress import counted, progress_bar, say
from clavicle.app.settings import Settings, available_cores
from clavicle.core.errors import ClavicleError

CONNECT_TIMEOUT = 10  # seconds
CRASHED = Outcome(error="Its worker died each time. Try it alone with `clavicle SOURCE --no-gui`.")
BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


def run_batch(
    sources: Sequence[str],
    out: Path,
    settings: Settings,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, str]:
    """Log every source, printing each one's log on standard output. Returns why each failure failed."""
    jobs = plan_jobs(sources, out)
    settings = replace(settings, model=settings.model and settings.model.resolve())
    if scheduler is None:
        with announcing_compilation(say):  # once, and not in every worker; it also checks the options
            settings.load_pipeline().warm_up()
    out.mkdir(parents=True, exist_ok=True)

    outcomes: dict[Job, Outcome] = {}
    shares = [0.0] * len(jobs)
    with ExitStack() as stack:
        if scheduler is None:
            for job in jobs:  # runs last, once the workers have gone
                stack.callback(job.remove_partial)
        client = _connect(stack, scheduler, min(workers or available_cores(), len(jobs)))
        bar = stack.enter_context(progress_bar(len(jobs), "", bar_format=BAR, smoothing=0))

        def advance(number: int, share: float) -> None:
            shares[number] = max(shares[number], share)
            bar.set_description_str(f"{len(outcomes)} of {len(jobs)} recordings", refresh=False)
            bar.update(min(sum(shares), len(jobs)) - bar.n)

        topic = f"clavicle-{uuid.uuid4().hex}"
        client.subscribe_topic(topic, lambda event: advance(*event[1]))
        for number, outcome in _run_jobs(client, dict(enumerate(jobs)), settings, topic):
            job = jobs[number]
            outcomes[job] = outcome
            advance(number, 1)
            say(f"[{len(outcomes)}/{len(jobs)}] {job.typed}: {_describe(outcome)}")
            if outcome is CRASHED:
                job.remove_partial()
        client.unsubscribe_topic(topic)

    for job in jobs:
        if log := outcomes[job].log:
            print(job.typed, out / log.name, sep="\t")
    failures = {job.typed: error for job in jobs if (error := outcomes[job].error)}
    skipped = sum(outcome.skipped for outcome in outcomes.values())
    say(f"{len(jobs) - skipped - len(failures)} logged, {skipped} skipped, {len(failures)} failed.")
    for source, error in failures.items():
        say(f"  {source}: {error}")
    return failures


def _connect(stack: ExitStack, scheduler: str | None, workers: int) -> Client:
    # Dask logs tracebacks for what the batch recovers from or reports itself.
    stack.enter_context(dask.config.set({"logging": {"distributed": "critical"}}))
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    if scheduler is None:
        # By default a worker that is still restarting after 15 s is dropped, which can leave none.
        stack.enter_context(dask.config.set({"distributed.deploy.lost-worker-timeout": "1000h"}))
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},  # its status pages
            memory_limit=None,
            silence_logs=logging.CRITICAL,
        )
        return stack.enter_context(Client(stack.enter_context(cluster)))
    try:
        client = stack.enter_context(Client(scheduler, timeout=CONNECT_TIMEOUT))
    except (OSError, ValueError) as error:
        raise ClavicleError(
            f"Cannot reach a Dask scheduler at {scheduler}. Check that it runs, and give its address as "
            "tcp://HOST:PORT."
        ) from error
    if not client.nthreads():
        say(f"Waiting for a worker to join {scheduler}.")
    return client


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


def _describe(outcome: Outcome) -> str:
    if outcome.log is None:
        return "failed"
    if outcome.skipped:
        return f"skipped, since {outcome.log.name} is finished"
    return f"wrote {outcome.log.name}" + f", without {counted(outcome.damaged, 'damaged frame')}" * bool(
        outcome.damaged
    )
