"""The default carrier: the host relays messages inside the encrypted session, as reliable RPCs."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from ...net import HOST, Actor, server
from ...net import client as to_owner
from ..session.actors import Avatar
from .bus import MAX_TOPICS, TOPIC, cost_of, fault_in
from .carrier import Carrier, Parcel

if TYPE_CHECKING:
    from .switchboard import Switchboard


class Relay(Actor):
    """One machine's line to the host. The referee spawns one for each player, and one for itself."""

    only_relevant_to_owner = True

    @property
    def _carrier(self) -> SessionCarrier | None:
        match = self.world.game_instance
        carrier = match and match.scenario.switchboard.carrier
        return carrier if isinstance(carrier, SessionCarrier) else None

    @server(reliable=True)
    def tune(self, topic: str, wanted: bool) -> None:
        if carrier := self._carrier:
            carrier.tune(self, topic, wanted)

    @server(reliable=True)
    def post(self, topic: str, text: bytes) -> None:
        if carrier := self._carrier:
            carrier.forward(self, topic, text)

    @to_owner(reliable=True)
    def deliver(self, topic: str, text: bytes) -> None:
        if carrier := self._carrier:
            carrier.arrived.append(Parcel(topic, text))

    def end_play(self) -> None:
        if carrier := self._carrier:
            carrier.wanted.pop(self, None)


class SessionCarrier(Carrier):
    def __init__(self, switchboard: Switchboard) -> None:
        super().__init__(switchboard)
        self.arrived: list[Parcel] = []
        self.wanted: dict[Relay, set[str]] = {}  # on the host: each machine's topics
        self._world = switchboard.match.world

    @cached_property
    def _relay(self) -> Relay:
        return next(relay for relay in self._world.actors(Relay) if relay.is_locally_owned)

    def subscribe(self, topic: str) -> None:
        self._relay.tune(topic, True)

    def unsubscribe(self, topic: str) -> None:
        self._relay.tune(topic, False)

    def send(self, sender: int, topic: str, text: bytes) -> None:
        self._relay.post(topic, text)

    def receive(self) -> list[Parcel]:
        arrived, self.arrived = self.arrived, []
        return arrived

    # On the host. A client has made these checks already, unless it has been altered.

    def tune(self, relay: Relay, topic: str, wanted: bool) -> None:
        topics = self.wanted.setdefault(relay, set())
        if not wanted:
            topics.discard(topic)
        elif TOPIC.fullmatch(topic) and len(topics) < MAX_TOPICS * self._vehicles(relay):
            topics.add(topic)

    def forward(self, sender: Relay, topic: str, text: bytes) -> None:
        if sender.owner != HOST:
            allowed = self.switchboard.allows(f"player {sender.owner}", cost_of(text) / self._vehicles(sender))
            if fault := fault_in(text) if allowed else "throttled":
                self.switchboard.tally.dropped[fault] += 1
                return
        for relay, topics in self.wanted.items():
            if topic in topics:
                relay.deliver(topic, text)

    def _vehicles(self, relay: Relay) -> int:
        return max(1, self._world.table(Avatar).owner.tolist().count(relay.owner))
