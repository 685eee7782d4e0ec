"""Made-up people, logs and pipelines with exact truth, and the real command in a process of its own."""

import json
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest

from clavicle.app.cli import main
from clavicle.app.log import LogWriter
from clavicle.app.loop import Result
from clavicle.core.camera import Camera
from clavicle.core.forest.maps import PartMaps
from clavicle.core.frame import Frame
from clavicle.core.limits import LEVEL_CAMERA
from clavicle.core.observations import Observations
from clavicle.core.people import People, upper_body_boxes
from clavicle.devices import Gap, SourceInfo, open_writer

# In the room, facing the camera: the left elbow is bent at a right angle, and the ankles have no estimate.
BODY = np.array(
    [
        *[(0, 0, 1.65), (0, 0, 1.45), (0.2, 0, 1.45), (-0.2, 0, 1.45), (0.2, 0, 0.95), (-0.2, 0, 0.95)],
        *[(0.2, 0, 1.15), (-0.2, 0, 1.15), (0.45, 0, 1.15), (-0.2, 0, 0.9), (0.2, 0, 0.5), (-0.2, 0, 0.5)],
        *[(np.nan,) * 3] * 2,
    ]
)


class Stage:
    """A level camera 1.2 m above the floor, and people who stand where they are told."""

    camera = Camera(160, 120, 140.0, 140.0, 79.5, 59.5)
    room = LEVEL_CAMERA + np.outer([0, 0, 1.2, 0], [0, 0, 0, 1])
    info = SourceInfo("ward.oni", camera, fps=10, captured=datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC))

    def people(self, places):
        """`places` maps each id to a place on the plan. The right wrist is hidden."""
        offsets = np.array([(*place, 0) for place in places.values()], float).reshape(-1, 1, 3)
        xyz = (BODY + offsets - self.room[:3, 3]) @ self.room[:3, :3]
        known = np.isfinite(xyz[..., 0])
        return People(
            np.array(list(places), np.int64),
            np.full(len(xyz), 0.9),
            upper_body_boxes(xyz, self.camera),
            self.camera.project(xyz),
            xyz,
            xyz + 0.01,
            np.where(known, 0.75, np.nan),
            known & (np.arange(14) != 9),
        )

    def frame(self, index, millimetres=3000, **fields):
        depth = np.full((120, 160), millimetres, np.uint16)
        return Frame(depth, self.camera, index, **{"time": index / 10} | fields)

    def result(self, index, places, room=room, **fields):
        ms = {"evidence": 2.0, "tracking": 0.5}
        return Result(self.frame(index, **fields), self.people(places), PartMaps.empty(), room, ms, 0.0)

    def write_log(self, path, events, info=info, **options):
        """Each event is a result, a gap, or the places for the frame with that number."""
        with closing(LogWriter(path, info, model_hash="0", options={}, **options)) as log:
            for index, event in enumerate(events):
                log.write(event if isinstance(event, Result | Gap) else self.result(index, event))
        return path

    def write_recording(self, path, millimetres):
        """A wall at each of these distances in turn."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with open_writer(path, self.info) as writer:
            for index, distance in enumerate(millimetres):
                writer.write(self.frame(index, distance))
        return path


class WallPipeline:
    """Finds one person at the wall, and another twice as far off to the side."""

    model_hash, notes = "wall", ()
    room = Stage.room

    def __init__(self):
        self.first_id = 1

    def warm_up(self):
        pass

    def find_people(self, frame):
        return Observations.empty(frame=frame), None

    def reset(self):
        self.first_id += 2

    def estimate(self, frame):
        return SimpleNamespace(
            distance=frame.metres()[0, 0], maps_of=lambda _: PartMaps.empty(), ms={"evidence": 1.0}
        )

    def follow(self, frame, estimate):
        estimate.ms["tracking"] = 0.25
        return Stage().people(
            {self.first_id: (0, estimate.distance), self.first_id + 1: (1, 2 * estimate.distance)}
        )


@pytest.fixture
def stage():
    return Stage()


@pytest.fixture
def wall_pipeline(monkeypatch):
    """Also stands in for the real pipeline in commands that run in this process."""
    monkeypatch.setattr("clavicle.app.settings.Settings.load_pipeline", lambda _: WallPipeline())
    return WallPipeline()


@pytest.fixture
def command(capfd, monkeypatch):
    """Runs `clavicle` in this process."""
    monkeypatch.setattr("clavicle.app.commands.run_options.LIBRARY_THREADS", ())

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def spawn():
    """Starts `clavicle` in a process of its own, which ends with the test."""
    started = []

    def start(*words, **options):
        line = [sys.executable, "-m", "clavicle.app", *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(line, **pipes | options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def log_lines():
    """Parses a log, or its text, without our reader. NaN is refused."""

    def parse(log):
        text = log if isinstance(log, str) else log.read_text(encoding="utf-8")
        return [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]

    return parse
