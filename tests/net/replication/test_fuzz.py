"""Damaged traffic either works or raises ProtocolError. For a longer run: FUZZ_SEEDS=2000 pytest <this file>"""

import contextlib
import os
import random
import subprocess
import sys
import tracemalloc
from pathlib import Path

import msgspec
import numpy as np
import pytest
from replication_rig import Drone, Rig

from digital_battle.net.replication import (
    MAX_DATAGRAM,
    MAX_MESSAGE,
    Actor,
    Bool,
    Int,
    List,
    ProtocolError,
    Reference,
    Replicated,
    Text,
    Vector,
    multicast,
    server,
)

SEEDS = int(os.environ.get("FUZZ_SEEDS", 60))
ODDITIES = [None, True, -1, 0, 1, 7, 2**31, 2**63, -(2**63), 1.5, float("nan"), "", "x" * 999, b"\xff", [], [[]], {}]


class Target(Drone):
    gear = Replicated(Int(0, 5), from_owner=True, on_rep="look")
    lit = Replicated(Bool())
    name = Replicated(Text(8), from_owner=True)
    route = Replicated(List(Vector(), 2), from_owner=True)
    friend = Replicated(Reference(Actor), from_owner=True, on_rep="look")

    def look(self):
        assert 0 <= self.gear <= 5 and len(self.name) <= 8 and len(self.route) <= 2

    @server
    def ask(self, text: str, who: Actor | None, numbers: np.ndarray) -> None:
        assert isinstance(text, str) and np.isfinite(numbers).all()

    @server(reliable=False)
    def poke(self, pairs: list[tuple[int, float]]) -> None: ...

    @multicast(reliable=False)
    def flash(self, numbers: np.ndarray) -> None: ...


def damage_bytes(data, rng):
    data, at = bytearray(data), rng.randrange(len(data))
    match rng.randrange(6):
        case 0:
            del data[at:]
        case 1:
            data[at:] = rng.randbytes(rng.randrange(60))
        case 2:
            data[at:at] = bytes([rng.choice([0, 255])]) * rng.randrange(1, 50)
        case 3:
            data[at] = rng.randrange(256)
        case _:
            data[at] ^= 1 << rng.randrange(8)
    return bytes(data)


def damage_tree(value, rng):
    """Well-formed MessagePack with one part changed, which gets past the parser to the checks behind it."""
    if isinstance(value, list) and value and rng.random() < 0.93:
        at = rng.randrange(len(value))
        return [*value[:at], damage_tree(value[at], rng), *value[at + 1 :]]
    return value + rng.choice([-1, 1]) if isinstance(value, int) and rng.random() < 0.5 else rng.choice(ODDITIES)


def play(rig):
    rng, host = rig.random, rig.host
    targets = host.actors(Target)
    if len(targets) < 6:
        targets.append(host.spawn(Target, owner=rng.randrange(3)))
    target = rng.choice(targets)
    target.lit = rng.random() < 0.5
    target.flash(np.arange(3))
    if rng.random() < 0.2:
        host.set_owner(target, rng.randrange(3)) if rng.random() < 0.7 else host.destroy(target)
    for world in (host, *rig.clients.values()):
        for target in world.actors(Target):
            target.look()
            if target.is_locally_owned and np.abs(target.position).max() < 1e6:
                target.position += [rng.random(), 0, 0]
                target.gear, target.name, target.friend = rng.randrange(6), str(rig.tick), target
                target.route = [[rig.tick, 0, 0]]
                target.ask("hello", target, np.ones((2, 2)))
                target.poke([(1, 2.0)])
        assert np.isfinite(world.smooth(Target, rig.now)["rotation"]).all()
        world.hot(Target)


def fuzz(seed, victim):
    """Damage what passes between the host and client 1. The victim carries on even after an error."""
    rig, rng = Rig(Target, Drone, delay=1, loss=0.05, seed=seed), random.Random(seed)
    world, outcomes = rig.host if victim == "host" else rig.clients[1], []

    def meddle(receive, is_message):
        def damaged(*arguments):
            *sender, data = arguments
            if sender == [2]:
                return receive(*arguments)
            variants = [damage_bytes(data, rng) for _ in range(8 * (rig.tick > seed % 12))]
            if is_message and variants:
                variants += [msgspec.msgpack.encode(damage_tree(msgspec.msgpack.decode(data), rng)) for _ in range(8)]
            for variant in [*variants, data]:
                try:
                    receive(*sender, variant)
                    outcomes.append("taken")
                except ProtocolError as error:
                    outcomes.append(str(error))

        return damaged

    world.receive_datagram = meddle(world.receive_datagram, False)
    world.receive_message = meddle(world.receive_message, True)
    with contextlib.suppress(ProtocolError):  # Once misled, the victim may say what the other end drops it for.
        rig.step(seed % 12 + 6, lambda _: play(rig))
    return outcomes


@pytest.mark.parametrize("victim", ["host", "client"])
def test_damaged_traffic_raises_only_protocol_errors(victim):
    outcomes = [outcome for seed in range(SEEDS) for outcome in fuzz(seed, victim)]
    for reached in ("taken", "malformed actor state", "never sent", "bad argument", "must be text"):
        assert any(reached in outcome for outcome in outcomes), reached


@pytest.mark.skipif("NUMBA_BOUNDSCHECK" in os.environ, reason="this is that run")
def test_no_kernel_indexes_out_of_bounds():
    here = Path(__file__)
    tests = [f"{here}::test_damaged_traffic_raises_only_protocol_errors", f"{here}::test_random_bodies_stay_in_bounds"]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    result = subprocess.run(command, env={**os.environ, "NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_random_bodies_stay_in_bounds():
    """A sound header takes random bits straight to the kernel, and sound acknowledgements get them committed."""
    rig, rng, taken = Rig(Target, Drone, clients=1), random.Random(0), 0
    rig.step(20, lambda _: rig.host.spawn(Drone, owner=1) and rig.clients[1].table(Drone)["position"].fill(rig.now))
    rig.settle()
    receiver = rig.host._links[1].receiver
    for _ in range(300 * SEEDS):
        body = bytes(rng.getrandbits(8) | rng.getrandbits(8) for _ in range(rng.randrange(1, 12)))
        header = b"\1" + (receiver.newest + 1 & 0xFFFF).to_bytes(2, "little") + bytes([0, 0, 0, rng.randint(1, 2), 99])
        try:
            rig.host.receive_datagram(1, header + body)
            taken += 1
        except ProtocolError as error:
            assert "malformed actor state" in str(error)
        receiver.report()
    assert taken > SEEDS // 2 and np.isfinite(rig.host.sample(Drone, 3.0)["position"]).all()


@pytest.mark.parametrize(
    ("kind", "data", "complaint"),
    [
        ("datagram", b"", "too short"),
        ("datagram", bytes(MAX_DATAGRAM + 1), "over the limit"),
        ("datagram", bytes(5) + b"\xff" * 100, "malformed header"),
        ("datagram", b"\1\1\0\0\0\0" + b"\xff" * 8 + b"\1\1", "out of range"),
        ("message", bytes(MAX_MESSAGE + 1), "over the limit"),
        ("message", b"\xdd\xff\xff\xff\xff", "malformed"),
        ("message", b"\x91\x95\2\1\0\0\xdd\x7f\xff\xff\xff", "malformed"),
        ("message", b"\x91\x94\3\1\0" + b"\x91" * 60_000, "malformed"),
        ("message", b"\x91\x95\2\1\0\0" + b"\x91" * 60_000, "malformed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused_without_taking_memory(kind, data, complaint):
    rig = Rig(Target)
    tracemalloc.start()
    try:
        with pytest.raises(ProtocolError, match=complaint):
            getattr(rig.host, f"receive_{kind}")(1, data)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
