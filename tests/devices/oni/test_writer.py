import json
import subprocess
import sys
import zlib
from dataclasses import replace

import numpy as np
import pytest

from clavicle.core.camera import Camera
from clavicle.core.errors import ClavicleError
from clavicle.core.frame import Frame

# In its own process, since the library's player can hang.
PLAYER = """
import json, os, sys, zlib
from openni import openni2
from clavicle.devices.live.driver import Unavailable
from clavicle.devices.openni2.library import load
try:
    load()
except Unavailable:
    sys.exit(77)
device = openni2.Device(os.fsencode(sys.argv[1]))
device.playback.speed = -1.0
depth = device.create_depth_stream()
depth.start()
frames = []
for _ in range(depth.get_number_of_frames()):
    frame = depth.read_frame()
    frames.append([frame.timestamp, zlib.crc32(bytes(frame.get_buffer_as_uint8()))])
color = device.create_color_stream()
print(json.dumps([frames, color.get_number_of_frames(), depth.get_horizontal_fov()]), flush=True)
os._exit(0)
"""


def test_openni2_plays_what_we_write(tmp_path, record, frames):
    command = [sys.executable, "-c", PLAYER, record(tmp_path / "a.oni", color=True)]
    played = subprocess.run(command, capture_output=True, text=True, timeout=60)
    if played.returncode == 77:
        pytest.skip("needs the system package libopenni2-0")
    depths, colors, view = json.loads(played.stdout.splitlines()[-1])
    assert depths == [[round(frame.time * 1e6), zlib.crc32(frame.depth)] for frame in frames]
    assert (colors, view) == (8, pytest.approx(2 * np.arctan(32 / 58.5)))


def test_depth_with_too_many_values_is_stored_raw_or_refused_but_never_altered(
    tmp_path, record, info, events_of
):
    camera = Camera(256, 256, 200, 200, 128, 128)
    noisy = Frame(np.random.default_rng(0).permutation(65536).astype(np.uint16).reshape(256, 256), camera)
    flat = Frame(np.ones((256, 256), np.uint16), camera)
    info = replace(info, camera=camera)
    assert (events_of(record(tmp_path / "a.oni", info, [noisy, flat]))[0].depth == noisy.depth).all()
    with pytest.raises(ClavicleError, match="to a folder"):
        record(tmp_path / "b.oni", info, [flat, noisy])
    assert len(events_of(tmp_path / "b.oni")) == 1
