from hypothesis import given
from hypothesis import strategies as st

from digital_battle.net import Trace
from digital_battle.net.transport.connection import Connection
from digital_battle.net.transport.listener import JOIN_SECONDS, Listener
from digital_battle.net.transport.probe import answered_token, make_probe


def first_packet():
    return Connection.dial(("192.0.2.1", 1), Trace("").meter(""), 0).flush(0)[0][0]


def knock(listener, data, machine, now=0.0):
    if connection := listener.route(data, (machine, 5), now):
        connection.receive(data, (machine, 5), now)
    return connection


def test_one_machine_cannot_hold_many_unfinished_handshakes():
    listener = Listener(Trace("host"))
    assert sum(bool(knock(listener, first_packet(), "192.0.2.2")) for _ in range(100)) == 32
    assert knock(listener, first_packet(), "192.0.2.3")
    assert knock(listener, first_packet(), "192.0.2.2", now=1.0)


def test_forged_sources_cannot_either_and_leave_nothing_behind():
    trace = Trace("host")
    listener, packet = Listener(trace), first_packet()
    for number in range(2000):
        knock(listener, packet[:6] + number.to_bytes(8) + packet[14:], f"10.0.{number // 256}.{number % 256}")
    assert 0 < len(listener.connections) <= 512
    for now in JOIN_SECONDS + 1, JOIN_SECONDS + 2:
        listener.flush(now)
    assert not (listener.connections or listener._routes or trace._by_address)
    assert [(row["name"], row["bytes_received"]) for row in trace.connections()] == [("(unjoined)", 2000 * 1200)]


def test_a_probe_gets_a_smaller_answer_and_no_connection():
    listener = Listener(Trace("host"))
    assert not knock(listener, make_probe(b"12345678"), "192.0.2.2")
    assert not knock(listener, make_probe(b"87654321")[:-1], "192.0.2.2")
    ((answer, address),) = listener.flush(0)
    assert answered_token(answer) == b"12345678" and len(answer) < 40 and address == ("192.0.2.2", 5)


@given(st.lists(st.tuples(st.integers(0, 60), st.binary(max_size=8), st.integers(0, 1200)), max_size=10))
def test_damaged_first_packets_are_all_counted_and_none_gets_in(damage):
    trace = Trace("host")
    listener, packet, total = Listener(trace), first_packet(), 0
    for at, patch, length in damage:
        for data in (whole := packet[:at] + patch + packet[at + len(patch) :]), whole[:length]:
            knock(listener, data, "192.0.2.2")
            total += len(data)
        listener.flush(0)
    assert sum(row["bytes_received"] for row in trace.connections()) == total
    assert not any(connection.established for connection in listener.connections)
