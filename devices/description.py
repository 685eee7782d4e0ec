"""The JSON that describes a recording: a folder's camera.json, and a property of our own .oni files."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

from clavicle.core.errors import ClavicleError
from clavicle.devices.lenses import INTRINSICS, is_plausible, metres_per_unit
from clavicle.devices.source import SourceInfo

FORMAT, VERSION = "clavicle-recording", 1
_NUMBERS = (*INTRINSICS, "width", "height", "fps", "depth_scale")
_REALSENSE_NAMES = {"ppx": "cx", "ppy": "cy"}
_PLAIN = ("fps", "sequence", "depth_scale", "captured", "color_aligned")  # named as in `SourceInfo`


def to_json(info: SourceInfo) -> bytes:
    """The description of a recording of this source."""
    camera = {key: float(value) for key, value in asdict(info.camera).items()}
    fields = {
        "format": FORMAT,
        "version": VERSION,
        **camera,
        "width": int(info.camera.width),
        "height": int(info.camera.height),
        "fps": info.fps,
        "sequence": info.sequence,
        "depth_scale": info.depth_scale,
        "captured": info.captured and info.captured.isoformat(),
        "serial": info.serial,
        "assumed": info.assumed,
        "color_aligned": info.color_aligned,
    }
    return json.dumps(fields, indent=1).encode() + b"\n"


def from_json(data: bytes, where: object) -> dict[str, Any]:
    """The fields that a description states, checked. Those that are null are left out."""
    try:
        loaded = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ClavicleError(f"{where} is not valid JSON ({error}). Correct it, in UTF-8.") from error
    if not isinstance(loaded, dict):
        raise ClavicleError(f'{where} must hold one JSON object, such as {{"fx": 575.8, "fy": 575.8}}.')
    fields = {key.strip().lower(): value for key, value in loaded.items() if value not in (None, "")}
    fields = {_REALSENSE_NAMES.get(key, key): value for key, value in fields.items()}
    if fields.get("format") == FORMAT and fields.get("version") != VERSION:
        raise ClavicleError(
            f"{where} has format version {fields.get('version')}, and this Clavicle reads version "
            f"{VERSION}. Update Clavicle."
        )
    return checked(fields, where)


def checked(fields: dict[str, Any], where: object) -> dict[str, Any]:
    """A description's fields in their proper types and units."""
    fields = dict(fields)
    for key, (read, wanted) in _READERS.items():
        try:
            if key in fields:
                fields[key] = read(fields[key])
        except (TypeError, ValueError, OverflowError) as error:
            shown = json.dumps(fields[key])[:40]
            raise ClavicleError(f'"{key}" in {where} is {shown}. It must be {wanted}.') from error
    if "depth_scale" in fields:
        fields["depth_scale"] = metres_per_unit(fields["depth_scale"], f'"depth_scale" in {where}')
    if "fps" in fields:
        fields["fps"] = checked_fps(fields["fps"], f'"fps" in {where}')
    return fields


def described(info: SourceInfo, fields: dict[str, Any], where: object) -> SourceInfo:
    """`info`, with what the fields of a description state in place of what was assumed."""
    lens = {key: fields[key] for key in INTRINSICS if key in fields}
    if focal := lens.get("fx", lens.get("fy")):
        lens = {"fx": focal, "fy": focal} | lens
    camera = replace(info.camera, **lens)
    if not is_plausible(camera):
        raise ClavicleError(f"The intrinsics in {where} fit no lens. Give fx, fy, cx and cy in pixels.")
    plain = {key: fields[key] for key in _PLAIN if key in fields}
    assumed = {key for key in info.assumed if key not in fields} | set(fields.get("assumed", ()))
    serial = str(fields["serial"]) if "serial" in fields else None
    return replace(info, camera=camera, serial=serial, assumed=tuple(sorted(assumed)), **plain)


def checked_fps(fps: float, name: str) -> float:
    """A frame rate, if it is one."""
    if not 1e-6 <= fps <= 1000:
        raise ClavicleError(f"{name} is {fps:g}. Give frames per second, above 0 and up to 1000.")
    return fps


def _number(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(number := float(value)):
        raise ValueError(value)
    return number


def _flag(value: Any) -> bool:
    return bool(["false", "true", "0", "1"].index(str(value).strip().lower()) % 2)


def _date(value: Any) -> datetime:
    date = datetime.fromisoformat(value)
    return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)


def _names(value: Any) -> list[str]:
    return [key for key in (*INTRINSICS, "depth_scale") if key in value]


_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    **dict.fromkeys(_NUMBERS, (_number, "a number, with a point for decimals")),
    **dict.fromkeys(("sequence", "color_aligned"), (_flag, "true or false")),
    "captured": (_date, "a date such as 2027-01-31T09:30:00Z"),
    "assumed": (_names, "a list of names"),
}
