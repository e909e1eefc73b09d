"""A brain's handle on its vehicle's joints: `senses.hitch`."""

from __future__ import annotations

import logging
from numbers import Integral, Real
from typing import TYPE_CHECKING

from ..files import unknown
from ..physics.joints import KINDS
from .actors import Tie

if TYPE_CHECKING:
    from ..session.actors import Avatar
    from ..simulation import Fleet

log = logging.getLogger(__name__)


class Hitch:
    """Attaching and releasing are requests to the host, so they show in `ties` a round trip later."""

    def __init__(self, avatar: Avatar, vehicle: Fleet) -> None:
        self._avatar, self._vehicle = avatar, vehicle
        self.refusal = ""  # why the host turned down the latest request
        self.refused_at = 0.0  # simulation time

    @property
    def id(self) -> int:
        """This vehicle's id, which is the same on every machine."""
        return self._avatar.id

    @property
    def ties(self) -> list[Tie]:
        """The joints that this vehicle is part of. Each has `kind`, `length`, and the ids `first` and `second`."""
        return [tie for tie in self._avatar.world.actors(Tie) if self.id in (tie.first, tie.second)]

    def attach(self, kind: str | None = None, target: int | None = None, length: float | None = None) -> None:
        """Ask for a joint to the avatar with the id `target`, or to the nearest. With no kind, the host picks one."""
        if kind is not None and kind not in KINDS:
            raise unknown("joint", kind, KINDS)
        if not (target is None or (isinstance(target, Integral) and 0 < target < 2**62)):
            raise ValueError(f"The target must be an avatar's id, not {target!r}.")
        if not (length is None or (isinstance(length, Real) and abs(float(length)) < 1e6)):
            raise ValueError(f"A cable's length must be a number of metres, not {length!r}.")
        self.refusal = ""
        self._avatar.attach(kind, int(target or 0), None if length is None else float(length))

    def release(self) -> None:
        """Ask to undo all of this vehicle's joints."""
        self.refusal = ""
        self._avatar.release()

    def toggle(self) -> None:
        """What the attach button does."""
        self.release() if self.ties else self.attach()

    def winch(self, speed: float) -> None:
        """Reel in at this many m/s, up to 1, or pay out if negative."""
        self._vehicle.winch(speed)

    def refuse(self, reason: str) -> None:
        self.refusal, self.refused_at = reason, self._vehicle.simulation.time
        log.warning("Vehicle %d cannot attach: %s", self._avatar.number, reason)
