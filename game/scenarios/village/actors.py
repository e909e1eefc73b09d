"""What the mission replicates. The host writes all of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....net import Actor, Bool, Condition, Int, Replicated, Text, multicast, server

if TYPE_CHECKING:
    from .rules import Village

Point = tuple[float, float, float]
ID = Int(0, 2**62)


class _Piece(Actor):
    @property
    def _village(self) -> Village | None:
        return self.world.game_instance and self.world.game_instance.scenario


class Enemy(_Piece):
    """A member of the garrison. Its body is a `Person`."""

    body = Replicated(ID, condition=Condition.INITIAL_ONLY)
    rank = Replicated(Text(16), condition=Condition.INITIAL_ONLY)
    health = Replicated(Int(0, 1000), reliable=True)
    alert = Replicated(Bool(), reliable=True)  # it is tracking a vehicle

    @multicast(reliable=False)
    def fired(self, start: Point, end: Point, hit: bool) -> None:
        if self._village:
            self._village.display.note("hit" if hit else "miss", start, end)


class Kit(_Piece):
    """One vehicle's hit points and charges."""

    avatar = Replicated(ID, condition=Condition.INITIAL_ONLY)
    health = Replicated(Int(0, 1000), reliable=True)
    charges = Replicated(Int(0, 100), reliable=True)

    @property
    def _asked_by_owner(self) -> bool:
        avatar = self.world.find(self.avatar)
        return avatar is not None and avatar.owner == self.world.caller

    @server(any_peer=True)
    def drop(self) -> None:
        if self._village and self._asked_by_owner:
            self._village.armoury.drop(self)

    @server(any_peer=True)
    def report(self, wrecked: bool) -> None:
        """The vehicle has crashed, or has respawned since."""
        if self._village and self._asked_by_owner:
            armoury = self._village.armoury
            armoury.damage(self, self.health) if wrecked else armoury.replace(self)

    @multicast(reliable=True)
    def dropped(self, start: Point, end: Point) -> None:
        if self._village:
            self._village.display.note("charge", start, end)
