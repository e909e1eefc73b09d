"""Declaring properties, and what reaches whom."""

import enum
import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from replication_rig import ROUNDING_DEGREES, Drone, Rig, degrees_between

from digital_battle.net.replication import (
    Actor,
    Bool,
    Bytes,
    Choice,
    ClientWorld,
    Condition,
    Float,
    HostWorld,
    Int,
    List,
    Reference,
    Replicated,
    Rotation,
    Text,
    Vector,
    server,
)


class Team(enum.Enum):
    RED = "r"
    BLUE = "b"


class Everything(Actor):
    count = Replicated(Int())
    huge = Replicated(Int(0, 2**62))
    flag = Replicated(Bool())
    team = Replicated(Choice(Team))
    charge = Replicated(Float(0.001), default=1.0)
    position = Replicated(Vector(0.01))
    rotation = Replicated(Rotation(0.2))
    name = Replicated(Text(12), default="nobody")
    blob = Replicated(Bytes(4))
    teams = Replicated(List(Choice(Team), 3))
    route = Replicated(List(Vector(size=2), 4))
    exact = Replicated(Vector(), reliable=True)


def floats(limit, size):
    return st.lists(st.floats(-limit, limit), min_size=size, max_size=size)


VALUES = st.fixed_dictionaries(
    {
        "count": st.integers(-(2**31) + 1, 2**31 - 1),
        "huge": st.integers(0, 2**62),
        "flag": st.booleans(),
        "team": st.sampled_from(Team),
        "charge": st.floats(-2e6, 2e6),
        "position": floats(2e7, 3),
        "rotation": floats(1, 4).filter(lambda q: np.linalg.norm(q) > 0.01),
        "name": st.text(max_size=12),
        "blob": st.binary(max_size=4),
        "teams": st.lists(st.sampled_from(Team), max_size=3),
        "route": st.lists(floats(100, 2), max_size=4),
        "exact": floats(100, 3),
    }
)


@given(st.lists(VALUES, min_size=1, max_size=6))
def test_every_kind_arrives_within_half_its_precision(states):
    rig = Rig(Everything, clients=1)
    actor = rig.host.spawn(Everything, **states[0])
    for state in states:
        for name, value in state.items():
            setattr(actor, name, value)
        rig.step(2)
        copy = rig.on(1, actor)
        for name in ("count", "huge", "flag", "team", "name", "blob"):
            assert getattr(copy, name) == state[name] and type(getattr(copy, name)) is type(state[name])
        assert copy.teams == tuple(state["teams"])
        assert [point.tolist() for point in copy.route] == state["route"] and copy.exact.tolist() == state["exact"]
        rig.step(8)
        assert copy.charge == pytest.approx(state["charge"], abs=0.000501)
        assert copy.position == pytest.approx(state["position"], abs=0.00501, rel=0)
        assert degrees_between(copy.rotation, actor.rotation) < ROUNDING_DEGREES


def test_columns_and_actors_are_the_same_state_as_rows_come_and_go():
    rig = Rig(Everything, Drone, clients=1)
    ids = rig.host.spawn_many(Everything, 40, count=np.arange(40), name=[f"n{n}" for n in range(40)])
    rig.step()
    for id in ids[::3].tolist():
        rig.host.destroy(rig.host.find(id))
        rig.host.spawn(Drone)
    table = rig.host.table(Everything)
    table["flag"][:] = table["count"] % 2
    rig.step()
    assert len(rig.clients[1].table(Everything)) == 26
    for number, id in enumerate(ids.tolist()):
        for actor in (rig.host.find(id), rig.clients[1].find(id)):
            expected = number % 3 and (number, f"n{number}", number % 2 == 1, 1.0)
            assert (actor.count, actor.name, actor.flag, actor.charge) == expected if expected else actor is None
    with pytest.raises(ValueError, match="read-only"):
        table["name"][0] = "unseen"


def test_ids_are_never_used_again_and_a_dead_handle_says_so():
    rig, ids = Rig(Drone), set()
    for _ in range(20):
        drone = rig.host.spawn(Drone)
        rig.step()
        copy = rig.on(1, drone)
        rig.host.destroy(drone)
        rig.step()
        ids.add(drone.id)
    assert len(ids) == 20 and rig.host.store.top == 2
    assert not drone.alive and not copy.alive
    with pytest.raises(ValueError, match="is gone"):
        _ = copy.position


@pytest.mark.parametrize("reliable", [False, True])
def test_conditions_decide_who_gets_a_property(reliable):
    class Pawn(Actor):
        secret = Replicated(Int(), condition=Condition.OWNER_ONLY, reliable=reliable)
        rumour = Replicated(Int(), condition=Condition.SKIP_OWNER, reliable=reliable)
        born = Replicated(Int(), condition=Condition.INITIAL_ONLY)

    def seen(peer):
        copy = rig.on(peer, pawn)
        return copy.secret, copy.rumour, copy.born

    rig = Rig(Pawn)
    pawn = rig.host.spawn(Pawn, owner=1, secret=1, rumour=1, born=1)
    rig.settle()
    assert (seen(1), seen(2)) == ((1, 0, 1), (0, 1, 1))
    pawn.secret = pawn.rumour = pawn.born = 2
    rig.join(3)
    rig.settle()
    assert (seen(1), seen(2), seen(3)) == ((2, 0, 1), (0, 2, 1), (0, 2, 2))
    rig.host.set_owner(pawn, 2)
    rig.settle()
    pawn.secret = pawn.rumour = 3
    rig.settle()
    assert (seen(1), seen(2)) == ((2, 3, 1), (3, 2, 1))


@pytest.mark.parametrize("reliable", [False, True])
def test_change_callbacks_run_once_where_a_value_arrives(reliable):
    log = []

    class Pawn(Actor):
        health = Replicated(Int(), default=100, on_rep="on_rep_health", reliable=reliable)
        stance = Replicated(Int(), from_owner=True, on_rep="on_rep_stance", reliable=reliable)

        def on_rep_health(self, old):
            log.append((self.world.peer, old, self.health))

        def on_rep_stance(self):
            log.append((self.world.peer, self.stance))

        def begin_play(self):
            log.append((self.world.peer, "begin"))

    def news():
        rig.settle()
        events, log[:] = sorted(log, key=lambda event: event[0]), []
        return events

    rig = Rig(Pawn, duplicate=0.5)
    pawn = rig.host.spawn(Pawn, owner=1, health=90)
    assert news() == [(0, "begin"), (1, 100, 90), (1, "begin"), (2, 100, 90), (2, "begin")]
    pawn.health = 80
    assert news() == [(1, 90, 80), (2, 90, 80)]
    pawn.health = 80
    rig.on(1, pawn).stance = 2
    assert news() == [(0, 2), (2, 2)]


class Node(Actor):
    net_cull_distance = 100.0
    position = Replicated(Vector())
    next = Replicated(Reference(lambda: Node), on_rep="on_rep_next")
    friends = Replicated(List(Reference(lambda: Node)))

    def begin_play(self):
        self.world.game_instance.append((self.id, "begin", self.next and self.next.id, len(set(self.friends) - {None})))

    def on_rep_next(self):
        self.world.game_instance.append((self.id, "rep", self.next and self.next.id))


def test_references_resolve_before_callbacks_in_any_spawn_order():
    rig = Rig(Node, clients=0)
    rig.host.game_instance = []
    nodes = [rig.host.spawn(Node) for _ in range(2000)]
    for node, after in zip(nodes, nodes[1:] + nodes[:1], strict=True):
        node.next, node.friends = after, [nodes[-1], nodes[0]]
    rig.step()
    log = rig.join(1).game_instance = []
    rig.step()
    expected = [[(n.id, "rep", n.next.id), (n.id, "begin", n.next.id, 2)] for n in nodes]
    assert sorted(log, key=lambda event: event[0]) == [event for pair in expected for event in pair]


def test_a_reference_follows_its_target_in_and_out_of_relevancy():
    rig = Rig(Node, clients=1)
    rig.host.game_instance, log = [], []
    rig.clients[1].game_instance = log
    rig.host.set_viewpoint(1, [0, 0, 0])
    far = rig.host.spawn(Node, position=[500, 0, 0])
    near = rig.host.spawn(Node, next=far)
    for x in (500, 50, 500):
        rig.host.teleport(far, position=[x, 0, 0])
        rig.settle()
    assert [event[2] for event in log if event[:2] == (near.id, "rep")] == [far.id, None]


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("position", [0, math.nan, 0], "must be finite"),
        ("position", [0, 0], "must have shape (3,)"),
        ("position", "abc", "must be numeric"),
        ("rotation", [0, 0, 0, 0], "must not be the zero quaternion"),
        ("count", 1.5, "must be a whole number"),
        ("name", "x" * 13, "must be text of at most 12"),
        ("team", "r", "must be a member of Team"),
        ("teams", [Team.RED] * 4, "must be a list of at most 3"),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value, complaint):
    world = HostWorld([Everything])
    actor = world.spawn(Everything)
    for attempt in (lambda: setattr(actor, name, value), lambda: world.spawn(Everything, **{name: value})):
        with pytest.raises(ValueError, match=re.escape(f"Everything.{name} {complaint}")):
            attempt()
    assert world.actors(Everything) == [actor]


@pytest.mark.parametrize(("name", "value"), [("position", math.nan), ("charge", 1e9), ("rotation", 0), ("team", 2)])
def test_a_bad_value_in_a_column_is_named_and_never_sent(name, value):
    rig = Rig(Everything)
    rig.host.spawn(Everything)
    rig.host.table(Everything)[name][:] = value
    with pytest.raises(ValueError, match=f"Everything.{name} of <Everything 1>"):
        rig.step()


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"health": Replicated(Int(), on_rep="on_rep_helth")}, "names the method 'on_rep_helth'"),
        ({"owner": Replicated(Int())}, "hides Actor.owner"),
        ({"position": Replicated(Float())}, "must be a Vector"),
        ({"joints": Replicated(Vector(size=65))}, "the limit is 64"),
        ({"net_priority": 0}, "must be positive"),
        ({"go": server(lambda self, speed: None)}, "with type annotations"),
    ],
)
def test_a_bad_declaration_is_refused(members, complaint):
    with pytest.raises(ValueError, match=complaint):
        HostWorld([type("Broken", (Actor,), members)])


def test_worlds_name_what_differs_and_ignore_order():
    def world(*others, **members):
        return ClientWorld([*others, type("Pawn", (Actor,), members)], 30, 1)

    ours = world(a=Replicated(Int()), b=Replicated(Float(0.1)))
    assert ours.differences(world(b=Replicated(Float(0.1)), a=Replicated(Int())).describe()) == []
    theirs = world(Drone, a=Replicated(Int()), b=Replicated(Float(0.2)), c=Replicated(Bool()))
    missing, precision, extra = ours.differences(theirs.describe())
    assert missing == "actor class Drone is missing here" and extra == "Pawn.c is missing here and Bool() there"
    assert re.fullmatch(r"Pawn.b is Float\(0.1.*here and Float\(0.2.*there", precision)
