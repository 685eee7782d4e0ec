from itertools import islice
from unittest.mock import Mock

import pytest

from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap, open_source
from clavicle.devices.live import camera
from clavicle.devices.live.driver import Mode

rs = pytest.importorskip("pyrealsense2")


@pytest.mark.slow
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


def test_a_usb_2_link_is_named_as_the_cause_of_slow_and_missing_modes():
    from clavicle.devices.realsense.camera import RealSenseConnection

    lens = Mock(width=640, height=480, fx=380, fy=380, ppx=320, ppy=240, coeffs=[0] * 5)
    video = Mock(width=lambda: 640, height=lambda: 480, fps=lambda: 15, get_intrinsics=lambda: lens)
    profile = Mock(
        stream_type=lambda: rs.stream.depth,
        format=lambda: rs.format.z16,
        as_video_stream_profile=lambda: video,
    )
    sensor = Mock(get_stream_profiles=lambda: [profile], get_option=lambda _: 0.001)
    facts = {rs.camera_info.usb_type_descriptor: "2.1", rs.camera_info.serial_number: "77"}
    device = Mock(query_sensors=lambda: [sensor], get_info=facts.get)
    (note,) = RealSenseConnection(None, device, None, False).info.notes
    assert "640x480@15" in note and "USB 2" in note
    with pytest.raises(ClavicleError, match=r"no mode 848x480@30.*USB 2"):
        RealSenseConnection(None, device, Mode(848, 480, 30), False)
