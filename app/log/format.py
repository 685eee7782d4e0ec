"""What the log's writer and reader agree on. docs/log.md describes the format."""

from datetime import UTC, datetime

FORMAT = "clavicle-log"
VERSION = 1


def utc_text(moment: datetime | float) -> str:
    """A moment, or seconds since 1970, in ISO 8601."""
    moment = moment.astimezone(UTC) if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
