"""What the window remembers from one run to the next."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from PyQt5.QtCore import QSettings

from clavicle.app.settings import Settings

Value = TypeVar("Value")
MOST_RECENT = 10


@dataclass(frozen=True)
class Recent:
    """A source, with the choices that belong to its room alone."""

    source: str
    rotate: int = 0
    zone: tuple[tuple[float, float], ...] | None = None


class Preferences:
    """Kept in the user's own INI file, unless a path is given. A damaged value counts as missing."""

    def __init__(self, path: str | None = None) -> None:
        if path is None:
            self._file = QSettings(QSettings.IniFormat, QSettings.UserScope, "clavicle", "window")
        else:
            self._file = QSettings(path, QSettings.IniFormat)

    def get(self, key: str, default: Value) -> Value:
        with suppress(TypeError, ValueError):
            value = json.loads(self._file.value(key))
            if type(value) is type(default):
                return value
        return default

    def set(self, key: str, value: Any) -> None:
        self._file.setValue(key, json.dumps(value))

    def save(self) -> None:
        self._file.sync()

    @property
    def recent(self) -> list[Recent]:
        """The latest first."""
        entries = []
        for entry in self.get("recent", list[Any]()):
            with suppress(KeyError, TypeError, ValueError):
                zone = tuple((float(x), float(y)) for x, y in entry["zone"] or ())
                entries.append(Recent(str(entry["source"]), int(entry["rotate"]), zone or None))
        return entries

    def remember(self, latest: Recent) -> None:
        entries = [latest, *(entry for entry in self.recent if entry.source != latest.source)]
        self.set("recent", [asdict(entry) for entry in entries[:MOST_RECENT]])


def recalled(recent: list[Recent], settings: Settings) -> Settings:
    """With the rotation and the zone that the source last had, unless the settings have their own."""
    key = source_key(str(settings.source))
    entry = next((entry for entry in recent if entry.source == key), None)
    if entry is None:
        return settings
    rotate = settings.source_options.get("rotate") or entry.rotate
    zone = settings.limits.zone or (entry.zone if rotate == entry.rotate else None)
    options = settings.source_options | {"rotate": rotate}
    return replace(settings, source_options=options, limits=replace(settings.limits, zone=zone))


def source_key(source: str) -> str:
    """A name for the source that holds in any working folder."""
    return str(Path(source).absolute()) if source != "demo" and Path(source).exists() else source
