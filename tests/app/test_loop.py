import threading
import time
from itertools import count
from types import SimpleNamespace

import pytest

from clavicle.app import loop
from clavicle.devices import Gap, open_source


def collect(events, pipeline, **options):
    seen = []
    loop.run(events, pipeline, [SimpleNamespace(write=seen.append)], **options)
    return seen


@pytest.mark.parametrize("threads", [1, 3])
def test_results_and_gaps_come_in_order(stage, wall_pipeline, threads):
    gap = Gap("damaged", 1, "Frame 1 is damaged.")
    events = [stage.frame(0, 2000), gap, stage.frame(2, 2500), loop.Restart(), stage.frame(3, 3000)]
    first, second, third, fourth = collect(events, wall_pipeline, threads=threads)
    assert second is gap
    assert [result.people.xyz[0, 0, 2] for result in (first, third, fourth)] == pytest.approx([2, 2.5, 3])
    assert [result.people.ids[0] for result in (first, third, fourth)] == [1, 1, 3]
    assert first.ms == {"evidence": 1.0, "tracking": 0.25}


def test_threads_work_at_once_and_keep_the_order():
    together = threading.Barrier(3, timeout=20)

    def slowest_first(number):
        together.wait()
        time.sleep(0.01 * (2 - number % 3))
        return number

    assert list(loop.map_ahead(slowest_first, range(9), 3)) == list(range(9))


def test_looking_ahead_is_bounded_and_threads_end():
    numbers, before = count(), threading.active_count()
    results = loop.map_ahead(str, numbers, 3)
    assert next(results) == "0"
    time.sleep(0.1)
    results.close()
    assert next(numbers) <= 4
    assert threading.active_count() == before


@pytest.mark.parametrize("threads", [1, 4])
def test_a_result_does_not_wait_for_the_next_frame(stage, wall_pipeline, threads):
    delivered = threading.Semaphore(0)

    def camera():
        for index in range(5):
            yield stage.frame(index)
            assert delivered.acquire(timeout=20)

    loop.run(camera(), wall_pipeline, [SimpleNamespace(write=lambda _: delivered.release())], threads=threads)


@pytest.mark.parametrize("failing", ["source", "function"])
def test_an_error_comes_after_the_results_before_it(failing):
    numbers = [4, 2, 0, 1]
    if failing == "source":
        results = loop.map_ahead(int, (4 // number for number in numbers), 2)
    else:
        results = loop.map_ahead(lambda number: 4 // number, numbers, 2)
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.parametrize("threads", [1, 2])
def test_stop_ends_an_endless_source(stage, wall_pipeline, threads):
    stop, seen = threading.Event(), []
    sink = SimpleNamespace(
        write=lambda result: (seen.append(result.frame.index), len(seen) == 3 and stop.set())
    )
    loop.run(map(stage.frame, count()), wall_pipeline, [sink], threads=threads, stop=stop)
    assert seen == [0, 1, 2]


def test_looping_counts_on_and_forgets_tracks(stage, wall_pipeline, tmp_path):
    with open_source(stage.write_recording(tmp_path / "wall", [2000, 2100, 2200])) as source:
        results = collect(loop.play(source, frames=7, loop=True), wall_pipeline)
    assert [result.frame.index for result in results] == list(range(7))
    assert [result.frame.time for result in results] == pytest.approx([index / 10 for index in range(7)])
    assert [result.people.ids[0] for result in results] == [1, 1, 1, 3, 3, 3, 5]
