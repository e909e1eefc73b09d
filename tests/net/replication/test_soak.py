"""Random play on bad links. For more seeds: SOAK_SEEDS=1000 pytest tests/net/replication/test_soak.py"""

import os

import numpy as np
import pytest
from replication_rig import ROUNDING_DEGREES, Drone, Rig, degrees_between

from digital_battle.net.replication import (
    HOST,
    Condition,
    Int,
    Reference,
    Replicated,
    Text,
    client,
    multicast,
    server,
)


class Piece(Drone):
    net_cull_distance = 60.0
    gear = Replicated(Int(0, 9), from_owner=True)
    label = Replicated(Text(), from_owner=True)
    health = Replicated(Int())
    secret = Replicated(Int(), condition=Condition.OWNER_ONLY)
    target = Replicated(Reference(Drone))


class Counter(Drone):
    """Each peer's own, for the whole of its stay."""

    always_relevant = True
    claimable = False

    def note(self, name, number):
        self.world.game_instance.setdefault((name, self.id), []).append(number)

    @server
    def up(self, number: int) -> None:
        self.note("up", number)

    @client
    def down(self, number: int) -> None:
        self.note("down", number)

    @multicast
    def out(self, number: int) -> None:
        self.note("out", number)


def play(rig, counters, calls):
    """One tick of everything that a game might do."""
    random, host = rig.random, rig.host
    pieces, roll = host.actors(Piece), random.random()
    piece = random.choice(pieces) if pieces else None
    place = [random.uniform(-60, 60) for _ in range(3)]
    if roll < 0.06 or not piece:
        host.spawn(Piece, owner=random.choice([HOST, *rig.clients]), position=place)
    elif roll < 0.10:
        host.destroy(piece)
    elif roll < 0.20:
        host.set_owner(piece, random.choice([HOST, *rig.clients]))
    elif roll < 0.24:
        host.teleport(piece, position=place)
    elif roll < 0.40:
        piece.health, piece.secret, piece.target = random.randrange(99), random.randrange(99), random.choice(pieces)
    elif roll < 0.41:
        rig.cut ^= {random.choice(list(rig.clients))}
    elif roll < 0.42:
        peer = random.randint(1, 4)
        if peer in rig.clients:
            host.destroy(counters.pop(peer))
            rig.kill(peer)
        admit(rig, peer, counters)
    elif roll < 0.44:
        rig.budget, rig.message_delay = random.choice([0, 30, 100, 5000]), random.choice([0, 0, 12])
    for world in (host, *rig.clients.values()):
        for piece in world.actors(Piece):
            if not piece.is_locally_owned:
                if random.random() < 0.004:
                    piece.request_ownership()
            elif (rig.tick // 20 + piece.id) % 3:
                piece.position += [random.uniform(-0.2, 0.6), random.uniform(-0.4, 0.4), 0]
                piece.rotation += [random.uniform(-0.1, 0.1) for _ in range(4)]
                if random.random() < 0.1:
                    piece.gear, piece.label = random.randrange(10), str(rig.tick)
    peer = random.choice(list(counters))
    for name, actor in (("up", rig.on(peer, counters[peer])), ("down", counters[peer]), ("out", counters[peer])):
        if actor:
            calls.setdefault((name, actor.id), []).append(rig.tick)
            getattr(actor, name)(rig.tick)


def admit(rig, peer, counters):
    rig.join(peer).game_instance = {}
    counters[peer] = rig.host.spawn(Counter, owner=peer, position=[20 * peer, 0, 0])


@pytest.mark.parametrize("seed", range(int(os.environ.get("SOAK_SEEDS", 12))), ids="seed={}".format)
def test_reliable_calls_run_once_in_order_and_replicas_settle_on_the_authority(seed):
    link = {"delay": seed % 7, "jitter": seed % 5, "loss": seed % 4 / 10, "duplicate": seed % 3 / 8}
    rig, counters, calls = Rig(Piece, Counter, clients=0, seed=seed, **link), {}, {}
    rig.host.game_instance = {}
    for peer in (1, 2, 3):
        admit(rig, peer, counters)
    rig.step(500, lambda _: play(rig, counters, calls))
    rig.budget = 5000
    rig.settle()

    assert all(link["corrections"] == 0 for link in rig.host.traffic.links())
    for peer, world in rig.clients.items():
        for name, where in (("up", rig.host), ("down", world), ("out", world)):
            key = name, counters[peer].id
            assert where.game_instance.get(key) == calls.get(key)
        eyes = np.array([actor.position for actor in rig.host.actors(Drone) if actor.owner == peer])
        assert {copy.id for copy in world.actors(Drone)} <= {actor.id for actor in rig.host.actors(Drone)}
        drawn = world.smooth(Piece, rig.now + 10)
        assert drawn["position"] == pytest.approx(world.table(Piece)["position"])
        for piece in rig.host.actors(Piece):
            copy, distance = world.find(piece.id), np.linalg.norm(eyes - piece.position, axis=1).min()
            assert distance < 70 if copy else distance > 59.9
            if copy:
                shared = ("owner", "gear", "label", "health", *["secret"] * (piece.owner == peer))
                assert [getattr(copy, name) for name in shared] == [getattr(piece, name) for name in shared]
                assert copy.target is (piece.target and world.find(piece.target.id))
                assert copy.position == pytest.approx(piece.position, abs=0.00501)
                assert degrees_between(copy.rotation, piece.rotation) < ROUNDING_DEGREES
