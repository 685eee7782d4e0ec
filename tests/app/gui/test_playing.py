from itertools import pairwise

import pytest
from PyQt5.QtCore import QPoint, Qt


@pytest.mark.slow
def test_it_plays_to_the_end_counts_heads_and_plays_again(start, recording):
    user = start(recording)
    user.wait(lambda: user.window.status.state.text().endswith("At the end"))
    counts = user.window.transport.timeline.counts
    assert user.index == 29
    assert (counts[0], counts[-1]) == (2, 3) and -1 not in counts[10:]
    user.press("Space")
    user.wait(lambda: user.index < 29)


def test_the_status_bar_reports_the_rate_and_the_latency(start, recording):
    user = start(recording, loop=True)
    status = user.window.status
    user.wait(lambda: status.rate.text()[0].isdigit())
    assert status.state.text().endswith("Playing")
    assert float(status.rate.text().removesuffix(" fps")) > 0
    assert float(status.latency.text().removesuffix(" ms latency")) > 0
    assert status.dropped.text().endswith(" dropped")


def test_the_usual_keys(start, recording):
    user = start(recording).go_to(5)
    for keys, index in [
        ("Right", 6),
        ("Left", 5),
        (",", 4),
        ("End", 29),
        ("Shift+Left", 0),
        ("PgDown", 29),
        ("Home", 0),
    ]:
        user.press(keys)
        user.wait(lambda index=index: user.index == index)
    player = user.window.session.player
    user.press("]")
    assert player.speed == 2
    user.press("L")
    user.press("Space")
    assert player.loop and player.playing
    user.press("Space")
    assert not player.playing


def test_a_click_on_the_timeline_or_a_typed_number_reaches_that_frame(start, recording):
    user = start(recording).go_to(0)
    transport = user.window.transport
    x = round(6 + (transport.timeline.width() - 12) * 20 / 29)
    user.qtbot.mouseClick(transport.timeline, Qt.LeftButton, pos=QPoint(x, 15))
    user.wait(lambda: user.index == 20)
    transport.frame.selectAll()
    user.qtbot.keyClicks(transport.frame, "7")
    user.qtbot.keyClick(transport.frame, Qt.Key_Return)
    user.wait(lambda: user.index == 7)
    assert transport.clock.text() == "0:00.2 / 0:00.9"


def test_ids_hold_through_steps_back_and_jumps(start, recording):
    user = start(recording).go_to(0).go_to(10)
    for index in (25, 24, 23, 3, 29, 0, 25):
        assert user.go_to(index).ids == [1, 2, 3][: 2 + (index >= 10)]


def test_ids_hold_from_lap_to_lap(start, recording):
    user = start(recording, loop=True)
    seen = []
    user.window.frame_shown.connect(lambda: seen.append((user.index, user.ids)))
    user.wait(lambda: user.window.running)
    user.press("]")
    user.wait(lambda: sum(later[0] < earlier[0] for earlier, later in pairwise(seen)) >= 2)
    assert {person for _, ids in seen for person in ids} == {1, 2, 3}


def test_the_window_answers_while_the_models_load(start, recording, pipeline):
    pipeline.gate.clear()
    user = start(recording)
    user.wait(lambda: "Loading" in user.workspace.picture.placeholder)
    user.press("M")
    assert user.workspace.look.mirror and user.index is None
    pipeline.gate.set()
    user.wait(lambda: user.index is not None)
