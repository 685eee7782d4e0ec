"""Runs a source through each interface. docs/command-line.md says what each row covers."""

import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from clavicle.app import loop
from clavicle.app.compiling import announcing_compilation
from clavicle.app.log.arrays import read_chunks
from clavicle.app.log.reader import LogReader
from clavicle.app.progress import counted, progress_bar, say
from clavicle.app.settings import Settings
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices import Gap, Source

FRAMES = 200
REPEATS = 3  # of what is timed as a whole
Samples = dict[str, list[float]]  # milliseconds


def measure(settings: Settings, interfaces: Collection[str]) -> dict[str, Any]:
    """The median, 99th percentile and mean milliseconds of each stage and of these interfaces."""
    settings = replace(settings, frames=settings.frames or FRAMES, loop=True, overwrite=True)
    skipped = {}
    with TemporaryDirectory() as folder, announcing_compilation(say):
        bench = _Bench(replace(settings, log=str(Path(folder) / "bench.jsonl")))
        steps = {name: step for name, step in bench.steps().items() if name in ("stages", *interfaces)}
        with progress_bar(len(steps), " steps") as bar:
            for name, step in steps.items():
                bar.set_description(name)
                try:
                    step()
                except ClavicleError as error:
                    if name == "stages":
                        raise
                    skipped[name] = str(error)
                bar.update()
    return {
        "source": bench.info.name,
        "width": bench.info.camera.width,
        "height": bench.info.camera.height,
        "frames": len(bench.head_counts),
        "people": round(float(np.mean(bench.head_counts)), 2),
        "method": settings.method,
        "device": settings.device,
        "stages": _summarise(bench.stages),
        "interfaces": _summarise(bench.interfaces),
        "skipped": skipped,
    }


def _summarise(samples: Samples) -> dict[str, dict[str, float]]:
    return {
        name: {
            "median": round(float(np.median(ms)), 3),
            "p99": round(float(np.percentile(ms, 99)), 3),
            "mean": round(float(np.mean(ms)), 3),
            "samples": len(ms),
        }
        for name, ms in samples.items()
        if ms
    }


@contextmanager
def _timing(samples: list[float], per: int = 1) -> Iterator[None]:
    start = time.perf_counter()
    yield
    samples.append(1000 * (time.perf_counter() - start) / per)


class _Each:
    """A sink that calls a function with each result."""

    def __init__(self, function: Callable[[loop.Result], object]) -> None:
        self._function = function

    def write(self, event: loop.Result | Gap) -> None:
        if isinstance(event, loop.Result):
            self._function(event)

    def close(self) -> None:
        pass


class _Bench:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.log = Path(str(settings.log))
        self.stages: Samples = defaultdict(list)
        self.interfaces: Samples = defaultdict(list)
        self.head_counts: list[int] = []
        with settings.open_source() as source:
            self.info = source.info
            self.pipeline = settings.load_pipeline()
            self.pipeline.warm_up()
            settings.check_geometry(source, self.pipeline)
            list(loop.play(source, frames=1))  # loads the decoder

    def steps(self) -> dict[str, Callable[[], None]]:
        return {
            "stages": self.time_stages,
            "python": self.time_python,
            "headless": self.time_headless,
            "export": self.time_exports,
            "start": self.time_start,
            "window": self.time_window,
        }

    @contextmanager
    def _playing(self) -> Iterator[tuple[Source, Iterator[loop.Event]]]:
        self.pipeline.reset()
        with self.settings.open_source() as source:
            yield source, loop.play(source, frames=self.settings.frames, loop=True)

    def time_stages(self) -> None:
        """One thread, with OSC going to a socket of our own on this computer."""
        with socket.socket(type=socket.SOCK_DGRAM) as receiver, self._playing() as (source, events):
            receiver.bind(("127.0.0.1", 0))
            settings = replace(self.settings, osc=[receiver.getsockname()])
            with (
                closing(settings.open_log(source.info, self.pipeline)) as log,
                closing(settings.open_osc()[0]) as osc,
            ):
                ready = time.perf_counter()

                def record(result: loop.Result) -> None:
                    nonlocal ready
                    waited = {
                        "decode" if result.frame.utc is None else "wait": 1000 * (result.started - ready)
                    }
                    for name, ms in (waited | result.ms | {"pipeline": sum(result.ms.values())}).items():
                        self.stages[name].append(ms)
                    for name, sink in (("log", log), ("osc", osc)):
                        with _timing(self.stages[name]):
                            sink.write(result)
                    self.head_counts.append(len(result.people))
                    ready = time.perf_counter()

                loop.run(events, self.pipeline, [_Each(record)], limits=settings.limits)
        if not self.head_counts:
            raise ClavicleError(f"No frame of {self.info.name} could be read. Check it with `clavicle info`.")

    def time_python(self) -> None:
        with self._playing() as (_, events):
            for event in events:
                if isinstance(event, loop.Restart):
                    self.pipeline.reset()
                elif isinstance(event, Frame):
                    with _timing(self.interfaces["python"]):
                        self.pipeline(event)

    def time_headless(self) -> None:
        for threads in sorted({1, self.settings.threads}):
            self.interfaces[f"source to log, {counted(threads, 'thread')}"] = self._intervals(threads)

    def _intervals(self, threads: int) -> list[float]:
        with (
            self._playing() as (source, events),
            closing(self.settings.open_log(source.info, self.pipeline)) as log,
        ):
            done = [time.perf_counter()]
            sinks: list[loop.Sink] = [log, _Each(lambda _: done.append(time.perf_counter()))]
            loop.run(events, self.pipeline, sinks, limits=self.settings.limits, threads=threads)
        # Results come in bursts of as many as there are threads, so each sample spans one burst.
        return [
            1000 * (after - before) / threads for before, after in zip(done, done[threads:], strict=False)
        ]

    def time_exports(self) -> None:
        from clavicle.app import export
        from clavicle.app.export.video import write_video
        from clavicle.app.report import write_report

        writers: dict[str, Callable[..., object]] = {
            "export .csv": export.write_csv,
            "export .json": export.write_coco,
            "export .trc": lambda chunks, path: export.write_trc(chunks, path, overwrite=True),
            "export .mp4": write_video,
            "report": write_report,
        }
        if not any(self.head_counts):
            del writers["export .trc"]
        for name, write in writers.items():
            for _ in range(REPEATS):
                with _timing(self.interfaces[name], per=len(self.head_counts)):
                    write(read_chunks(LogReader(self.log)), self.log.with_name("out"))

    def time_start(self) -> None:
        settings = self.settings
        options = settings.source_options | {
            key: getattr(settings, key) for key in ("method", "model", "device")
        }
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items() if value is not None]
        flags = [flag.removesuffix("=True") for flag in flags]
        flags += ["--no-geometry-check"] * settings.no_geometry_check
        commands = {
            "start to --help": ["--help"],
            "start to first result": [
                *flags,
                "--no-gui",
                "--frames=1",
                "--log=-",
                "--",
                str(settings.source),
            ],
        }
        for name, words in commands.items():
            for _ in range(REPEATS):
                self._time_first_line(name, [sys.executable, "-m", "clavicle.app", *words])

    def _time_first_line(self, name: str, command: list[str]) -> None:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            assert process.stdout is not None
            process.stdout.readline()  # a log's header comes with its first frame
            elapsed = time.perf_counter() - start
            _, messages = process.communicate()
        if process.returncode:
            raise ClavicleError(messages.decode(errors="replace").strip())
        self.interfaces[name].append(1000 * elapsed)

    def time_window(self) -> None:
        from clavicle.app.gui import time_window

        timing = time_window(replace(self.settings, log=None, frames=None), frames=len(self.head_counts))
        self.interfaces["window, frame to overlay"] = list(timing.latency_ms)
        if timing.fps:
            self.interfaces["window, between frames"] = [1000 / timing.fps]
