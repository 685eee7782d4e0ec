"""The real command and pipeline, in a process of their own."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from clavicle.app.compiling import NOTICE
from clavicle.app.log import read_log
from clavicle.app.stopping import stop_on_signals
from clavicle.devices import Gap, Source

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and terminals")


def test_threads_do_not_change_the_results(spawn, log_lines):
    logs = []
    for threads in (1, 3):
        out, _ = spawn("demo", "--no-gui", "--log", "-", "--frames", 30, "--threads", threads).communicate()
        logs.append([line | {"ms": 0, "run": ""} for line in log_lines(out)])
    assert logs[0] == logs[1]
    assert sum(len(line.get("people", [])) for line in logs[0]) > 30


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_loses_nothing(spawn, log_lines, tmp_path, name):
    path = tmp_path / "out.jsonl"
    process = spawn("demo", "--no-gui", "--loop", "--log", path, "--threads", 2)
    while not (path.exists() and path.read_bytes().count(b"\n") > 5):
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(getattr(signal, name))
    _, messages = process.communicate(timeout=30)
    frames = read_log(path).frame.tolist()
    assert len(frames) > 3 and frames == list(range(len(frames)))
    if name != "SIGKILL":
        assert process.returncode == 0 and f"Stopped: {len(frames)} frames" in messages
        assert log_lines(path)[-1] == {"event": "end", "reason": "stopped", "frames": len(frames)}


@posix
@pytest.mark.parametrize("threads", [1, 2])
def test_a_signal_ends_the_wait_for_a_lost_camera(
    command, stage, wall_pipeline, monkeypatch, log_lines, threads
):
    class Unplugged(Source):
        info = replace(stage.info, frames=None)
        closed = threading.Event()

        def events(self):
            yield stage.frame(0, utc=1e9)
            yield Gap("lost", None, "The camera was unplugged.")
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGTERM)).start()
            assert self.closed.wait(20)

        def close(self):
            self.closed.set()

    monkeypatch.setattr("clavicle.devices.open_source", lambda *_, **__: Unplugged())
    done = command("openni2", "--no-gui", "--log", "-", "--threads", threads)
    assert done.status == 0 and "unplugged" in done.err
    assert [line.get("event") for line in log_lines(done.out)] == [None, "room", None, "gap", "end"]


def test_a_signal_that_comes_twice_is_one_request(stage):
    with stop_on_signals(SimpleNamespace(info=replace(stage.info, frames=1))) as stop:
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
    assert stop.is_set()


def test_a_reader_that_leaves_ends_the_run_quietly(spawn):
    process = spawn("demo", "--no-gui", "--loop", "--log", "-")
    assert json.loads(process.stdout.readline())["format"] == "clavicle-log"
    process.stdout.close()
    assert process.stderr.read().replace(NOTICE, "").strip() == ""
    assert process.wait() == 0


@posix
def test_a_terminal_shows_a_progress_bar(spawn):
    import pty
    import termios

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    assert spawn("demo", "--no-gui", "--frames", 5, stderr=terminal).wait() == 0
    assert b"0/5" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)


def test_compiling_is_announced_only_while_the_cache_is_cold(tmp_path):
    (script := tmp_path / "kernels.py").write_text(
        "import numba\n"
        "from clavicle.app.compiling import announcing_compilation\n"
        "@numba.njit(cache=True)\n"
        "def double(x): return 2 * x\n"
        "with announcing_compilation(print): double(1), double(1.0)\n"
    )
    runs = [subprocess.check_output([sys.executable, script], text=True) for _ in range(2)]
    assert runs == [NOTICE + "\n", ""]


def test_bench_times_stages_and_interfaces(command):
    only = [word for name in ("python", "headless", "export") for word in ("--only", name)]
    figures = json.loads(command("bench", "--json", "--frames", 8, "--threads", 2, *only).out)
    assert figures["frames"] == 8 and figures["skipped"] == {}
    assert figures["stages"].keys() > {"decode", "pipeline", "log", "osc"}
    assert figures["interfaces"].keys() > {"python", "source to log, 2 threads", "export .mp4", "report"}
    for row in (figures["stages"] | figures["interfaces"]).values():
        assert 0 <= row["median"] <= row["p99"]
    assert "pipeline" in command("bench", "--frames", 2, "--only", "stages").out
