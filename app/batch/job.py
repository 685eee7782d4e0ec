"""One recording's part in a batch. None of this needs Dask."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from clavicle.app import loop
from clavicle.app.files import atomically, check_output, remove_partial
from clavicle.app.log import LogReader
from clavicle.app.log.format import made_from
from clavicle.app.settings import Settings
from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap, Recording


@dataclass(frozen=True)
class Job:
    """A source, and the two names that its log may have.

    `plain` is NAME.jsonl. `apart` adds a hash of the source's path, and serves when another recording has
    the same name, in this batch (`shares_name`) or in an earlier one.
    """

    typed: str
    source: str
    plain: Path
    apart: Path
    shares_name: bool

    def remove_partial(self) -> None:
        remove_partial(self.plain)
        remove_partial(self.apart)


@dataclass(frozen=True)
class Outcome:
    log: Path | None = None
    skipped: bool = False
    damaged: int = 0  # frames
    error: str | None = None


def plan_jobs(sources: Iterable[str], out: Path) -> list[Job]:
    """A job for each distinct source, with absolute paths, since workers have their own working folders."""
    names: dict[str, tuple[str, str]] = {}
    for typed in sources:
        path = Path(typed).resolve()
        source = typed if typed == "demo" or not path.exists() else str(path)
        names.setdefault(source, (typed, path.name if path.is_dir() else Path(typed).stem))
    uses = Counter(name.casefold() for _, name in names.values())  # as Windows and macOS compare names
    jobs = []
    for source, (typed, name) in names.items():
        mark = hashlib.sha256(source.encode(errors="surrogatepass")).hexdigest()[:8]
        plain, apart = (out.resolve() / f"{stem}.jsonl" for stem in (name, f"{name}-{mark}"))
        jobs.append(Job(typed, source, plain, apart, uses[name.casefold()] > 1))
    return jobs


class _Tally:
    """A sink that counts frames, and reports the share done once a second."""

    def __init__(self, total: int, report: Callable[[float], None]) -> None:
        self.frames = self.damaged = 0
        self._total, self._report, self._reported = total, report, time.monotonic()

    def write(self, event: loop.Result | Gap) -> None:
        if isinstance(event, Gap):
            self.damaged += event.frames or 0
            return
        self.frames += 1
        if time.monotonic() - self._reported > 1:
            self._reported = time.monotonic()
            self._report(self.frames / self._total)

    def close(self) -> None:
        pass


def run_job(job: Job, settings: Settings, report: Callable[[float], None] = lambda share: None) -> Outcome:
    """Log the source unless that has been done. A failure that users can mend is part of the outcome."""
    settings = replace(settings, source=job.source)
    try:
        with settings.open_source() as source:
            if not isinstance(source, Recording):
                raise ClavicleError("It is a live camera, and a batch takes recordings.")
            return _log_recording(job, source, settings, report)
    except (ClavicleError, OSError) as error:
        return Outcome(error=str(error))


def _log_recording(
    job: Job, source: Recording, settings: Settings, report: Callable[[float], None]
) -> Outcome:
    pipeline = settings.load_pipeline()  # a new one, so that ids start from 1 as in a single run
    path, earlier = _find_log(job, source)
    if earlier is None:
        check_output(path, settings.overwrite)
    elif not settings.overwrite:
        made_with = earlier.header.get("options"), earlier.header.get("models")
        if made_with != (orjson.loads(orjson.dumps(settings.logged_options())), pipeline.model_hash):
            raise ClavicleError(
                f"{path} was made with other options or models. Add --overwrite, or choose another --out."
            )
        if earlier.finished():
            return Outcome(path, skipped=True)

    pipeline.warm_up()
    job.remove_partial()
    tally = _Tally(min(len(source.times), settings.frames or len(source.times)), report)
    with atomically(path) as scratch:
        with closing(replace(settings, log=str(scratch)).open_log(source.info, pipeline)) as log:
            events = loop.play(source, frames=settings.frames)
            loop.run(events, pipeline, [log, tally], limits=settings.limits)
            log.finished = True
        if not tally.frames:
            raise ClavicleError("No frame could be read. Check it with `clavicle info`.")
    return Outcome(path, damaged=tally.damaged)


def _find_log(job: Job, source: Recording) -> tuple[Path, LogReader | None]:
    """Where this recording's log belongs, and the log of it that is already there, if one is."""
    taken = job.shares_name
    for path in (job.apart, job.plain):
        try:
            log = LogReader(path)
        except ClavicleError:
            continue
        if made_from(log.header, source):
            return path, log
        taken = True
    return job.apart if taken else job.plain, None
