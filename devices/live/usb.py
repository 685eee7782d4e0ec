"""Why a library finds no camera: the cable, USB permission, or the driver."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from clavicle.devices.live.driver import Unavailable

DEVICES, NODES = Path("/sys/bus/usb/devices"), Path("/dev/bus/usb")  # where Linux shows them


class Family(NamedTuple):
    """Cameras that one back end serves."""

    title: str
    ids: str  # a pattern for their USB "vendor:product"
    cable: str
    rules: str  # who supplies their udev rules
    driver: str
    exceptions: tuple[tuple[str, str], ...] = ()  # patterns of models that need other advice, and that advice


def plugged_in(ids: str) -> list[Path] | None:
    """The USB nodes of the devices that match a pattern, or None on a system that does not show them."""
    if not DEVICES.is_dir():
        return None
    nodes = []
    for device in DEVICES.iterdir():
        with suppress(OSError, ValueError):  # an interface, not a device
            vendor, product, bus, number = (
                (device / name).read_text().strip() for name in ("idVendor", "idProduct", "busnum", "devnum")
            )
            if re.fullmatch(ids, f"{vendor}:{product}"):
                nodes.append(NODES / f"{int(bus):03}" / f"{int(number):03}")
    return nodes


def not_found(family: Family) -> Unavailable:
    """The error for a library that works but lists no camera."""
    for ids, advice in family.exceptions:
        if plugged_in(ids):
            return Unavailable(advice)
    nodes = plugged_in(family.ids)
    if nodes:
        return Unavailable(
            _forbidden(family, nodes)
            or f"A {family.title} is plugged in, but no driver accepts it. {family.driver}"
        )
    if nodes is not None:
        return Unavailable(f"No {family.title} is plugged in. {family.cable}")
    permission = f" and its USB permission ({family.rules} has udev rules)" * (sys.platform == "linux")
    return Unavailable(
        f"No {family.title} was found: it may not be plugged in. {family.cable} "
        f"If it is, check its driver{permission}. {family.driver}"
    )


def cannot_open(family: Family, detail: object = "") -> str:
    """The advice for a camera that is listed but does not open."""
    said = " ".join(str(detail).split())
    return _forbidden(family, plugged_in(family.ids) or []) or (
        f"The {family.title} does not open{f' ({said})' if said else ''}. "
        f"Close any other program that uses it, or plug it in again. {family.cable}"
    )


def _forbidden(family: Family, nodes: list[Path]) -> str | None:
    if all(os.access(node, os.R_OK | os.W_OK) for node in nodes):
        return None
    return (
        f"A {family.title} is plugged in, but you lack USB permission for it. Install the udev rules of "
        f"{family.rules}, join the groups they name (video or plugdev), log in again and replug it."
    )
