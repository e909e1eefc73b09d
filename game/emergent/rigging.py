"""Keeps a simulation's joints as a set of links says they are at each tick."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from .messages import Link

if TYPE_CHECKING:
    from ..simulation import Fleet, Joint, Simulation


class Rigging:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._joints: dict[tuple[int, Fleet, Fleet], Joint] = {}

    def update(self, links: Iterable[Link], bodies: Mapping[int, Fleet], tick: float) -> None:
        """`bodies` are by avatar id. A link that lacks one of its two is left out."""
        wanted = {
            (link.id, bodies[link.first], bodies[link.second]): link.coupling
            for link in links
            if link.since <= tick < (math.inf if link.until is None else link.until)
            and link.first in bodies
            and link.second in bodies
        }
        if wanted.keys() != self._joints.keys():
            joints = self._simulation.joints
            joints.release([joint for key, joint in self._joints.items() if key not in wanted])
            self._joints = {key: self._joints.get(key) or joints.add(wanted[key], *key[1:]) for key in wanted}
