"""Files with an Azure Kinect's tracks, written by FFmpeg."""

from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clavicle.core.errors import ClavicleError
from clavicle.devices import Gap, open_source

CLUSTER = bytes.fromhex("1f43b675")


def write(path, calibration, frames=12, color="mjpeg", title="DEPTH"):
    """Depth is 1000 plus its index, with one near pixel. Every third has colour, 20 times that in red."""
    options = {"cluster_size_limit": "1000", "allow_raw_vfw": "1"}
    with av.open(path, "w", format="matroska", options=options) as mkv:
        mkv.metadata["K4A_DEVICE_SERIAL_NUMBER"] = "007"
        tracks = [("rawvideo", "gray16be", 320, 288, title)]
        if color:
            tracks.insert(
                0,
                ("mjpeg", "yuvj422p", 128, 72, "COLOR")
                if color == "mjpeg"
                else ("rawvideo", color, 128, 72, "COLOR"),
            )
        streams = []
        for codec, pixel_format, width, height, name in tracks:
            streams.append(mkv.add_stream(codec, 30, width=width, height=height, pix_fmt=pixel_format))
            streams[-1].metadata["title"] = name
        if calibration:
            mkv.add_attachment("calibration.json", "application/octet-stream", calibration.encode())
        for index in range(frames):
            depth = np.full((288, 320), 1000 + index, np.uint16)
            depth[165, 291] = 500
            images = {streams[-1]: av.VideoFrame.from_ndarray(depth, "gray16le")}
            if color and index % 3 == 0:
                images[streams[0]] = av.VideoFrame.from_ndarray(
                    np.full((72, 128, 3), (20 * index, 0, 0), np.uint8)
                )
            for stream, image in images.items():
                image.pts, image.time_base = index, Fraction(1, 30)
                mkv.mux(stream.encode(image))
        for stream in streams:
            mkv.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def original(tmp_path_factory, calibration):
    return write(tmp_path_factory.mktemp("mkv") / "a.mkv", calibration).read_bytes()


def values(source):
    return [None if isinstance(event, Gap) else event.depth.max() - 1000 for event in source.events()]


@pytest.mark.parametrize("color", ["mjpeg", "nv12", "yuyv422", None])
def test_every_frame_once_paired_by_time_and_undistorted(tmp_path, calibration, color):
    with open_source(write(tmp_path / "a.mkv", calibration, color=color)) as source:
        assert list(vars(source.info.camera).values()) == [320, 288, 256, 256, 159.5, 165.5]
        assert (source.info.serial, source.info.fps, source.info.has_color) == ("007", 30, bool(color))
        assert values(source) == list(range(12))
        assert source.times == pytest.approx(np.arange(12) / 30, abs=1e-3)
        for index, nearest in [(11, 9), (2, 3), (7, 6), (0, 0)]:
            frame = source.read(index)
            assert frame.depth.max() == 1000 + index
            assert not color or int(frame.color[165, 160, 0]) == pytest.approx(20 * nearest, abs=5)
    # A ray with x / z = 0.569 is bent to 0.569 * (1 - 0.3 * 0.569 ** 2) = 0.514, which is column 291.
    assert frame.depth[165, 305] == 500
    assert frame.depth[165, 291] == 1000


def test_a_truncated_file_keeps_its_whole_frames(tmp_path, original):
    (tmp_path / "a.mkv").write_bytes(original[: len(original) * 11 // 24])
    with open_source(tmp_path / "a.mkv") as source:
        assert values(source) == [0, 1, 2, 3, 4]
        assert "cut short" in source.info.notes[0]


def test_a_damaged_cluster_is_counted_and_later_frames_are_right(tmp_path, original):
    at = original.rindex(CLUSTER, 0, original.index(np.full(9, 1007, ">u2").tobytes()))
    (tmp_path / "a.mkv").write_bytes(original[:at] + bytes(40) + original[at + 40 :])
    with open_source(tmp_path / "a.mkv") as source:
        assert values(source) == [*range(7), None, *range(8, 12)]


def test_other_videos_are_refused(tmp_path, calibration):
    with pytest.raises(ClavicleError, match="no DEPTH track"):
        open_source(write(tmp_path / "a.mkv", calibration, 1, title="holiday"))
    with pytest.raises(ClavicleError, match="no usable calibration"):
        open_source(write(tmp_path / "b.mkv", None, 1))


@given(st.data())
def test_fuzzing(tmp_path_factory, original, fuzz, data):
    fuzz(data, original[:400_000], tmp_path_factory.getbasetemp() / "fuzzed.mkv")
