import errno
import socket
from dataclasses import replace

import pytest
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer

from clavicle.app.loop import Blind
from clavicle.app.osc import OscSender
from clavicle.devices import Gap


@pytest.fixture
def receiver():
    """A real OSC server. `receive()` gives the values of the next frame of two slots, by address."""
    values = {}
    dispatcher = Dispatcher()
    dispatcher.set_default_handler(lambda address, *arguments: values.update({address: arguments}))

    def receive():
        values.clear()
        for _ in range(4):
            server.handle_request()
        return dict(values)

    with BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher) as server:
        server.timeout, server.receive = 10, receive
        yield server


def test_joints_are_in_metres_with_y_up(stage, receiver):
    sender = OscSender("localhost", receiver.server_address[1], slots=2)
    sender.write(stage.result(5, {9: (1, 3)}))
    values = receiver.receive()
    assert [values[f"/clavicle/{name}"] for name in ("frame", "time", "count")] == [(5,), (0.5,), (1,)]
    assert values["/clavicle/1/head"] == pytest.approx((1, 1.65, -3, 0.75))
    assert values["/clavicle/1/left_ankle"] == values["/clavicle/2/head"] == (0, 0, 0, 0)
    sender.close()


def test_slots_are_kept_and_addresses_never_change(stage, receiver):
    sender = OscSender(*receiver.server_address, slots=2)
    frames = []
    for ids in [[], [4], [5, 4], [5, 6], [5, 6, 7], None, [8]]:
        sender.write(Gap("lost", None, "") if ids is None else stage.result(0, dict.fromkeys(ids, (0, 3))))
        frames.append(receiver.receive())
    sender.close()
    frames.append(receiver.receive())
    held = [tuple(frame[f"/clavicle/{slot}/id"][0] for slot in (1, 2)) for frame in frames]
    assert held == [(0, 0), (4, 0), (4, 5), (0, 5), (6, 5), (0, 0), (8, 0), (0, 0)]
    assert [frame["/clavicle/1/present"][0] for frame in frames] == [0, 1, 1, 0, 1, 0, 1, 0]
    assert all(frame.keys() == frames[0].keys() for frame in frames)


def test_the_time_is_exact_after_weeks_and_the_count_includes_those_without_a_place(stage, receiver):
    sender = OscSender(*receiver.server_address, slots=2)
    sender.write(replace(stage.result(5, {9: (1, 3)}, time=3e6 + 0.033), left_out=2))
    values = receiver.receive()
    assert (values["/clavicle/time"], values["/clavicle/count"]) == ((3e6 + 0.033,), (3,))
    sender.close()


def test_a_blind_camera_and_an_unknown_floor_are_flagged(stage, receiver):
    sender, flags = OscSender(*receiver.server_address, slots=2), []
    for event in stage.result(0, {}), stage.result(1, {}, room=None), Blind.of(stage.frame(2, 0)):
        sender.write(event)
        values = receiver.receive()
        flags.append(values["/clavicle/seeing"] + values["/clavicle/floor"])
    assert flags == [(1, 1), (1, 0), (0, 0)]
    sender.close()


class MockSocket:
    """Sends nothing. Like the system's, it refuses a broadcast address unless that was allowed."""

    def __init__(self, network_is_up):
        self.network_is_up, self.options, self.sent = network_is_up, {}, 0

    def setsockopt(self, _, option, value):
        self.options[option] = value

    def sendto(self, _, address):
        if not self.network_is_up:
            raise OSError(errno.ENETUNREACH, "Network is unreachable")
        if address[0].endswith(".255") and not self.options.get(socket.SO_BROADCAST):
            raise PermissionError(errno.EACCES, "Permission denied")
        self.sent += 1

    def setblocking(self, _):
        pass


@pytest.mark.parametrize("network_is_up", [True, False])
def test_a_broadcast_goes_out_and_a_failure_is_said_once(stage, monkeypatch, capsys, network_is_up):
    mock = MockSocket(network_is_up)
    monkeypatch.setattr(socket, "socket", lambda *_: mock)
    OscSender("192.0.2.255", 9000, slots=1).write(stage.result(0, {}))
    assert (mock.sent, capsys.readouterr().err.count("Cannot send OSC")) == (
        (3, 0) if network_is_up else (0, 1)
    )


def test_sending_goes_on_past_a_deaf_and_then_absent_receiver(stage):
    result = stage.result(0, {1: (0, 3)})
    with socket.socket(type=socket.SOCK_DGRAM) as deaf:
        deaf.bind(("127.0.0.1", 0))
        sender = OscSender(*(address := deaf.getsockname()))
        for _ in range(500):
            sender.write(result)
    sender.write(result)
    with socket.socket(type=socket.SOCK_DGRAM) as late:
        late.bind(address)
        late.settimeout(10)
        sender.write(result)
        assert max(len(late.recv(65536)) for _ in range(12)) <= 1472  # none is split on Ethernet
    sender.close()
