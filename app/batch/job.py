"""One recording's part in a batch."""

import hashlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import orjson

from clavicle.app import loop
from clavicle.app.files import atomically, check_output, remove_partial
from clavicle.app.log import LogReader
from clavicle.app.log.format import Checksum, made_from, source_options, utc_text
from clavicle.app.settings import Settings
from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap, Recording, open_source


@dataclass(frozen=True)
class Job:
    """A source, and the names that its log may have.

    `plain` is NAME.jsonl. `apart` adds a hash of the source's path, and serves when another recording has
    the same name, in this batch (`shares_name`) or in an earlier one.
    """

    typed: str
    source: str
    plain: Path
    apart: Path
    shares_name: bool

    def names(self) -> Iterator[Path]:
        """Those of them that are taken, and then a free one. Further recordings at one path are numbered."""
        yield self.plain
        for number in itertools.count(1):
            yield (path := self.apart.with_stem(f"{self.apart.stem}-{number}") if number > 1 else self.apart)
            if not path.exists():
                return

    def remove_partial(self) -> None:
        for path in self.names():
            remove_partial(path)


@dataclass(frozen=True)
class Outcome:
    log: Path | None = None
    skipped: bool = False
    missing: tuple[tuple[str, int], ...] = ()  # how many frames, for each reason
    notes: tuple[str, ...] = ()
    error: str | None = None


CRASHED = Outcome(error="Its worker died each time. Try it alone with `clavicle SOURCE --no-gui`.")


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
        self.frames, self.missing = 0, Counter[str]()
        self._total, self._report, self._reported = total, report, time.monotonic()

    def write(self, event: loop.Result | Gap) -> None:
        if isinstance(event, Gap):
            self.missing[event.reason] += event.frames or 0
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
        if change := _what_changed(earlier, source, settings, pipeline.model_hash):
            raise ClavicleError(f"{path} was made with {change}. Add --overwrite, or choose another --out.")
        if earlier.reader.last_event().get("reason") == "finished":
            return Outcome(path, skipped=True, notes=source.info.notes)

    pipeline.warm_up()
    settings.check_geometry(source, pipeline)
    job.remove_partial()
    tally = _Tally(min(len(source.times), settings.frames or len(source.times)), report)
    was_there = path.exists()
    with atomically(path) as scratch:
        with closing(
            replace(settings, log=str(scratch), overwrite=True).open_log(source.info, pipeline)
        ) as log:
            events = loop.play(source, frames=settings.frames)
            loop.run(events, pipeline, [log, tally], limits=settings.limits)
            log.finished = True
        if not (tally.frames or tally.missing["blind"]):
            raise ClavicleError("No frame could be read. Check it with `clavicle info`.")
        if path.exists() and not was_there:
            raise ClavicleError(f"Another run wrote {path} meanwhile. Run the batch again.")
    return Outcome(path, missing=tuple(tally.missing.items()), notes=source.info.notes)


class _Earlier(NamedTuple):
    """A log of the same depth frames."""

    reader: LogReader
    same_times: bool


def _find_log(job: Job, source: Recording) -> tuple[Path, _Earlier | None]:
    """Where this recording's log belongs, and the log of it that is already there, if one is."""
    taken = job.shares_name
    for path in job.names():
        try:
            log = LogReader(path)
        except ClavicleError:
            continue
        if earlier := _recognise(log, job, source):
            return path, earlier
        taken = True
    return path if taken else job.plain, None


def _recognise(log: LogReader, job: Job, source: Recording) -> _Earlier | None:
    """By the checksum of every frame that was logged. A finished log without one could be any recording's."""
    end, captured = log.last_event(), source.info.captured
    header = log.header.get("frames"), log.header.get("captured")
    if header != (len(source.times), captured and utc_text(captured)):
        return None
    if end.get("event") != "end":  # cut short, so its first frame is all there is to go by
        return (
            _Earlier(log, True) if log.header.get("fingerprint") and made_from(log.header, source) else None
        )
    if not isinstance(logged := end.get("checksum"), dict):
        return None
    checksum = Checksum()
    with suppress(ClavicleError), open_source(job.source, color=False, **source_options(log.header)) as again:
        if isinstance(again, Recording) and made_from(log.header, again):
            for frame in itertools.islice(again, logged.get("frames")):
                checksum.add(frame)
    found = checksum.record()
    if (found["frames"], found["depth"]) != (logged.get("frames"), logged.get("depth")):
        return None
    return _Earlier(log, found["times"] == logged.get("times"))


def _what_changed(earlier: _Earlier, source: Recording, settings: Settings, model_hash: str) -> str | None:
    header, info = earlier.reader.header, source.info
    if header.get("options") != orjson.loads(orjson.dumps(settings.logged_options())):
        return "other options"
    if header.get("models") != model_hash:
        return "other models"
    if (earlier.reader.camera, header.get("depth_scale")) != (info.camera, info.depth_scale):
        return "another lens or depth unit"
    if not earlier.same_times or header.get("sequence") != info.sequence:
        return "other frame times"
    return None
