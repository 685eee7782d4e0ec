"""Real schedulers and workers on loopback, with the real pipeline."""

import shutil
import socket
import time
from importlib.resources import files

import psutil
import pytest

dask = pytest.importorskip("dask", reason="needs the batch extra")
distributed = pytest.importorskip("distributed", reason="needs the batch extra")


@pytest.fixture
def recordings(tmp_path):
    return [
        shutil.copy(files("clavicle.recordings") / "demo.oni", tmp_path / name) for name in ("a.oni", "b.oni")
    ]


def test_local_workers_match_a_single_run_and_survive_a_kill(command, spawn, recordings, log_lines, tmp_path):
    (bad := tmp_path / "bad.oni").write_text("not a recording")
    out = tmp_path / "logs"
    process = spawn("batch", bad, *recordings, "--out", out, "--workers", 1, "--frames", 40)
    while not list(out.glob(".*.partial")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
    family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    reachable = [link for member in family for link in member.net_connections("all") if link.laddr]
    (worker,) = [member for member in family if any(".partial" in file.path for file in member.open_files())]
    worker.kill()
    listed, messages = process.communicate()

    assert reachable == []
    assert process.returncode == 1 and "Traceback" not in messages
    assert "bad.oni" in messages.split("2 logged, 0 skipped, 1 failed.")[1]
    assert listed.splitlines() == [f"{path}\t{out / path.stem}.jsonl" for path in recordings]
    assert sorted(path.name for path in out.iterdir()) == ["a.jsonl", "b.jsonl"]
    single = command(recordings[1], "--no-gui", "--log", "-", "--frames", 40).out
    one, other = (
        [line | {"ms": 0, "run": ""} for line in log_lines(log)] for log in (single, out / "b.jsonl")
    )
    assert one == other


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setitem(dask.config.get("distributed.deploy"), "lost-worker-timeout", "1h")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "n_workers": 1,
        "threads_per_worker": 1,
    }
    with distributed.LocalCluster(
        **options, scheduler_kwargs={"dashboard": False, "allowed_failures": 0}
    ) as cluster:
        yield cluster


@pytest.mark.slow
def test_an_existing_cluster_and_a_file_that_kills_its_worker(
    command, cluster, recordings, tmp_path, monkeypatch
):
    class Fragile(distributed.WorkerPlugin):
        def setup(self, worker):
            import os

            from clavicle.app.settings import Settings

            opened = Settings.open_source
            Settings.open_source = lambda self: os._exit(1) if self.source.endswith("a.oni") else opened(self)

    with distributed.Client(cluster) as client:
        client.register_plugin(Fragile())
    monkeypatch.chdir(tmp_path)
    options = "--out", "logs", "--scheduler", cluster.scheduler_address, "--frames", 3
    done = command("batch", "a.oni", "b.oni", *options)
    assert done.status == 1 and "a.oni: Its worker died" in done.err
    assert [path.name for path in (tmp_path / "logs").iterdir()] == ["b.jsonl"]
    done = command("batch", "b.oni", *options)
    assert done.status == 0 and "1 skipped" in done.err, done.err


def test_a_scheduler_that_has_gone(command, recordings, tmp_path, monkeypatch):
    monkeypatch.setattr("clavicle.app.batch.cluster.CONNECT_TIMEOUT", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        done = command(
            "batch", *recordings, "--out", tmp_path, "--scheduler", f"127.0.0.1:{silent.getsockname()[1]}"
        )
    assert done.status == 1 and "Cannot reach a Dask scheduler" in done.err
