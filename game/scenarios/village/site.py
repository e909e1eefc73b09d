"""Where things are: the command post, and the team's base facing it across the square."""

import math
from typing import NamedTuple

import numpy as np

from ...world import Map
from ..scenario import Start
from .settings import TRADES, VillageSettings

LANE = 8.0  # metres between rovers, which each keep to a lane with room to turn round
PAD = 4.0  # between drones on the ground
PADS_IN_A_ROW = 10
LAYER = 1.2  # between drones' altitudes
DEPOT, FRONT, PADS = -12.0, 4.0, -20.0  # metres from the map's start towards the command post
THEATRE = 130.0  # drones fly above everything within this distance of the command post


class Briefing(NamedTuple):
    """`senses.read("briefing")`: what a vehicle is told beforehand. Where the enemies are is not in it."""

    objective: tuple[float, ...]  # the command post
    home: tuple[float, ...]  # where this vehicle starts
    front: tuple[float, ...]  # straight ahead of home, as far as is clear and out of range
    altitude: float  # above all roofs, and this drone's alone
    blast_radius: float
    alone: bool  # the bus is off


class Site:
    def __init__(self, map: Map, settings: VillageSettings) -> None:
        if "command_post.upper_floor" not in map.landmarks:
            raise ValueError(f"The village needs a command post named command_post, and the map {map.name} has none.")
        self.map, self._settings = map, settings
        self.post, self._start = map.landmarks["command_post"], map.landmarks["start"]
        self._heading = math.atan2(self.post[1] - self._start[1], self.post[0] - self._start[0])
        centres = map.boxes["centre"]
        near = np.linalg.norm(centres[:, :2] - self.post[:2], axis=1) < THEATRE
        self._ceiling = max(float((centres[near, 2] + map.boxes["half"][near, 2]).max()), self._start[2] + 10) + 2

    def first_number(self, role: str) -> int:
        """Scouts come first, then strike drones, so that a drone's number gives its pad and its altitude."""
        roles = list(TRADES)
        return 1 + sum(self._settings.places(earlier) for earlier in roles[: roles.index(role)])

    def start(self, role: str, number: int) -> Start:
        if role == "supply":
            return Start(self._place(DEPOT, self._left(role, number)), self._heading)
        row = (number - 1) // PADS_IN_A_ROW
        return Start(self._place(PADS - PAD * row, self._left(role, number)), self._heading)

    def briefing(self, role: str, number: int) -> Briefing:
        places = self.post, self.start(role, number).position, self._place(FRONT, self._left(role, number))
        objective, home, front = (tuple(place.tolist()) for place in places)
        settings, altitude = self._settings, float(self._ceiling + LAYER * (number - 1))
        return Briefing(objective, home, front, altitude, settings.blast_radius, settings.bus == "none")

    def _left(self, role: str, number: int) -> float:
        """Places fill from the middle outwards, to each side in turn."""
        place = number - self.first_number(role) if role == "supply" else (number - 1) % PADS_IN_A_ROW
        return (place // 2 + 0.5) * (-1) ** (place % 2) * (LANE if role == "supply" else PAD)

    def _place(self, ahead: float, left: float) -> np.ndarray:
        cos, sin = math.cos(self._heading), math.sin(self._heading)
        xy = self._start[:2] + np.array([ahead * cos - left * sin, ahead * sin + left * cos])
        return np.append(xy, self.map.height_at(xy))
