"""`free-flight`: no goal. Drones start in the square and rovers on the road round it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..brains.tour import Circuit, Tour
from .scenario import Scenario, Start

if TYPE_CHECKING:
    from ..brains.brain import Brain
    from ..session.actors import Avatar
    from ..session.match import Match

DRIVING_SPEED, FLYING_SPEED = 5.0, 8.0  # m/s
LAYER = 1.5  # metres between the altitudes of touring drones


class FreeFlight(Scenario):
    @cached_property
    def circuits(self) -> list[Circuit]:
        """The map's closed roads, innermost first. A map with none gets a circle round its start."""
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        circle = self.map.landmarks["start"][:2] + 32 * np.column_stack([np.cos(angles), np.sin(angles)])
        return [Circuit(corners) for corners in self.map.circuits or [circle]]

    @cached_property
    def ceiling(self) -> float:
        """An altitude that clears everything on the way to a circuit and round it."""
        start = self.map.landmarks["start"][:2]
        rounds = np.vstack([circuit.at(np.arange(0, circuit.length, 8.0)) for circuit in self.circuits])
        ground = self.map.height_at(np.linspace(start, rounds, 16)).max()
        boxes = self.map.obstacles
        near = (
            np.linalg.norm(boxes["centre"][:, :2] - start, axis=1) < np.linalg.norm(rounds - start, axis=1).max() + 20
        )
        return float((boxes["centre"][near, 2] + boxes["half"][near, 2]).max(initial=ground)) + 2

    def drives(self, role: str) -> bool:
        return self.vehicles[role].kind == "rover"

    def on_road(self, share: float) -> Start:
        """The place this share of the way round the inner circuit."""
        circuit = self.circuits[0]
        xy = circuit.at(share * circuit.length)
        return Start(np.append(xy, self.map.height_at(xy)), float(circuit.heading(share * circuit.length)))

    def start(self, role: str, number: int) -> Start:
        if self.drives(role):
            places = self.settings.players + sum(role.at_least for role in self.settings.roles.values())
            return self.on_road(number / places)
        return super().start(role, number)

    def brain(self, avatar: Avatar, match: Match) -> Brain:
        if self.drives(avatar.seat):
            return Tour(self.circuits[0], DRIVING_SPEED)
        return Tour(self.circuits[-1], FLYING_SPEED, self.ceiling + LAYER * avatar.number)
