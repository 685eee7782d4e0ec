"""A scripted driver, in a real child process."""

import json
import subprocess
import sys
import threading
import time
from itertools import islice

import numpy as np
import psutil
import pytest

from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame
from clavicle.devices import first_camera, list_cameras, open_source
from clavicle.devices.live import camera, discovery, driver

# Each connection takes the next of the fates listed in fates.json, and meets it once `trigger` exists.
DRIVER = """
import ctypes, json, os, pathlib, time, numpy as np
from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.devices.live.driver import Capture, FoundCamera, Unavailable
from clavicle.devices.source import SourceInfo
HERE = pathlib.Path(__file__).parent

def find():
    busy = FoundCamera("realsense:1", "Busy", problem="In use.")
    return [busy, FoundCamera("realsense:77", "Free", ("8x6@30",))]

def connect(identifier, mode, color):
    print("drivers print things")
    fate, *rest = json.loads((HERE / "fates.json").read_text())
    (HERE / "fates.json").write_text(json.dumps(rest or [fate]))
    with (HERE / "attempts").open("a") as attempts:
        print(os.getpid(), identifier, mode, file=attempts)
    if fate == "unplugged":
        raise Unavailable("Nothing is plugged in.")
    if fate == "usb 2":
        raise ClavicleError(f"It has no mode {mode}.")
    return Connection(fate)

class Connection:
    def __init__(self, fate):
        self.fate, self.number = fate, 500
        self.info = SourceInfo("fake", Camera(8, 6, 7 + (fate == "other"), 7, 4, 3), 30, serial="77")
    def read(self):
        time.sleep(0.01)
        self.number += 1
        shape = (6, 8)
        if (HERE / "trigger").exists() and self.fate != "fine":
            fate, self.fate = self.fate, "fine"
            if fate == "crash":
                os._exit(139)
            if fate == "hang":
                ctypes.PyDLL(None).sleep(600)  # holding the interpreter's lock
            if fate == "error":
                raise ClavicleError("It stopped answering.")
            shape = (3, 4) if fate == "bad frame" else shape
        return Capture(np.full(shape, self.number, np.uint16), None, self.number / 100, self.number)
    def close(self):
        (HERE / "released").touch()
"""


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    (tmp_path / "scripted_driver.py").write_text(DRIVER)
    monkeypatch.syspath_prepend(tmp_path)
    back_ends = [driver.BackEnd("realsense", "", "Fake", "scripted_driver")]
    monkeypatch.setattr(camera, "BACK_ENDS", back_ends)
    monkeypatch.setattr(
        discovery, "BACK_ENDS", [driver.BackEnd("kinect", "", "Broken", "absent"), *back_ends]
    )
    monkeypatch.setattr(camera, "FIRST_WAIT", 0.01)

    def scripted(*fates, **options):
        (tmp_path / "fates.json").write_text(json.dumps(fates))
        return open_source("realsense", **options)

    return scripted


def attempts(folder):
    return [line.split() for line in (folder / "attempts").read_text().splitlines()]


def until_gap(events, folder):
    """The frames up to the driver's fate, and its gap."""
    frames = [next(events)]
    (folder / "trigger").touch()
    while isinstance(event := next(events), Frame):
        frames.append(event)
    return frames, event


def test_a_slow_consumer_gets_the_newest_frame_and_a_count_of_the_rest(scripted, tmp_path):
    with scripted("fine") as source:
        time.sleep(0.1)
        events = source.events()
        first = next(events)
        while source._last["number"] < first.depth.max() + 6:
            time.sleep(0.01)
        gap, second = islice(events, 2)
    assert (first.index, first.time, gap.reason) == (0, 0, "dropped")
    assert gap.frames + 1 == second.index == second.depth.max() - first.depth.max() >= 5
    assert second.time == pytest.approx(second.index / 100)
    assert first.utc < second.utc <= time.time()
    assert not psutil.pid_exists(int(attempts(tmp_path)[0][0]))


@pytest.mark.skipif(sys.platform == "win32", reason="hangs through the C library of Unix")
@pytest.mark.parametrize(
    ("fate", "cause"), [("crash", "crashed"), ("hang", "sent nothing"), ("error", "stopped answering")]
)
@pytest.mark.slow
def test_a_lost_camera_is_reported_once_and_reopened(scripted, tmp_path, fate, cause):
    with scripted(fate, "unplugged", "fine", backlog=999) as source:
        events = source.events()
        before, gap = until_gap(events, tmp_path)
        frames = before + list(islice(events, 3))
    assert (gap.reason, gap.frames) == ("lost", None)
    assert cause in gap.message
    assert [frame.index for frame in frames] == list(range(len(frames)))
    assert (np.diff([frame.time for frame in frames]) > 0).all()
    assert frames[-3].time - before[-1].time == pytest.approx(frames[-3].utc - before[-1].utc, abs=0.05)
    assert [attempt[1:] for attempt in attempts(tmp_path)[1:]] == [["77", "8x6@30"]] * 2
    assert not any(psutil.pid_exists(int(attempt[0])) for attempt in attempts(tmp_path))


def test_reopening_backs_off(scripted, monkeypatch):
    source = scripted("fine")
    source.close()
    waits = []
    monkeypatch.setattr(camera, "FIRST_WAIT", 0.5)
    monkeypatch.setattr(source._closed, "wait", lambda seconds: waits.append(seconds) or len(waits) == 7)
    assert source._reconnect() is None
    assert waits == [0.5, 1, 2, 4, 8, 10, 10]


def test_another_camera_does_not_take_the_place_of_the_first(scripted, tmp_path):
    with scripted("crash", "other", "fine", backlog=999) as source:
        events = source.events()
        until_gap(events, tmp_path)
        gap, frame = islice(events, 2)
    assert "other geometry" in gap.message
    assert (frame.camera.fx, len(attempts(tmp_path))) == (7, 3)


def test_a_camera_that_is_back_without_its_mode_says_so_once(scripted, tmp_path):
    with scripted("crash", "usb 2", "usb 2", "fine", backlog=999) as source:
        events = source.events()
        until_gap(events, tmp_path)
        gap, frame = islice(events, 2)
    assert "no mode 8x6@30" in gap.message and isinstance(frame, Frame)


def test_a_frame_of_the_wrong_size_is_skipped_and_counted(scripted, tmp_path):
    with scripted("bad frame", backlog=999) as source:
        events = source.events()
        before, gap = until_gap(events, tmp_path)
        assert (gap.reason, gap.frames, next(events).index) == ("damaged", 1, before[-1].index + 2)


def test_closing_from_another_thread_ends_the_wait_for_a_lost_camera(scripted, tmp_path):
    with scripted("crash", "unplugged", backlog=999) as source:
        events = source.events()
        until_gap(events, tmp_path)
        threading.Timer(0.2, source.close).start()
        assert list(events) == []


def test_a_camera_that_is_not_there_at_first_is_an_error(scripted):
    with pytest.raises(ClavicleError, match=r"Cannot open realsense\. Nothing is plugged in\."):
        scripted("unplugged")


def test_the_driver_lets_go_when_its_parent_is_killed(scripted, tmp_path):
    (tmp_path / "fates.json").write_text('["fine"]')
    request = {"module": "scripted_driver", "identifier": "", "mode": None, "color": False}
    code = (
        f"import os; from clavicle.devices.live.child import Child; Child({request}).receive(60); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, timeout=60)
    deadline = time.monotonic() + 20
    while not (tmp_path / "released").exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_one_broken_back_end_does_not_hide_the_others(scripted):
    broken, working = list_cameras()
    assert "No module named 'absent'" in broken.problem
    assert working.cameras[1].modes == ("8x6@30",)
    assert first_camera() == "realsense:77"
