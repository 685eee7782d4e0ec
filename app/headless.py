"""A run with no window."""

import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace

from clavicle.app import loop
from clavicle.app.compiling import announcing_compilation
from clavicle.app.progress import counted, progress_bar, say
from clavicle.app.settings import Settings
from clavicle.app.stopping import stop_on_signals
from clavicle.core.errors import ClavicleError
from clavicle.devices.source import RECOVERIES, Gap

QUIET = 10.0  # seconds between reports of damaged or blind frames, so that they never flood a journal


class Progress:
    """A sink that shows a bar, reports gaps, and sums up."""

    def __init__(self, total: int | None) -> None:
        self.frames = 0
        self._bar = progress_bar(total, " frames")
        self.missing: Counter[str] = Counter()
        self._start, self._reported = time.monotonic(), -QUIET
        self._trouble: str | None = None

    def write(self, event: loop.Result | Gap) -> None:
        if isinstance(event, Gap):
            self.missing[event.reason] += event.frames or 0
            quiet = time.monotonic() - self._reported > QUIET
            news = event.reason == "damaged" or (event.reason == "blind" and self._trouble != "blind")
            if event.reason == "lost" or (news and quiet):
                self._reported = time.monotonic()
                self._trouble = event.reason if event.reason in RECOVERIES else self._trouble
                say(event.message)
            return
        if self._trouble:
            say(RECOVERIES[self._trouble])
            self._trouble = None
        self.frames += 1
        self._bar.set_postfix_str(counted(len(event.people), "person", "people"), refresh=False)
        self._bar.update()

    def close(self) -> None:
        self._bar.close()

    def summary(self) -> str:
        elapsed = max(time.monotonic() - self._start, 1e-3)
        missing = "".join(f", {count:,} {reason}" for reason, count in self.missing.items() if count)
        rate = self.frames / elapsed
        return f"{counted(self.frames, 'frame')} in {elapsed:.1f} s ({rate:.0f} a second){missing}"


def run_headless(settings: Settings) -> None:
    if settings.source is None:
        settings = replace(settings, source=_first_camera())
    with ExitStack() as stack:
        stack.enter_context(announcing_compilation(say))
        source = stack.enter_context(settings.open_source())
        for note in source.info.notes:
            say(note)
        pipeline = settings.load_pipeline()
        for note in pipeline.notes:
            say(note)
        pipeline.warm_up()
        settings.check_geometry(source, pipeline)

        stop = stack.enter_context(stop_on_signals(source))
        sinks: list[loop.Sink] = [stack.enter_context(closing(each)) for each in settings.open_osc()]
        if settings.log:
            sinks.append(log := stack.enter_context(closing(settings.open_log(source.info, pipeline))))
        ends = [settings.frames, None if settings.loop else source.info.frames]
        progress = stack.enter_context(closing(Progress(min(filter(None, ends), default=None))))
        events = loop.play(source, frames=settings.frames, loop=settings.loop)
        loop.run(
            events, pipeline, [*sinks, progress], limits=settings.limits, threads=settings.threads, stop=stop
        )
        if settings.log:
            log.finished = not stop.is_set()

    if not (progress.frames or progress.missing["blind"]) and not stop.is_set():
        raise ClavicleError(f"No frame of {source.info.name} could be read. Check it with `clavicle info`.")
    say(f"{'Stopped' if stop.is_set() else 'Done'}: {progress.summary()}.")
    if not sinks:
        say("Nothing was saved: add --log OUT.jsonl to keep the results.")
    elif settings.roll_over:
        say(f"The log's last part is {log.path}.")


def _first_camera() -> str:
    from clavicle.devices import first_camera

    if (name := first_camera()) is None:
        raise ClavicleError(
            "No camera was found: `clavicle devices` says why. Or name a recording, such as `demo`."
        )
    return name
