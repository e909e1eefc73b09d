import json
import socket
import threading
from collections import Counter

import pytest
from arena import Pilot, Rules

from digital_battle.net import Client, Host, SessionError, Stage, UdpDriver


class Relay:
    """Stands between one client and the host, and counts what its own socket sees."""

    next_update, finished = float("inf"), False

    def __init__(self, host):
        self.host, self.client, self.queue, self.counts = host, None, [], Counter()

    def receive(self, data, address, now):
        way = "down" if address == self.host else "up"
        self.client = address if way == "up" else self.client
        self.counts.update({f"bytes_{way}": len(data), f"packets_{way}": 1})
        self.queue.append((data, self.host if way == "up" else self.client))
        self.next_update = now

    def update(self, now):
        packets, self.queue, self.next_update = self.queue, [], float("inf")
        return packets


def test_traces_equal_an_independent_count_from_handshake_to_close(tmp_path):
    host = Host(Rules(seconds=1), "arena", players=2, matches=1)
    with UdpDriver() as driver:
        address = driver.listen(host, port=0)
        relays = {name: Relay(address) for name in ("Ada", "Bob")}
        clients = [Client(Pilot(), driver.attach(relay, ("127.0.0.1", 0)), name=name) for name, relay in relays.items()]
        for node in (host, *clients):
            node.trace.start(tmp_path / node.trace.node)
        for client in clients:
            driver.connect(client)
        driver.run(until=lambda: all(node.finished for node in (host, *clients)), seconds=60)

    def written(node):
        return json.loads((tmp_path / node.trace.node).read_text())["connections"]

    at_host = {row["name"]: row for row in written(host)}
    assert at_host.keys() == relays.keys()
    for client, (name, relay) in zip(clients, relays.items(), strict=True):
        assert client.error is None and client.controller.results == [{"pawns": 2}]
        (at_client,) = written(client)
        for unit in "bytes", "packets":
            assert at_client[f"{unit}_sent"] == relay.counts[f"{unit}_up"] == at_host[name][f"{unit}_received"]
            assert at_host[name][f"{unit}_sent"] == relay.counts[f"{unit}_down"] == at_client[f"{unit}_received"]


def test_a_busy_port_is_named():
    with UdpDriver() as driver:
        _, port = driver.listen(Host(Rules(), "arena"), port=0)
        with pytest.raises(SessionError, match=f"UDP port {port}: it is already in use"):
            driver.listen(Host(Rules(), "arena"), port)
        with pytest.raises(SessionError, match="from 0 to 65535"):
            driver.listen(Host(Rules(), "arena"), 70000)


def test_a_host_listens_on_loopback_and_never_on_the_lan_without_a_code():
    with UdpDriver() as driver:
        driver.listen(Host(Rules(), "arena"), port=0)
        assert [sock.getsockname()[0] for sock in driver._endpoints] == ["127.0.0.1"]
        with pytest.raises(SessionError, match="needs a join code"):
            driver.listen(Host(Rules(), "arena"), port=0, lan=True)


def test_connection_resets_on_receive_disturb_nobody(monkeypatch):
    class WindowsSocket(socket.socket):
        reads = 0

        def recvfrom(self, size):
            self.reads += 1
            if self.reads % 2:
                raise ConnectionResetError(10054, "An existing connection was forcibly closed")
            return super().recvfrom(size)

    monkeypatch.setattr(socket, "socket", WindowsSocket)
    with UdpDriver() as driver:
        ada = Client(Pilot(), driver.listen(Host(Rules(seconds=0.3), "arena", matches=1), port=0), ready=True)
        driver.connect(ada)
        driver.run(seconds=60)
    assert ada.finished and ada.error is None and ada.controller.results == [{"pawns": 1}]


def test_another_thread_can_post_calls_and_stop_the_loop():
    host = Host(Rules(), "arena")
    with UdpDriver() as driver:
        ada = host.local_client(Pilot(), driver.listen(host, port=0))
        driver.connect(ada)
        driver.run(until=lambda: ada.connected, seconds=60)
        assert driver.post(ada.set_ready).done() is False
        driver.run(until=lambda: ada.stage is Stage.PLAYING, seconds=60)
        loop = threading.Thread(target=driver.run, daemon=True)
        loop.start()
        assert driver.post(threading.current_thread).result(30) is loop
        driver.stop()
        loop.join(30)
    assert host.finished and ada.finished and ada.error is None
