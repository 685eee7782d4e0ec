"""Streams people over OSC, in fixed slots. docs/osc.md lists the addresses."""

import socket
from contextlib import suppress

import numpy as np
from pythonosc.parsing.osc_types import IMMEDIATELY, write_date, write_int, write_string

from clavicle.app.loop import Result
from clavicle.core.errors import ClavicleError
from clavicle.core.limits import to_room, to_y_up
from clavicle.core.people import People
from clavicle.core.skeleton import JOINTS
from clavicle.devices.source import Gap

SLOTS, MAX_SLOTS = 10, 32


class Bundle:
    """An OSC bundle with fixed addresses, laid out once so that sending a frame only fills in its numbers.

    `types` gives each address its type tags, of "i" and "f".
    """

    def __init__(self, types: dict[str, str]) -> None:
        self.datagram = bytearray(write_string("#bundle") + write_date(IMMEDIATELY))
        places: dict[str, list[int]] = {"i": [], "f": []}  # in words of four bytes
        for address, tags in types.items():
            head = write_string(address) + write_string("," + tags)
            self.datagram += write_int(len(head) + 4 * len(tags)) + head
            for tag in tags:
                places[tag].append(len(self.datagram) // 4)
                self.datagram += bytes(4)
        self._integers, self._floats = np.array(places["i"], int), np.array(places["f"], int)

    def filled(self, integers: list[int], floats: np.ndarray | float) -> bytearray:
        np.frombuffer(self.datagram, ">i4")[self._integers] = np.mod(integers, 2**31)
        np.frombuffer(self.datagram, ">f4")[self._floats] = floats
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
        self._ids = [0] * min(slots or SLOTS, MAX_SLOTS)  # who holds each slot; 0 for nobody
        self._summary = Bundle({"/clavicle/frame": "i", "/clavicle/count": "i", "/clavicle/time": "f"})
        types = {"present": "i", "id": "i"} | dict.fromkeys(JOINTS, "ffff")
        self._bundles = [  # one for each slot, to fit an Ethernet packet
            Bundle({f"/clavicle/{slot}/{name}": tags for name, tags in types.items()})
            for slot in range(1, len(self._ids) + 1)
        ]
        self._frame, self._time = 0, 0.0

    def write(self, event: Result | Gap) -> None:
        if isinstance(event, Result):
            self._frame, self._time = event.frame.index, event.frame.time
            self._send(event.people, event.room)
        elif event.reason == "lost":
            self._send(People.nobody(), None)

    def close(self) -> None:
        self._send(People.nobody(), None)  # so that no one stays frozen in the patch
        self._socket.close()

    def _send(self, people: People, room: np.ndarray | None) -> None:
        rows = {person: row for row, person in enumerate(people.ids.tolist())}
        newcomers = iter([person for person in rows if person not in self._ids])
        # A slot shows as empty for a frame before it passes to someone else.
        self._ids = [(held if held in rows else 0) if held else next(newcomers, 0) for held in self._ids]
        joints = np.dstack([to_y_up(to_room(people.xyz, room)), people.confidence])
        joints[np.isnan(joints).any(axis=2)] = 0
        self._post(self._summary.filled([self._frame, len(people)], self._time))
        for bundle, held in zip(self._bundles, self._ids, strict=True):
            self._post(bundle.filled([held > 0, held], joints[rows[held]].ravel() if held else 0))

    def _post(self, datagram: bytearray) -> None:
        with suppress(OSError):  # a full buffer or a missing network drops the packet, as UDP may anyway
            self._socket.sendto(datagram, self._address)
