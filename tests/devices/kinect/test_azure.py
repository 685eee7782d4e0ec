"""The Azure Kinect's SDK cannot be installed without its licence, so a module stands in for pyk4a 1.5."""

import sys
from itertools import islice

import pytest

from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap, open_source

PYK4A = """
import enum, os, time, types, cv2, numpy as np
FPS = enum.Enum("FPS", "FPS_5 FPS_15 FPS_30")
DepthMode = enum.Enum("DepthMode", "OFF NFOV_2X2BINNED NFOV_UNBINNED WFOV_2X2BINNED WFOV_UNBINNED")
ColorResolution = enum.Enum("ColorResolution", "OFF RES_720P")
ImageFormat = enum.Enum("ImageFormat", "COLOR_MJPG")
Config = types.SimpleNamespace
class K4AException(Exception): pass
class K4ATimeoutException(K4AException): pass
def connected_device_count(): return 2

class PyK4A:
    calibration_raw = CALIBRATION
    def __init__(self, config=None, device_id=0, thread_safe=True):
        self.config, self.serial, self.count = config, f"00{device_id}7", 0
    open = close = stop = lambda self: None
    def start(self):
        if os.environ["DISPLAY"] != ":0":
            raise K4AException("Depth engine create and initialize failed with error code: 204.")
    def get_capture(self, timeout=-1):
        time.sleep(0.02)
        self.count += 2  # every other frame is lost on the way
        shape = {"NFOV_UNBINNED": (576, 640), "WFOV_2X2BINNED": (512, 512)}[self.config.depth_mode.name]
        color = cv2.imencode(".jpg", np.full((720, 1280, 3), (0, 0, 254), np.uint8))[1]
        stamp = 1e6 * self.count / int(self.config.camera_fps.name[4:])
        depth = np.full(shape, 1500, np.uint16)
        return types.SimpleNamespace(depth=depth, color=color, depth_timestamp_usec=stamp)
"""


@pytest.fixture(autouse=True)
def pyk4a(tmp_path, monkeypatch, calibration):
    (tmp_path / "pyk4a.py").write_text(PYK4A.replace("CALIBRATION", repr(calibration)))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("DISPLAY", ":0")


def test_the_default_mode_with_colour():
    with open_source("kinect:azure") as source:
        frame = next(iter(source))
    assert list(vars(frame.camera).values()) == [640, 576, 512, 512, 319.5, 331.5]
    assert (source.info.serial, source.info.fps, frame.depth[300, 300]) == ("0007", 30, 1500)
    assert frame.color[300, 300].tolist() == pytest.approx([254, 0, 0], abs=2)


def test_a_camera_by_serial_in_another_mode_counts_frames_lost_on_the_way():
    with open_source("kinect:0017", mode="512x512@15", color=False, backlog=99) as source:
        first, gap, second = islice(source.events(), 3)
    assert (source.info.serial, first.depth.shape, first.color) == ("0017", (512, 512), None)
    assert isinstance(gap, Gap)
    assert (gap.frames, second.index, second.time) == (1, 2, pytest.approx(2 / 15))


def test_a_mode_it_lacks_is_refused_with_those_it_has():
    with pytest.raises(ClavicleError, match=r"no mode 1024x1024@30\. It offers 640x576@30, .*1024x1024@15"):
        open_source("kinect:azure", mode="1024×1024 @ 30")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's depth engine needs X")
@pytest.mark.parametrize("display", ["", "localhost:10.0"])
def test_without_an_x_session_the_cable_is_not_blamed(monkeypatch, display):
    monkeypatch.setenv("DISPLAY", display)
    with pytest.raises(ClavicleError, match="needs an X session") as error:
        open_source("kinect:azure")
    assert "USB" not in str(error.value)
