"""A host world and client worlds, joined by seeded bad links that count in ticks."""

import heapq
import itertools
import math
import random
from collections import Counter

import numpy as np

from digital_battle.net.replication import MAX_DATAGRAM, Actor, ClientWorld, HostWorld, Replicated, Rotation, Vector

ROUNDING_DEGREES = 0.1 * (1 + math.sqrt(2))  # half a step of twist, and of tilt about each of two axes


class Drone(Actor):
    net_cull_distance = 200.0
    max_speed = 50.0
    claimable = True
    position = Replicated(Vector(0.01), from_owner=True)
    rotation = Replicated(Rotation(0.2), from_owner=True)


def about(axis, angle):
    """The quaternion of a turn about an axis."""
    return np.array([math.cos(angle / 2), *(math.sin(angle / 2) * np.array(axis) / np.linalg.norm(axis))])


def degrees_between(a, b):
    return np.degrees(2 * np.arccos(np.minimum(1, np.abs((a * b).sum(axis=-1)))))


class Rig:
    """Messages are delayed by loss but arrive in order, as on a QUIC stream. Datagrams suffer everything."""

    def __init__(self, *classes, clients=2, rate=30, delay=0, jitter=0, loss=0.0, duplicate=0.0, seed=0, tick=0):
        self.classes, self.rate, self.tick = classes, rate, tick
        self.delay, self.jitter, self.loss, self.duplicate = delay, jitter, loss, duplicate
        self.message_delay = 0
        self.budget = 100_000
        self.cut = set()
        """Peers whose link is down."""
        self.random = random.Random(seed)
        self.host = HostWorld(classes, rate)
        self.clients = {}
        self.bytes_to, self.bytes_from = Counter(), Counter()
        self._wire, self._order, self._streams = [], itertools.count(), {}
        for peer in range(1, clients + 1):
            self.join(peer)

    @property
    def now(self):
        """The time of the tick that was last sent."""
        return (self.tick - 1) / self.rate

    def join(self, peer):
        self.host.add_peer(peer)
        world = self.clients[peer] = ClientWorld(self.classes, self.rate, peer)
        world.latency = self.delay / self.rate
        return world

    def kill(self, peer):
        del self.clients[peer]
        return self.host.remove_peer(peer)

    def on(self, peer, actor):
        """A client's copy of an actor."""
        return self.clients[peer].find(actor.id)

    def step(self, ticks=1, before=None):
        """`before(time)` moves the actors on each tick."""
        for _ in range(ticks):
            if before:
                before(self.tick / self.rate)
            sent = self.host.send(self.tick, dict.fromkeys(self.clients, self.budget))
            for peer, world in self.clients.items():
                self._post(world, False, sent[peer])
                self._post(world, True, world.send(self.tick, self.budget))
            self._deliver()
            self.tick += 1

    def settle(self):
        """Mend the links, and run until nothing is being sent."""
        self.loss, self.cut, quiet = 0.0, set(), 0
        for _ in range(100 * self.rate):
            total = self.bytes_to.total() + self.bytes_from.total()
            self.step()
            quiet = quiet + 1 if total == self.bytes_to.total() + self.bytes_from.total() and not self._wire else 0
            if quiet > self.rate // 2:
                return
        raise AssertionError("the traffic never settled")

    def _post(self, world, upward, outgoing):
        for data in outgoing.datagrams:
            assert len(data) <= MAX_DATAGRAM
            (self.bytes_from if upward else self.bytes_to)[world.peer] += len(data)
            for _ in range(1 + (self.random.random() < self.duplicate)):
                if self.random.random() >= self.loss:
                    due = self.tick + self.delay + self.random.uniform(0, self.jitter)
                    heapq.heappush(self._wire, (due, next(self._order), world, upward, data))
        stream = self._streams.setdefault((world, upward), [])
        for data in outgoing.messages:
            (self.bytes_from if upward else self.bytes_to)[world.peer] += len(data)
            due = self.tick + self.delay + self.message_delay
            while self.random.random() < self.loss:
                due += 2 * self.delay + 1
            stream.append(data)
            heapq.heappush(self._wire, (due, next(self._order), world, upward, stream))

    def _deliver(self):
        while self._wire and self._wire[0][0] <= self.tick:
            _, _, world, upward, item = heapq.heappop(self._wire)
            if self.clients.get(world.peer) is not world:
                continue
            receiver, sender = (self.host, [world.peer]) if upward else (world, [])
            if isinstance(item, bytes):
                if world.peer not in self.cut:
                    receiver.receive_datagram(*sender, item)
            elif world.peer in self.cut:
                heapq.heappush(self._wire, (self.tick + 1, next(self._order), world, upward, item))
            else:
                receiver.receive_message(*sender, item.pop(0))
