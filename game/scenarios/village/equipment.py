"""What the mission adds to a vehicle, on the machine that owns it: its readings, its charges and its wreck."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ...session.actors import Person
from .actors import Enemy, Kit
from .settings import TRADES
from .sight import CHEST, clear

if TYPE_CHECKING:
    from ...brains.brain import Senses
    from ...session.actors import Avatar
    from ...session.match import Match
    from .site import Briefing


class Sighting(NamedTuple):
    """`senses.read("sight")` gives one for each enemy in view, standing or not."""

    id: int
    rank: str
    position: tuple[float, float, float]  # of the chest
    velocity: tuple[float, float, float]
    health: int


class Stock(NamedTuple):
    """`senses.read("kit")`."""

    health: int
    charges: int


class Equipment:
    def __init__(self, avatar: Avatar, match: Match, senses: Senses, briefing: Briefing, full: int) -> None:
        self.senses, self.role = senses, avatar.seat
        self._id, self._match, self._trade, self._full = avatar.id, match, TRADES[avatar.seat], full
        self._kit: Kit | None = None
        self._wrecked = False  # as the host has been told
        self._replacing = False  # it has been told of the spare, and has not answered
        senses.instruments |= {"sight": self.sight, "kit": self.stock, "briefing": lambda: briefing}
        senses.actions["drop"] = self.drop

    @property
    def kit(self) -> Kit | None:
        """None for a new vehicle's first moment."""
        self._kit = self._kit or next((kit for kit in self._match.world.actors(Kit) if kit.avatar == self._id), None)
        return self._kit

    def stock(self) -> Stock:
        return Stock(kit.health, kit.charges) if (kit := self.kit) else Stock(self._trade.health, self._full)

    def drop(self) -> None:
        if self.kit:
            self.kit.drop()

    def sight(self) -> list[Sighting]:
        if self.senses.crashed:
            return []
        match, eye, here, heading = self._match, self._trade.eye, self.senses.position.tolist(), self.senses.heading
        bodies = match.world.sample(Person, match.tick / match.world.rate)
        chests = [(x, y, z + CHEST) for x, y, z in bodies["position"].tolist()]
        rows = [row for row, chest in enumerate(chests) if eye.covers(here, heading, chest)]
        lines = clear(match.scenario.map, [(here, chests[row]) for row in rows])
        seen = {bodies.ids.item(row): row for row, open in zip(rows, lines, strict=True) if open}
        enemies = match.world.table(Enemy)
        facts = zip(enemies["body"].tolist(), enemies["rank"], enemies["health"].tolist(), strict=True)
        return [
            Sighting(id, rank, chests[seen[id]], tuple(bodies.velocity[seen[id]].tolist()), health)
            for id, rank, health in facts
            if id in seen
        ]

    def tend(self) -> None:
        """Wreck a vehicle that has been shot down, and tell the host of crashes and respawns."""
        if not (kit := self.kit):
            return
        sound = kit.health > 0
        self._replacing &= not sound
        if not (sound or self._wrecked or self._replacing):
            self.senses.vehicle.wreck()
        if self.senses.crashed != self._wrecked:
            self._wrecked, self._replacing = not self._wrecked, self._wrecked
            kit.report(self._wrecked)
