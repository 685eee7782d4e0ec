"""Cameras and recordings, behind one protocol."""

from clavicle.devices.live.discovery import first_camera, list_cameras
from clavicle.devices.opening import open_source, open_writer
from clavicle.devices.source import Gap, Recording, Source, SourceInfo

__all__ = [
    "Gap",
    "Recording",
    "Source",
    "SourceInfo",
    "first_camera",
    "list_cameras",
    "open_source",
    "open_writer",
]
