import time
from contextlib import nullcontext
from itertools import cycle, islice
from types import SimpleNamespace

import numpy as np
import pytest
from openni import _openni2 as c_api
from openni import openni2
from openni.utils import OpenNIError

from clavicle.core.errors import ClavicleError
from clavicle.devices import open_source
from clavicle.devices.live.driver import Mode, Unavailable
from clavicle.devices.openni2 import camera, library


def test_the_dummy_device_streams():
    try:
        source = open_source("openni2:Dummy", rotate=90)
    except ClavicleError as error:
        if "not installed" not in str(error):
            raise
        pytest.skip("needs the system package libopenni2-0")
    with source:
        frames = list(islice(source, 5))
    assert (frames[-1].depth.shape, frames[-1].depth.max(), source.info.has_color) == ((320, 240), 2000, True)
    assert frames[-1].time == pytest.approx(0.033 * frames[-1].index)
    assert frames[-1].utc == pytest.approx(time.time(), abs=30)
    assert source.info.assumed == ("fx", "fy", "cx", "cy")


def test_the_library_is_looked_for_in_openni2_redist_first(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENNI2_REDIST64", raising=False)
    monkeypatch.setenv("OPENNI2_REDIST", str(tmp_path))
    assert library.folders()[0] == tmp_path
    monkeypatch.setattr(library, "folders", lambda: [tmp_path])
    monkeypatch.setattr(openni2, "_dll_name", "")
    with pytest.raises(Unavailable, match=r"not installed.*OPENNI2_REDIST"):
        library.load()
    for name in ("libOpenNI2.so", "libOpenNI2.dylib", "OpenNI2.dll"):
        (tmp_path / name).write_text("not a library")
    with pytest.raises(Unavailable, match="is broken"):
        library.load()


class Xtion:
    """What the Dummy device lacks: several modes, a field of view, and a mirror that stays on."""

    def __init__(self, image=None, pixel_format=101):
        self.image, self.mode = image, c_api.OniVideoMode(pixel_format, 320, 240, 60)

    def get_sensor_info(self, sensor):
        pixel_format = 101 if sensor == openni2.SENSOR_DEPTH else 200
        sizes = [(320, 240, 60), (640, 480, 25), (640, 480, 30), (1280, 1024, 30)]
        self.videoModes = [c_api.OniVideoMode(pixel_format, *size) for size in sizes]
        return self

    def create_depth_stream(self):
        return Xtion(np.tile(np.arange(20000, 20640, dtype=np.uint16), (480, 1)))

    def create_color_stream(self):
        image = np.zeros((480, 640, 3), np.uint8)
        image[:, 110:120] = 255
        return Xtion(image, 200)

    def configure_mode(self, width, height, fps, pixel_format):
        self.mode = c_api.OniVideoMode(pixel_format, width, height, fps)

    def read_frame(self):
        self.width, self.height, self.timestamp, self.frameIndex = 640, 480, 2_000_000, 60
        self.stride, self.dataSize = self.image.strides[0], self.image.nbytes
        return self

    def get_property(self, _, kind):
        return kind(*b"1403180")

    def __getattr__(self, name):
        answers = {
            "get_video_mode": self.mode,
            "get_buffer_as_uint8": self.image,
            "get_mirroring_enabled": True,
            "get_horizontal_fov": 1.0225999,
            "get_vertical_fov": 0.7966157,
        }
        return lambda *_: answers.get(name)


def test_a_mirrored_camera_is_unmirrored_with_its_colour_aligned(monkeypatch):
    connection_streams = iter(range(2))
    monkeypatch.setattr(openni2, "convert_depth_to_color", lambda _, __, u, v, mm: (u + 30000 // mm, v))
    monkeypatch.setattr(openni2, "wait_for_any_stream", lambda streams, _: streams[next(connection_streams)])
    connection = camera.OpenNi2Connection(Xtion(), b"1d27/0601@1/5", None, color=True)
    info = connection.info
    assert Mode(info.camera.width, info.camera.height, info.fps) == Mode(640, 480, 30)
    assert (info.camera.fx, info.camera.cx) == (pytest.approx(570.34, abs=0.01), 319)
    assert (info.depth_scale, info.serial, info.color_aligned) == (0.0001, "1403180", True)

    assert connection.read() is None
    capture = connection.read()
    assert (capture.depth[0, 0], capture.stamp, capture.number) == (20639, 2.0, 60)
    # At 2 m, colour columns 110 to 119 belong to depth columns 95 to 104, as sent.
    assert np.flatnonzero(capture.color[240, ::-1, 0] > 127).tolist() == list(range(95, 105))


class KinectV2(Xtion):
    """libfreenect2's driver, before a room whose right is further away than its left."""

    device_info = SimpleNamespace(vendor=b"Microsoft", name=b"Kinect")

    @staticmethod
    def enumerate_uris():
        return [
            b"freenect2://0?serial=0123" + size
            for size in (b"", b"&depth-size=640x480", b"&depth-size=512x424")
        ]

    def get_sensor_info(self, sensor):
        sizes = (
            [(100, 640, 480), (100, 512, 424)]
            if sensor == openni2.SENSOR_DEPTH
            else [(200, 1920, 1080), (200, 512, 424)]
        )
        self.videoModes = [c_api.OniVideoMode(*size, 30) for size in sizes]
        return self

    def create_depth_stream(self):
        return KinectV2(np.tile(np.arange(2000, 2512, dtype=np.uint16)[::-1], (424, 1)), 100)

    def create_color_stream(self):
        image = np.zeros((424, 512, 3), np.uint8)
        image[:, :10] = 255
        return KinectV2(image, 200)

    def read_frame(self):
        self.width, self.height = self.mode.resolutionX, self.mode.resolutionY
        self.pixels = np.zeros((self.height, self.width, *self.image.shape[2:]), self.image.dtype)
        self.pixels[:424, :512] = self.image
        self.stride, self.dataSize = self.pixels.strides[0], self.pixels.nbytes
        self.frameIndex = vars(self).get("frameIndex", 0) + 1
        self.timestamp = 33369 * self.frameIndex
        return self

    def get_buffer_as_uint8(self):
        return self.pixels

    def get_mirroring_enabled(self):
        return False

    def set_mirroring_enabled(self, enabled):
        assert not enabled, "its own mirroring is off by a pixel"

    def get_horizontal_fov(self):
        return np.radians(58.5)


@pytest.mark.parametrize("color", [False, True])
def test_a_kinect_v2_has_its_true_lens_sides_and_times(monkeypatch, color):
    class Device(KinectV2, nullcontext):
        def __init__(self, uri):
            nullcontext.__init__(self, self)
            KinectV2.__init__(self)

    turns, clock = cycle([0, -1]), iter([10.0, 10.033, 10.133])
    monkeypatch.setattr(camera, "load", lambda: None)
    monkeypatch.setattr(camera, "time", SimpleNamespace(monotonic=clock.__next__))
    monkeypatch.setattr(openni2, "Device", Device)
    monkeypatch.setattr(
        openni2, "convert_depth_to_color", lambda _, __, u, v, mm: (2.9 * u + 220, 2.9 * v - 70)
    )
    monkeypatch.setattr(openni2, "wait_for_any_stream", lambda streams, _: streams[next(turns)])
    assert [(each.source, each.modes) for each in camera.find()] == [("openni2:0123", ("512x424@30",))]

    connection = camera.connect("0123", None, color)
    first, second = islice(filter(None, iter(connection.read, 0)), 2)
    assert connection.info.camera.fx == pytest.approx(365, abs=1)
    assert first.depth.shape == (424, 512) and first.depth[0, [0, -1]].tolist() == [2000, 2511]
    assert (second.stamp - first.stamp, second.number - first.number) == (pytest.approx(0.1), 3)
    assert not color or np.flatnonzero(first.color[200, :, 0]).tolist() == list(range(502, 512))


def test_a_kinect_v1s_depth_is_never_registered_to_its_wider_colour(monkeypatch):
    def unsupported(*_):
        raise OpenNIError(c_api.OniStatus.ONI_STATUS_NOT_SUPPORTED, b"", None)

    device = Xtion()
    device.is_image_registration_mode_supported = lambda _: True
    device.set_image_registration_mode = lambda _: pytest.fail("the depth would have a view of 62 degrees")
    monkeypatch.setattr(openni2, "convert_depth_to_color", unsupported)
    assert camera.OpenNi2Connection(device, b"freenect://0", None, color=True).info.has_color
