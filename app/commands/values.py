"""Types for argparse that say what they expect."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import TypeVar

Number = TypeVar("Number", int, float)
SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def _number(kind: type[Number], allowed: Callable[[Number], bool], expected: str) -> Callable[[str], Number]:
    def parse(text: str) -> Number:
        try:
            value = kind(text)
            if math.isfinite(value) and allowed(value):
                return value
        except (ValueError, OverflowError):
            pass
        raise ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse


positive_int = _number(int, lambda value: 0 < value < 2**63, "a whole number from 1 up")
positive_float = _number(float, lambda value: value > 0, "a number above 0, such as 2.5")
seconds = _number(float, lambda value: value >= 0, "seconds from 0 up, such as 2.5")
fraction = _number(float, lambda value: 0 <= value <= 1, "a number from 0 to 1")
worker_count = _number(int, lambda value: 1 <= value <= 256, "a whole number from 1 to 256")
frame_rate = _number(float, lambda value: 0.01 <= value <= 1000, "a rate from 0.01 to 1000 a second")
_port = _number(int, lambda value: 0 < value < 2**16, "a port from 1 to 65535")
_coordinate = _number(float, lambda value: abs(value) <= 100, "metres, from -100 to 100")


def duration(text: str) -> float:
    """Seconds, from "90", "90s", "30m", "1.5h" or "1d"."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([a-z]*)", text.strip().lower())
    if not match or match[2] not in SECONDS or float(match[1]) == 0:
        raise ArgumentTypeError(f"expected a duration such as 90s, 30m, 1h or 1d, not {text!r}")
    return float(match[1]) * SECONDS[match[2]]


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.strip().rpartition(":")
    if not host or "/" in host:
        raise ArgumentTypeError(f"expected HOST:PORT, such as 127.0.0.1:9000, not {text!r}")
    return host.strip("[]"), _port(port)


def is_log(name: str) -> bool:
    return name.lower().endswith((".jsonl", ".jsonl.gz"))


def id_list(text: str) -> list[int]:
    return [positive_int(word) for word in text.replace(",", " ").split() or [text]]


def polygon(text: str) -> tuple[tuple[float, float], ...]:
    """Corners from "X,Y X,Y X,Y ..."; two are the opposite corners of a rectangle."""
    pairs = [pair.split(",") for pair in re.sub(r"\s*,\s*", ",", text).replace(";", " ").split()]
    if len(pairs) < 2 or any(len(pair) != 2 for pair in pairs):
        raise ArgumentTypeError(f'expected corners in metres, such as "-1,2 1,2 0,4.5", not {text!r}')
    corners = [(_coordinate(x), _coordinate(y)) for x, y in pairs]
    if len(corners) == 2:
        (x0, y0), (x1, y1) = corners
        corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    (x0, y0), (x1, y1) = min(corners), max(corners)
    if all(abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) < 1e-9 for x, y in corners):
        raise ArgumentTypeError(f"the corners {text!r} lie on one line, so no one could be inside")
    return tuple(corners)
