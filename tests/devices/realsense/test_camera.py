from itertools import islice

import pytest

from clavicle.devices import Gap, open_source
from clavicle.devices.live import camera

pytest.importorskip("pyrealsense2")


def test_a_bag_as_a_device_streams_stalls_and_is_reopened(data, events_of, monkeypatch):
    monkeypatch.setattr(camera, "STALL", 1.0)
    path = data / "devices" / "recordings" / "realsense_d435.bag"
    stored = events_of(path)
    with open_source(f"realsense:{path}") as source:
        events = source.events()
        assert any(isinstance(event, Gap) and event.reason == "lost" for event in islice(events, 4))
        frame = next(e for e in islice(events, 20) if not isinstance(e, Gap) and e.color is not None)
    info = source.info
    assert (info.name, info.serial, info.depth_scale, info.frames) == (
        "realsense",
        "728612070259",
        0.001,
        None,
    )
    assert info.camera == stored[0].camera
    (same,) = (each for each in stored if (each.depth == frame.depth).all())
    assert abs(frame.color.astype(int) - same.color).mean() < 0.1
