"""Reads the Azure Kinect's .mkv files."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import av
import numpy as np

from clavicle.core.errors import ClavicleError
from clavicle.devices.binary_file import BinaryFile
from clavicle.devices.clock import partners, with_lost
from clavicle.devices.kinect.calibration import Calibration
from clavicle.devices.kinect.matroska import MAGIC, Track, index_blocks
from clavicle.devices.lenses import check_size
from clavicle.devices.pictures import unpack_color
from clavicle.devices.playback import Archive, DamagedImage, cut_short, no_frames
from clavicle.devices.source import SourceInfo

_ENCODINGS = {"yuvj": "mjpg", "nv12": "nv12", "yuyv": "yuyv", "bgra": "bgra8", "bgr0": "bgra8"}


class _Images:
    """The blocks of one video track."""

    def __init__(self, file: BinaryFile, track: Track, stream: av.VideoStream) -> None:
        self._file, self._track = file, track
        self.size = stream.width, stream.height
        self.pixel_format = "yuvj" if stream.codec_context.name == "mjpeg" else stream.pix_fmt or ""
        check_size(*self.size, file.path)
        seconds = np.array(track.ticks) * float(stream.time_base or 1e-6)
        self.stamps, self._origins = with_lost(seconds, track.breaks)

    def data(self, index: int) -> bytes:
        origin = self._origins[index]
        if origin < 0 or self._track.sizes[origin] > 4 * self.size[0] * self.size[1]:
            raise DamagedImage("its record is damaged")
        return self._file.read(self._track.positions[origin], self._track.sizes[origin])


class MkvArchive(Archive):
    """Depth with the lens's distortion removed, and colour aligned to it."""

    def __init__(self, file: BinaryFile) -> None:
        self._file, path = file, file.path
        foreign = ClavicleError(
            f"{path} is not an Azure Kinect recording with depth: it has no DEPTH track. "
            "An ordinary video holds no distances."
        )
        if not MAGIC.startswith(file.read(0, 4)):
            raise foreign
        try:
            with (
                path.open("rb") as opened,
                av.open(opened, format="matroska", metadata_errors="replace") as mkv,
            ):
                streams = {s.metadata.get("title"): s for s in mkv.streams.video if s.codec_context}
                if "DEPTH" not in streams:
                    raise foreign if streams else no_frames(path)
                wanted = [streams[title] for title in ("DEPTH", "COLOR") if title in streams]
                if wanted[0].codec_context.name != "rawvideo":
                    raise ClavicleError(f"The depth in {path} was re-encoded. Use the original recording.")
                tracks, finished = index_blocks(file, [stream.index + 1 for stream in wanted])
                if not tracks[0].ticks:
                    raise no_frames(path)
                images = [_Images(file, *pair) for pair in zip(tracks, wanted, strict=True) if pair[0].ticks]
                attached = {each.name: each.data for each in mkv.streams.attachments}
                tags, fps = mkv.metadata, wanted[0].average_rate
        except av.FFmpegError as error:
            raise no_frames(path) from error

        self._depth, self._color = images[0], images[1] if len(images) > 1 else None
        color_size = self._color.size if self._color else None
        self._calibration = Calibration(
            attached.get("calibration.json", b""), self._depth.size, color_size, path
        )
        self.times = self._depth.stamps - self._depth.stamps[0]
        self._partners = partners(self._depth.stamps, self._color.stamps if self._color else np.empty(0))
        captured = None
        with suppress(KeyError, ValueError, OverflowError):
            created = datetime.fromisoformat(tags["creation_time"]).astimezone(UTC)
            captured = created + timedelta(seconds=self._depth.stamps[0])
        self.info = SourceInfo(
            path.name,
            self._calibration.depth.camera,
            fps=round(fps) or None if fps else None,
            frames=len(self.times),
            has_color=self._color is not None,
            serial=tags.get("K4A_DEVICE_SERIAL_NUMBER"),
            captured=captured,
            notes=() if finished else (cut_short(path.name, len(self.times)),),
        )

    def stored_depth(self, index: int) -> np.ndarray:
        """(H, W) uint16 millimetres, with the lens's distortion still in it."""
        data, (width, height) = self._depth.data(index), self._depth.size
        if len(data) != 2 * width * height:
            raise DamagedImage(f"it has {len(data)} bytes instead of {2 * width * height}")
        order = "<" if self._depth.pixel_format == "gray16le" else ">"
        return np.frombuffer(data, f"{order}u2").reshape(height, width).astype(np.uint16)

    def depth(self, index: int) -> np.ndarray:
        return self._calibration.depth.undistorted(self.stored_depth(index))

    def color(self, index: int, depth: np.ndarray) -> np.ndarray | None:
        if self._color is None or self._partners[index] < 0:
            return None
        encoding = _ENCODINGS.get(self._color.pixel_format[:4], self._color.pixel_format)
        color = unpack_color(self._color.data(self._partners[index]), encoding, *self._color.size)
        return self._calibration.alignment(color, depth, self.info.depth_scale)

    def close(self) -> None:
        self._file.close()
