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
ORIENTATION = ("rotate", "mirrored")


@dataclass(frozen=True)
class Recent:
    """A source, with the choices that belong to its room alone."""

    source: str
    rotate: int = 0
    zone: tuple[tuple[float, float], ...] | None = None
    mirrored: bool = False


class Preferences:
    """Kept in the user's own INI file, unless a path is given. A damaged value counts as missing."""

    def __init__(self, path: str | None = None) -> None:
        if path is None:
            self._file = QSettings(QSettings.IniFormat, QSettings.UserScope, "clavicle", "window")
        else:
            self._file = QSettings(path, QSettings.IniFormat)
        # It names recordings, and so perhaps patients. Qt keeps the permissions of a file that exists.
        with suppress(OSError):
            file = Path(self._file.fileName())
            file.parent.mkdir(0o700, parents=True, exist_ok=True)
            file.touch(0o600)
            file.chmod(0o600)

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
                entries.append(
                    Recent(
                        str(entry["source"]), int(entry["rotate"]), zone or None, bool(entry.get("mirrored"))
                    )
                )
        return entries

    def remember(self, latest: Recent) -> None:
        entries = [latest, *(entry for entry in self.recent if entry.source != latest.source)]
        self.set("recent", [asdict(entry) for entry in entries[:MOST_RECENT]])


def find_recent(recent: list[Recent], source: str) -> Recent:
    key = source_key(source)
    return next((entry for entry in recent if entry.source == key), Recent(key))


def recalled(recent: list[Recent], settings: Settings) -> Settings:
    """With the orientation and the zone that the source last had, unless the settings have their own."""
    entry = find_recent(recent, str(settings.source))
    options = {key: value for key in ORIENTATION if (value := getattr(entry, key))} | settings.source_options
    same_view = all(options.get(key, 0) == getattr(entry, key) for key in ORIENTATION)
    zone = settings.limits.zone or (entry.zone if same_view else None)
    return replace(settings, source_options=options, limits=replace(settings.limits, zone=zone))


def to_remember(recent: list[Recent], settings: Settings, typed: Settings) -> Recent:
    """The source's entry, with what was chosen in the window and without what was `typed`."""
    entry = find_recent(recent, str(settings.source))
    options, zone = settings.source_options, settings.limits.zone
    if source_key(str(typed.source or settings.source)) != entry.source:
        typed = Settings()
    chosen = {
        key: options[key]
        for key in ORIENTATION
        if key in options and options[key] != typed.source_options.get(key)
    }
    entry = replace(entry, **chosen)
    same_view = all(options.get(key, 0) == getattr(entry, key) for key in ORIENTATION)
    return replace(entry, zone=zone) if same_view and (zone is None or zone != typed.limits.zone) else entry


def source_key(source: str) -> str:
    """A name for the source that holds in any working folder."""
    return str(Path(source).absolute()) if source != "demo" and Path(source).exists() else source
