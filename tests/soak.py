"""Seeded sessions with loss, delay, reordering, duplication, outages, moves, joins and kills.

python tests/soak.py 1000        seeds 0 to 999
python tests/soak.py 1 417       seed 417 alone
"""

import hashlib
import json
import sys
import traceback
from random import Random

import numpy as np
from arena import Arena, Pawn, calls, positions

from digital_battle.net import SPECTATOR, Link, Stage

CHAOS_STEPS = 100
STEP_SECONDS = 0.15


class Soak:
    def __init__(self, seed):
        self.random = Random(seed)
        self.arena = Arena(seed, players=2)
        self.clients = {}  # by name, those that should be running
        self.killed = []
        self.lives = {}  # a life is one client's world: world -> (life, reports made)
        self.announced = 0
        self.joins = 0

    def join(self, name=None, role=None):
        random = self.random
        self.joins += 1
        name = name or f"player {self.joins}"
        link = (
            f"loss={random.choice([0, 0.05, 0.3])},delay={random.choice([0, 20, 100, 300])}ms,"
            f"jitter={random.choice([0, 10, 80])}ms,duplicate={random.choice([0, 0.01, 0.25])}"
        )
        self.clients[name] = self.arena.join(name, link, key=name.encode(), role=role)

    def disturb(self):
        random, driver = self.random, self.arena.driver
        name = random.choice(sorted(self.clients))
        client, luck = self.clients[name], random.random()
        if luck < 0.02 and client.connected:
            driver.outage(client, random.uniform(0.2, 5))
        elif luck < 0.04 and client.connected:
            driver.move(client)
        elif luck < 0.06 and len(self.clients) > 1:
            driver.kill(self.clients.pop(name))
            self.killed.append(name)
        elif luck < 0.07 and len(self.clients) > 1:
            self.clients.pop(name).close()
        elif luck < 0.10 and self.killed:
            self.join(self.killed.pop())
        elif luck < 0.12 and len(self.clients) < 5:
            self.join(role=random.choice([None, None, SPECTATOR]))

    def call(self):
        for client in self.clients.values():
            if client.connected and client.stage is Stage.PLAYING and (pawn := client.controller.pawn):
                life, made = self.lives.get(client.world, (len(self.lives), 0))
                pawn.report(life, made)
                self.lives[client.world] = life, made + 1
        self.arena.rules.herald.announce(self.announced)
        self.announced += 1

    def settled(self):
        host = self.arena.host
        present = {player.name for player in host.game_state.players if player.connected}
        return present == set(self.clients) and all(
            client.connected and client.stage is Stage.PLAYING for client in self.clients.values()
        )

    def run(self):
        arena = self.arena
        self.join(), self.join()
        arena.wait(lambda: arena.host.stage is Stage.PLAYING)
        for _ in range(CHAOS_STEPS):
            self.disturb()
            self.call()
            arena.run(STEP_SECONDS)
        for client in self.clients.values():
            assert client.error is None, client.error
            client.controller.moving = False
            arena.driver.set_link(client, Link(loss=0.02, delay=0.02))
        arena.run(6)
        arena.wait(self.settled)
        arena.run(1)  # a multicast is not for those who have yet to load its actor
        self.call()
        arena.run(4)
        self.check()
        arena.host.close()
        arena.run(30)
        assert arena.host.finished
        assert all(client.finished and client.error is None for client in self.clients.values())

    def check(self):
        host = self.arena.host
        current = {client.world for client in self.clients.values()}
        for world, (life, made) in self.lives.items():
            ran = [number for whose, number in calls(host.world, "report") if whose == life]
            confirmed = [number for _, number in calls(world, "confirm")]
            # A life that ended may have lost its last calls, but never an earlier one.
            assert ran == list(range(made if world in current else len(ran))), "server RPCs"
            assert confirmed == list(range(made if world in current else len(confirmed))), "client RPCs"
        truth = positions(host.world)
        for client in self.clients.values():
            heard = calls(client.world, "announce")
            assert heard and heard == list(range(heard[0], self.announced)), "multicast RPCs"
            copy = positions(client.world)
            assert copy.keys() == truth.keys(), "actors"
            for actor in host.world.actors(Pawn):
                replica = client.world.find(actor.id)
                assert (replica.owner, replica.points) == (actor.owner, actor.points), "properties"
                # An owner keeps its own position unrounded.
                assert np.abs(np.subtract(copy[actor.id], truth[actor.id])).max() <= 0.005 + 1e-9, "positions"
            assert [p.id for p in client.game_state.players] == [p.id for p in host.game_state.players], "players"


def soak(seed):
    """Run one seed, and return a digest of all that happened."""
    session = Soak(seed)
    session.run()
    host = session.arena.host
    story = [session.arena.rules.events, positions(host.world), host.trace.connections(), session.arena.driver.now()]
    return hashlib.sha256(json.dumps(story).encode()).hexdigest()[:16]


def main(count=1000, first=0):
    failed = []
    for seed in range(first, first + count):
        try:
            soak(seed)
        except Exception:
            failed.append(seed)
            print(f"seed {seed} failed\n{traceback.format_exc(limit=-2)}", flush=True)
    print(f"{count - len(failed)} of {count} seeds passed" + (f"; failed: {failed}" if failed else ""))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
