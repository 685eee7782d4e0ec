"""The real command and pipeline, in a process of their own."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import zlib
from dataclasses import replace
from functools import partial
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
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_loses_nothing(spawn, log_lines, tmp_path, name):
    path = tmp_path / "out.jsonl"
    heed_hang_up = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # in case the tests run under nohup
    process = spawn("demo", "--no-gui", "--loop", "--log", path, "--threads", 2, preexec_fn=heed_hang_up)
    while not (path.exists() and path.read_bytes().count(b"\n") > 5):
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(getattr(signal, name))
    _, messages = process.communicate(timeout=30)
    frames = read_log(path).frame.tolist()
    assert len(frames) > 3 and frames == list(range(len(frames)))
    if name != "SIGKILL":
        assert process.returncode == 0 and f"Stopped: {len(frames)} frames" in messages
        assert log_lines(path)[-1].items() >= {"reason": "stopped", "frames": len(frames)}.items()


@posix
def test_a_gzipped_log_survives_a_kill_and_is_known_to_be_unfinished(spawn, command, tmp_path):
    path = tmp_path / "out.jsonl.gz"
    process = spawn("demo", "--no-gui", "--loop", "--log", path)
    while not (path.exists() and path.stat().st_size > 10_000):
        assert process.poll() is None
        time.sleep(0.02)
    process.kill()
    process.wait()
    lines = zlib.decompressobj(wbits=31).decompress(path.read_bytes()).splitlines()
    assert len(read_log(path).frame) == sum(b'"people"' in line for line in lines) > 3
    for words in ("export", path, tmp_path / "out.csv"), ("report", path, tmp_path / "out.html"):
        done = command(*words)
        assert done.status == 0 and "is unfinished" in done.err
    assert "is unfinished" in (tmp_path / "out.html").read_text(encoding="utf-8")


@posix
@pytest.mark.parametrize("closed", [(1,), (2,), (0, 1, 2)])
def test_closed_streams_do_not_end_up_in_the_log(spawn, log_lines, tmp_path, closed):
    words = "demo", "--no-gui", "--frames", 2, "--log", tmp_path / "out.jsonl"
    assert spawn(*words, preexec_fn=lambda: [os.close(each) for each in closed]).wait() == 0
    assert log_lines(tmp_path / "out.jsonl")[-1]["frames"] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_too_small_an_address_space_is_refused_at_once(spawn):
    import resource

    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (600_000 * 1024,) * 2)
    process = spawn("demo", "--no-gui", preexec_fn=limit)
    assert "ulimit -v" in process.communicate(timeout=30)[1] and process.returncode == 1


def test_a_name_that_the_output_cannot_encode_is_escaped(spawn, stage, tmp_path):
    recording = stage.write_recording(tmp_path / "病室.oni", [2000])
    process = spawn("info", recording, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "\\u75c5\\u5ba4.oni" in process.communicate()[0] and process.returncode == 0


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


@pytest.mark.slow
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


@pytest.mark.slow
def test_bench_times_stages_and_interfaces(command):
    only = [word for name in ("python", "headless", "export") for word in ("--only", name)]
    figures = json.loads(command("bench", "--json", "--frames", 8, "--threads", 2, *only).out)
    assert figures["frames"] == 8 and figures["skipped"] == {}
    assert figures["stages"].keys() > {"decode", "pipeline", "log", "osc"}
    assert figures["interfaces"].keys() > {"python", "source to log, 2 threads", "export .mp4", "report"}
    for row in (figures["stages"] | figures["interfaces"]).values():
        assert 0 <= row["median"] <= row["p99"]
    assert "pipeline" in command("bench", "--frames", 2, "--only", "stages").out
