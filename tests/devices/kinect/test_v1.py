import ctypes
import importlib.util
import runpy
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from clavicle.devices import open_source
from clavicle.devices.kinect import registration

# libfreenect's two calls for calibration, compiled against its own headers.
STAND_IN = """
#include <libfreenect.h>
#include <libfreenect_registration.h>
static uint16_t millimetres[2048];
static int32_t shifts[10000], table[640 * 480][2];
freenect_registration freenect_copy_registration(freenect_device *device) {
    for (int i = 0; i < 2048; i++) millimetres[i] = i < 1000 ? 400 + 9 * i : i == 1000 ? 20000 : 77;
    for (int i = 1; i < 10000; i++) shifts[i] = -256 * 13000 / i;
    for (int i = 0; i < 640 * 480; i++) table[i][0] = 256 * (0.9 * (i % 640) + 40), table[i][1] = i / 640 + 3;
    return (freenect_registration){.reg_pad_info = {1}, .zero_plane_info = {7.5, 2.3, 120, 0.1},
        .raw_to_mm_shift = millimetres, .depth_to_rgb_shift = shifts, .registration_table = table};
}
int freenect_list_device_attributes(freenect_context *context, struct freenect_device_attributes **list) {
    static struct freenect_device_attributes second = {0, "0000000000000000"}, first = {&second, "A00362A"};
    *list = &first;
    return 2;
}
"""


def test_the_calibration_is_read_as_the_headers_lay_it_out(tmp_path):
    if not (shutil.which("cc") and Path("/usr/include/libfreenect_registration.h").exists()):
        pytest.skip("needs a C compiler and the system package libfreenect-dev")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "a.so"], input=STAND_IN.encode(), check=True
    )
    library = ctypes.CDLL(tmp_path / "a.so")
    own = registration.of_device(library, 0)
    assert own.camera.fx == pytest.approx(600)
    assert own.millimetres[[0, 999, 1000, 1500, 2047, 65535]].tolist() == [400, 9391, 0, 0, 0, 0]
    assert own.alignment.far[200, 300] + own.alignment.parallax[200, 300] / 2 == pytest.approx(
        [303.5, 202], abs=0.1
    )
    assert registration.serials(library, 0, 2) == ["A00362A", None]


def test_fakenect_streams_millimetres_and_colour(tmp_path, monkeypatch):
    fakenect = next(Path("/usr/lib").glob("*/fakenect"), None)
    if not (fakenect and importlib.util.find_spec("freenect")):
        pytest.skip("needs the system package libfreenect-bin and the extra `kinect`")
    raw = np.full((480, 640), 800, np.uint16)
    raw[:, :100], raw[:, 600:] = 2047, 1000
    files = {
        "r": b"P6 640 480 255\n" + bytes([200, 30, 10]) * 640 * 480,
        "d": b"P5 640 480 65535\n" + raw.tobytes(),
    }
    names = [f"{kind}-{100 + index / 30:.6f}-{index}.pgm" for index in range(600) for kind in files]
    for name in names:
        if name.endswith("-0.pgm"):
            (tmp_path / name[0]).write_bytes(files[name[0]])
        (tmp_path / name).symlink_to(name[0])
    (tmp_path / "INDEX.txt").write_text("\n".join(names) + "\n")
    monkeypatch.setenv("FAKENECT_PATH", str(tmp_path))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(fakenect))

    with open_source("kinect") as source:
        *_, frame = islice(source, 3)
    # The published fit for a typical Kinect, 0.1236 tan(raw / 2842.5 + 1.1863), gives 1.195 m and 3.78 m.
    assert frame.metres()[240, [50, 300, 620]] == pytest.approx([0, 1.195, 3.85], rel=0.025)
    assert frame.color[240, 320].tolist() == [200, 30, 10]
    assert "no calibration" in source.info.notes[0]


class Model1473:
    """The `freenect` package and its library. With the motor claimed, this model wants audio firmware."""

    RESOLUTION_MEDIUM = DEPTH_11BIT = VIDEO_RGB = None
    __file__ = "freenect.so"

    def __init__(self, ticks):
        self.subdevices, self.ticks = 1 | 2, iter(ticks)

    def freenect_select_subdevices(self, _, subdevices):
        self.subdevices = subdevices

    def open_device(self, *_):
        return None if self.subdevices & 1 else object()

    def set_depth_callback(self, _, callback):
        self.callback = callback

    def process_events(self, _):
        self.callback(None, np.full((480, 640), 800, np.uint16), next(self.ticks))
        return 0

    init = object
    num_devices = start_depth = set_depth_mode = set_video_mode = lambda *_: 1


def test_model_1473_opens_and_frames_lost_on_the_cable_are_counted(monkeypatch):
    mock = Model1473(
        (2**32 + 2_002_155 * (frame - 2)) % 2**32 for frame in (0, 1, 2, 5, 6)
    )  # its clock wraps
    monkeypatch.setitem(sys.modules, "freenect", mock)
    monkeypatch.setattr(ctypes, "CDLL", lambda *_, **__: mock)
    monkeypatch.setattr(registration, "serials", lambda *_: [None])
    monkeypatch.setattr(registration, "of_device", lambda *_: None)
    connection = runpy.run_module("clavicle.devices.kinect.v1")["connect"]("", None, False)
    assert np.diff([connection.read().number for _ in range(5)]).tolist() == [1, 1, 3, 1]
