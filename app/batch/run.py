"""Hands jobs to workers, and tells the user how they went."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from clavicle.app.batch.job import CRASHED, Job, Outcome, plan_jobs
from clavicle.app.batch.local import run_locally
from clavicle.app.compiling import announcing_compilation
from clavicle.app.progress import counted, progress_bar, say
from clavicle.app.settings import Settings, available_cores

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
            pipeline = settings.load_pipeline()
            pipeline.warm_up()
        for note in pipeline.notes:
            say(note)
    out.mkdir(parents=True, exist_ok=True)

    outcomes: dict[Job, Outcome] = {}
    shares = [0.0] * len(jobs)
    with ExitStack() as stack:
        if scheduler is None:
            for job in jobs:  # runs last, once the workers have gone
                stack.callback(job.remove_partial)
        bar = stack.enter_context(progress_bar(len(jobs), "", bar_format=BAR, smoothing=0))

        def advance(number: int, share: float) -> None:
            shares[number] = max(shares[number], share)
            bar.set_description_str(f"{len(outcomes)} of {len(jobs)} recordings", refresh=False)
            bar.update(min(sum(shares), len(jobs)) - bar.n)

        if scheduler is None:
            results = run_locally(jobs, settings, workers or available_cores(), advance)
        else:
            from clavicle.app.batch.cluster import run_on_cluster

            results = run_on_cluster(jobs, settings, scheduler, advance)
        for number, outcome in stack.enter_context(closing(results)):
            job = jobs[number]
            outcomes[job] = outcome
            advance(number, 1)
            say(f"[{len(outcomes)}/{len(jobs)}] {job.typed}: {_describe(outcome)}")
            for note in outcome.notes:
                say(f"  {note}")
            if outcome is CRASHED:
                job.remove_partial()

    for job in jobs:
        if log := outcomes[job].log:
            print(job.typed, out / log.name, sep="\t")
    failures = {job.typed: error for job in jobs if (error := outcomes[job].error)}
    skipped = sum(outcome.skipped for outcome in outcomes.values())
    say(f"{len(jobs) - skipped - len(failures)} logged, {skipped} skipped, {len(failures)} failed.")
    for source, error in failures.items():
        say(f"  {source}: {error}")
    return failures


def _describe(outcome: Outcome) -> str:
    if outcome.log is None:
        return "failed"
    if outcome.skipped:
        return f"skipped, since {outcome.log.name} is finished"
    missing = (f", without {counted(count, f'{reason} frame')}" for reason, count in outcome.missing if count)
    return f"wrote {outcome.log.name}{''.join(missing)}"
