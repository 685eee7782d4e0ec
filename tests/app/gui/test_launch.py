"""The whole command, in a process of its own, with the real models."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from clavicle.app.gui import time_window
from clavicle.app.gui.display import check_libraries
from clavicle.app.settings import Settings
from clavicle.core.errors import ClavicleError


@pytest.fixture
def clavicle(display, tmp_path):
    started = []

    def run(*arguments, **changes):
        names = (
            os.environ | display.names | {"XDG_CONFIG_HOME": str(tmp_path), "WAYLAND_DISPLAY": None} | changes
        )
        names = {name: value for name, value in names.items() if value is not None}
        command = [sys.executable, "-m", "clavicle.app", *arguments]
        started.append(subprocess.Popen(command, env=names, cwd=tmp_path, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("arguments", "changes", "words"),
    [
        ([], {"DISPLAY": None, "QT_QPA_PLATFORM": None}, "There is no display"),
        ([], {"DISPLAY": "nonsense"}, "could not connect to display"),
        ([], {"QT_QPA_PLATFORM": "nonsense"}, "--no-gui"),
        (["missing.oni"], {}, "missing.oni does not exist"),
    ],
)
def test_it_says_why_it_cannot_start(clavicle, arguments, changes, words):
    process = clavicle(*arguments, **changes)
    said = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and words in said and "Traceback" not in said


def test_a_missing_library_is_named_with_its_package(monkeypatch):
    def refuse(path):
        raise OSError("libxcb-icccm.so.4: cannot open shared object file")

    monkeypatch.delenv("QT_QPA_PLATFORM", raising=False)
    monkeypatch.setattr(ctypes, "CDLL", refuse)
    with pytest.raises(ClavicleError, match=r"(?s)libxcb-icccm\.so\.4.*apt install.*libxcb-icccm4.*--no-gui"):
        check_libraries()


def test_a_missing_pyqt_gets_its_own_advice(monkeypatch):
    monkeypatch.setitem(sys.modules, "PyQt5", None)
    with pytest.raises(ClavicleError, match="python3-pyqt5"):
        check_libraries()


def test_the_plugins_of_opencv_python_are_put_aside(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM_PLUGIN_PATH", "/site-packages/cv2/qt/plugins")
    check_libraries()
    assert "QT_QPA_PLATFORM_PLUGIN_PATH" not in os.environ


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_closes_the_window_and_finishes_the_log(clavicle, tmp_path, number):
    process, log = clavicle("demo", "--loop", "--log", "out.jsonl"), tmp_path / "out.jsonl"
    deadline = time.monotonic() + 180
    while not (log.exists() and log.read_text().count("\n") > 5):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    process.send_signal(number)
    said = process.communicate(timeout=30)[1]
    assert process.returncode == 0 and "Traceback" not in said
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert lines[-1]["event"] == "end" and any(line.get("people") for line in lines)
    assert (tmp_path / "clavicle" / "window.ini").exists()


def test_time_window_accounts_for_the_frames(qapp, display, pipeline, recording, monkeypatch):
    monkeypatch.setenv("DISPLAY", display.names["DISPLAY"])
    timing = time_window(Settings(str(recording)), 12, plots=True)
    assert 2 <= len(timing.latency_ms) <= 12 <= len(timing.latency_ms) + timing.dropped
    assert timing.fps > 0 and (timing.latency_ms > 0).all()
