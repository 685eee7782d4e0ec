"""The player against a clock that moves only when it waits, or when a test says so."""

from types import SimpleNamespace

import numpy as np
import pytest

from clavicle.app.gui.playback import player as module
from clavicle.app.gui.playback.player import LONGEST_WAIT, STILL_SECONDS, Cue, Player
from clavicle.app.loop import Restart
from clavicle.core.frame import Frame
from clavicle.devices import SourceInfo


@pytest.fixture
def make(monkeypatch, make_frame):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=lambda: clock.now))

    def wait(seconds):
        assert seconds is not None, "it would wait for good"
        clock.now += seconds + 1e-9

    def make(times, sequence=True):
        info = SourceInfo("ward", make_frame(0).camera, 10, len(times), sequence=sequence)
        recording = SimpleNamespace(
            info=info, times=np.array(times), read=lambda i: make_frame(i, time=times[i])
        )
        player = Player(recording)
        player._changed.wait = wait
        return player, player.events(), clock

    return make


def frames(events, count):
    return [next(event for event in events if isinstance(event, Frame)) for _ in range(count)]


@pytest.mark.parametrize("speed", [0.5, 1, 4])
def test_frames_come_at_their_timestamps_and_a_long_gap_is_crossed(make, speed):
    player, events, clock = make([0, 0.1, 0.1, 0.5, 3600.5])
    player.set_speed(speed)
    arrivals = [(next(events).index, clock.now * speed) for _ in range(5)]
    np.testing.assert_allclose(arrivals, list(enumerate([0, 0.1, 0.1, 0.5, 0.5 + LONGEST_WAIT])), atol=1e-6)
    assert isinstance(next(events), Cue) and not player.playing and player.dropped == 0


def test_stills_stay_long_enough_to_see(make):
    _, events, clock = make([0, 0.03, 0.06], sequence=False)
    frames(events, 3)
    assert clock.now == pytest.approx(2 * STILL_SECONDS)


def test_a_slow_computer_skips_frames_to_keep_time(make):
    player, events, clock = make(np.arange(10) / 10)
    next(events)
    clock.now += 0.45
    assert next(events).index == 4 and player.dropped == 3


def test_in_order_nothing_is_skipped_or_sought_and_laps_count_on(make):
    player, events, clock = make([0, 0.1, 0.2])
    player.set_loop(True)
    frames(events, 2)
    player.play_in_order(lambda: None, rewind=True)
    assert isinstance(next(events), Cue)
    seen = []
    for _ in range(6):
        seen.append(next(events))
        clock.now += 5
        player.seek(0)
        player.skip(-1)
    assert isinstance(seen.pop(3), Restart)
    assert [frame.index for frame in seen] == [0, 1, 2, 3, 4]
    assert [frame.time for frame in seen] == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])


def test_only_the_last_of_quick_seeks_is_read(make):
    player, events, _ = make(np.arange(100) / 10)
    for index in (70, 20, 1000):
        player.seek(index)
    player.step(-1)
    player.step(-1)
    assert next(events).index == 97
