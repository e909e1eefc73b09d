from typing import Annotated

import msgspec
import numpy as np
import pytest
from numpy.typing import NDArray
from replication_rig import Rig

from digital_battle.net.replication import (
    Actor,
    HostWorld,
    Int,
    ProtocolError,
    Replicated,
    Vector,
    client,
    multicast,
    server,
)


class Order(msgspec.Struct):
    goal: tuple[float, float]
    note: str = ""


class Radio(Actor):
    position = Replicated(Vector())
    channel = Replicated(Int(), reliable=True)

    def log(self, *what):
        self.world.game_instance.append(what)

    @server(reliable=True, validate="polite")
    def ask(self, number: int, text: Annotated[str, msgspec.Meta(max_length=5)] = "hi") -> None:
        self.log("ask", number, text, self.world.caller)

    def polite(self, number, text):
        return text != "rude"

    @client
    def tell(self, number: int) -> None:
        self.log("tell", number, self.channel)

    @multicast
    def announce(self, about: "Radio | None") -> None:
        self.log("announce", about and about.id)

    @server(reliable=False, any_peer=True)
    def report(self, forces: NDArray[np.float32], order: Order, raw: bytes) -> None:
        self.log(forces, order, raw)

    @multicast(reliable=False)
    def blink(self, number: int) -> None:
        self.log(number)


def connect(*classes, **link):
    rig = Rig(Radio, *classes, **link)
    for world in (rig.host, *rig.clients.values()):
        world.game_instance = []
    return rig, [world.game_instance for world in (rig.host, *rig.clients.values())]


def test_each_kind_of_call_runs_where_unreal_runs_it():
    rig, logs = connect()
    radio, mine = rig.host.spawn(Radio, owner=1), rig.host.spawn(Radio)
    rig.step()
    rig.on(1, radio).ask(number=1)
    radio.ask(2)
    radio.tell(3)
    mine.tell(4)
    radio.announce(mine)
    rig.step()
    assert logs[0] == [("ask", 2, "hi", 0), ("tell", 4, 0), ("announce", mine.id), ("ask", 1, "hi", 1)]
    assert logs[1:] == [[("tell", 3, 0), ("announce", mine.id)], [("announce", mine.id)]]


def test_a_call_made_on_connecting_runs_once_after_its_actor_exists():
    rig, logs = connect(delay=3, loss=0.3, duplicate=0.3)
    rig.host.spawn(Radio, owner=1, channel=7).tell(1)
    rig.host.send(0, {})
    rig.settle()
    assert logs[1] == [("tell", 1, 7)]


def test_calls_keep_their_order_with_reliable_properties_and_precede_destruction():
    rig, logs = connect(delay=2, loss=0.3)
    radio = rig.host.spawn(Radio, owner=1)
    rig.step()
    for number in range(200):
        radio.channel = number
        radio.tell(number)
        rig.step(number % 3 == 0)
    rig.host.destroy(radio)
    rig.settle()
    assert logs[1] == [("tell", number, number) for number in range(200)] and not rig.on(1, radio)


def test_a_multicast_reaches_only_clients_that_have_the_actor_and_a_far_argument_is_none():
    rig, logs = connect()
    rig.host.set_viewpoint(1, [0, 0, 0])
    rig.host.set_viewpoint(2, [5000, 0, 0])
    rig.host.spawn(Radio).announce(rig.host.spawn(Radio, position=[5000, 0, 0]))
    rig.settle()
    assert logs[1:] == [[("announce", None)], []]


def test_unreliable_calls_may_be_lost_but_never_repeat_and_need_no_budget():
    rig, logs = connect(jitter=4, duplicate=0.5)
    radio = rig.host.spawn(Radio)
    rig.step()
    rig.loss, rig.budget = 0.2, 0
    for number in range(1000):
        radio.blink(number)
        rig.step()
    assert len(set(logs[1])) == len(logs[1]) == pytest.approx(1000 * (1 - 0.5 * 0.2 - 0.5 * 0.04), abs=40)


def test_arrays_structs_and_bytes_arrive_as_declared():
    rig, logs = connect()
    radio = rig.host.spawn(Radio)
    rig.step()
    rig.on(2, radio).report(np.arange(6.0).reshape(2, 3).T, Order((1, 2), "é"), b"\0\xff")
    rig.step()
    ((forces, order, raw),) = logs[0]
    assert forces.dtype == np.float32 and forces.tolist() == [[0, 3], [1, 4], [2, 5]]
    assert (order, raw) == (Order((1.0, 2.0), "é"), b"\0\xff")


def test_a_mistaken_call_fails_where_it_is_made():
    rig, logs = connect()
    radio = rig.host.spawn(Radio, owner=1)
    rig.step()
    own, order = rig.on(1, radio), Order((0, 0))
    for mistake, complaint in [
        (lambda: rig.on(2, radio).ask(1), "only by the owner"),
        (lambda: own.tell(1), "only the host may call"),
        (lambda: own.ask("one"), "Radio.ask has a bad argument: Expected `int`"),
        (lambda: own.ask(1, "too long"), "length <= 5"),
        (lambda: own.report(np.array([np.nan]), order, b""), "not finite"),
        (lambda: own.report(np.zeros(1), Order((np.inf, 0)), b""), "not finite"),
        (lambda: own.report(np.array(["a"]), order, b""), "cannot send"),
        (lambda: own.report(np.zeros(1), order, bytes(1200)), "the limit is 1,142"),
        (lambda: radio.announce(5), "must be a Radio or None"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            mistake()
    rig.settle()
    assert logs == [[], [], []]


def test_failed_validation_is_a_reason_to_drop_the_caller():
    rig, logs = connect()
    radio = rig.host.spawn(Radio, owner=1)
    rig.step()
    rig.on(1, radio).ask(1, "rude")
    with pytest.raises(ProtocolError, match=r"Radio\.ask failed its validation"):
        rig.step()
    assert logs[0] == []


def test_the_host_refuses_a_call_for_anothers_actor():
    rig, logs = connect()
    radio = rig.host.spawn(Radio, owner=1)
    rig.step()
    rig.on(1, radio).ask(1)
    rig.host.receive_message(2, rig.clients[1].send(1, 0).messages[0])
    assert logs[0] == [] and rig.host.traffic.links()[1]["refused"] == 1


def test_an_override_runs_its_parent_in_place():
    class Loud(Radio):
        @client
        def tell(self, number: int) -> None:
            super().tell(2 * number)

    rig, logs = connect(Loud)
    rig.host.spawn(Loud, owner=1).tell(4)
    rig.settle()
    assert logs == [[], [("tell", 8, 0)], []]


def test_arguments_that_cannot_be_sent_are_refused_when_the_world_is_made():
    class Needy(Actor):
        @server
        def follow(self, other: Radio) -> None: ...

    class Odd(Actor):
        @server
        def use(self, value: complex) -> None: ...

    for cls, complaint in ((Needy, r"write 'other: Radio \| None'"), (Odd, "cannot be sent")):
        with pytest.raises(ValueError, match=complaint):
            HostWorld([cls])


def test_both_ends_put_the_same_bytes_down_to_actors_properties_and_calls():
    rig, _ = connect(clients=1)
    radios = [rig.host.spawn(Radio, owner=1) for _ in range(30)]
    rig.step()
    for tick in range(100):
        rig.host.table(Radio)["position"][:] = np.random.default_rng(tick).normal(size=(30, 3))
        radios[0].channel = tick
        radios[1].blink(tick)
        rig.step()
    rig.host.destroy(radios[2])
    rig.settle()
    sent, received = rig.host.traffic.tables(), rig.clients[1].traffic.tables()
    for table in sent:
        assert {row["name"]: row["bytes_sent"] for row in sent[table]} == {
            row["name"]: row["bytes_received"] for row in received[table]
        }
    totals = {table: sum(row["bytes_sent"] for row in rows) for table, rows in sent.items()}
    # What is left over is the headers: at most 14 bytes on each tick.
    assert 0 < rig.bytes_to[1] - totals["actors"] < 14 * rig.tick
    assert 0.85 * totals["actors"] < totals["properties"] + totals["rpcs"] < totals["actors"]
    assert [(row["name"], row["calls_sent"]) for row in sent["rpcs"]] == [("Radio.blink", 100)]


def test_an_argument_that_a_property_cannot_hold_costs_the_caller_and_not_the_host():
    class Dial(Actor):
        level = Replicated(Int(0, 10))

        @server
        def turn(self, level: int) -> None:
            self.level = level

    rig = Rig(Dial)
    dial = rig.host.spawn(Dial, owner=1)
    rig.step()
    rig.on(1, dial).turn(11)
    with pytest.raises(ProtocolError, match="level must be a whole number from 0 to 10"):
        rig.step()
