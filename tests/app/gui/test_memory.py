from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clavicle.app.gui.playback.memory import Remembering
from clavicle.app.settings import Settings


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(10, 80), min_size=1, max_size=40))
def test_ids_hold_in_any_order_after_a_lap_with_dropped_frames(pipeline, make_frame, visits):
    memory = Remembering(Settings().load_pipeline())
    for index in [*range(10, 81, 7), *visits]:
        frame = make_frame(index)
        assert memory.follow(frame, memory.estimate(frame)).ids.tolist() == [1, 2, 3]


def test_a_far_jump_gives_new_ids_and_playing_through_mends_them(pipeline, make_frame):
    memory = Remembering(Settings().load_pipeline())

    def visit(index):
        frame = make_frame(index)
        return memory.follow(frame, memory.estimate(frame)).ids.tolist()

    assert [visit(index) for index in (10, 60, 59, 10)] == [[1, 2, 3], [4, 5, 6], [4, 5, 6], [1, 2, 3]]
    assert all(visit(index) == [1, 2, 3] for index in range(11, 65))
