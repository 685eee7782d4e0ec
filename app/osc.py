"""Streams people over OSC, in fixed slots. docs/osc.md lists the addresses."""

import socket

import numpy as np
from numpy.typing import ArrayLike
from pythonosc.parsing.osc_types import IMMEDIATELY, write_date, write_int, write_string

from clavicle.app.loop import Blind, Result
from clavicle.app.progress import say
from clavicle.core.errors import ClavicleError
from clavicle.core.limits import to_room, to_y_up
from clavicle.core.people import People
from clavicle.core.skeleton import JOINTS
from clavicle.devices.source import Gap

SLOTS, MAX_SLOTS = 10, 32
_TYPES: dict[str, np.dtype] = {"i": np.dtype(">i4"), "f": np.dtype(">f4"), "d": np.dtype(">f8")}
_NO_JOINTS = np.zeros(4 * len(JOINTS))


class Bundle:
    """An OSC bundle with fixed addresses, laid out once so that sending a frame only fills in its numbers.

    `types` gives each address its type tags, of "i", "f" and "d".
    """

    def __init__(self, types: dict[str, str]) -> None:
        self.datagram = bytearray(write_string("#bundle") + write_date(IMMEDIATELY))
        places: dict[str, list[int]] = {tag: [] for tag in _TYPES}  # of each number's bytes
        for address, tags in types.items():
            head = write_string(address) + write_string("," + tags)
            sizes = [_TYPES[tag].itemsize for tag in tags]
            self.datagram += write_int(len(head) + sum(sizes)) + head
            for tag, size in zip(tags, sizes, strict=True):
                places[tag] += range(len(self.datagram), len(self.datagram) + size)
                self.datagram += bytes(size)
        self._places = {tag: np.array(each, int) for tag, each in places.items()}

    def filled(self, **numbers: ArrayLike) -> bytearray:
        """With all the numbers of each type tag, in order."""
        for tag, values in numbers.items():
            packed = np.array(np.mod(values, 2**31) if tag == "i" else values, _TYPES[tag])
            np.frombuffer(self.datagram, np.uint8)[self._places[tag]] = packed.view(np.uint8)
        return self.datagram


class OscSender:
    """A sink that sends every address with every frame, by UDP. It never waits for the receiver."""

    def __init__(self, host: str, port: int, slots: int | None = None) -> None:
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise ClavicleError(f"Cannot find the OSC host {host}. Check its name or address.") from error
        # IPv4 first: "localhost" also names ::1, where few patches listen.
        chosen = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        self._socket, self._address = socket.socket(chosen[0], socket.SOCK_DGRAM), chosen[4]
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self._name, self._failed = f"{host}:{port}", False
        self._ids = [0] * min(slots or SLOTS, MAX_SLOTS)  # who holds each slot; 0 for nobody
        self._summary = Bundle({f"/clavicle/{name}": "i" for name in ("frame", "count", "seeing", "floor")})
        self._clock = Bundle({"/clavicle/time": "d"})  # apart, as a receiver may drop a bundle with a double
        types = {"present": "i", "id": "i"} | dict.fromkeys(JOINTS, "ffff")
        self._bundles = [  # one for each slot, to fit an Ethernet packet
            Bundle({f"/clavicle/{slot}/{name}": tags for name, tags in types.items()})
            for slot in range(1, len(self._ids) + 1)
        ]
        self._frame, self._time = 0, 0.0

    def write(self, event: Result | Gap) -> None:
        if isinstance(event, Result | Blind):
            self._frame, self._time = event.frame.index, event.frame.time
        if isinstance(event, Result):
            self._send(event.people, event.room, seeing=True, left_out=event.left_out)
        elif event.reason in ("lost", "blind"):
            self._send(People.empty(), None)

    def close(self) -> None:
        self._send(People.empty(), None)  # so that no one stays frozen in the patch
        self._socket.close()

    def _send(self, people: People, room: np.ndarray | None, seeing: bool = False, left_out: int = 0) -> None:
        rows = {person: row for row, person in enumerate(people.ids.tolist())}
        newcomers = iter([person for person in rows if person not in self._ids])
        # A slot shows as empty for a frame before it passes to someone else.
        self._ids = [(held if held in rows else 0) if held else next(newcomers, 0) for held in self._ids]
        joints = np.dstack([to_y_up(to_room(people.xyz, room)), people.confidence])
        joints[np.isnan(joints).any(axis=2)] = 0
        self._post(self._summary.filled(i=[self._frame, len(people) + left_out, seeing, room is not None]))
        self._post(self._clock.filled(d=[self._time]))
        for bundle, held in zip(self._bundles, self._ids, strict=True):
            self._post(
                bundle.filled(i=[held > 0, held], f=joints[rows[held]].ravel() if held else _NO_JOINTS)
            )

    def _post(self, datagram: bytearray) -> None:
        """A packet that cannot go is dropped, as UDP may drop it anyway."""
        try:
            self._socket.sendto(datagram, self._address)
        except BlockingIOError:
            pass
        except OSError as error:
            if not self._failed:
                self._failed = True
                say(f"Cannot send OSC to {self._name}: {error.strerror}. Check the address and the network.")
