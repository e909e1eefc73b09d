"""The built-in `auto` brain: follow one of the map's circuits for ever, by road or above the roofs."""

import math

import numpy as np

from ..commands import Velocity
from .brain import Brain, Decision, Respawn, Senses


class Circuit:
    """A closed path, measured by the distance along it."""

    def __init__(self, corners: np.ndarray) -> None:
        closed = np.vstack([corners, corners[:1]])
        along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(closed, axis=0), axis=1))])
        self.length = float(along[-1])
        self._along, self._closed = along, closed

    def at(self, distance: float | np.ndarray) -> np.ndarray:
        """The point or points this far along, going round as often as needed."""
        return np.stack([np.interp(distance % self.length, self._along, axis) for axis in self._closed.T], axis=-1)

    def heading(self, distance: float | np.ndarray, reach: float = 1.0) -> np.ndarray:
        """The direction of travel, smoothed over `reach` metres either way."""
        east, north = np.moveaxis(self.at(distance + reach) - self.at(distance - reach), -1, 0)
        return np.arctan2(north, east)


class Tour(Brain):
    """Chases a point that stays `reach` metres ahead on a circuit, at a steady speed and a fixed altitude."""

    rate = 10.0
    STUCK_SECONDS = 8.0

    def __init__(self, circuit: Circuit, speed: float, altitude: float | None = None) -> None:
        self.speed, self.altitude = speed, altitude
        self.reach = max(4.0, speed)
        self.points: list[list[float]] = circuit.at(np.arange(0, circuit.length, 0.5)).tolist()

    def start(self, senses: Senses) -> None:
        self.target: int | None = None
        self.moved_at = senses.time

    def think(self, senses: Senses) -> Decision:
        x, y, z = senses.position.tolist()
        if math.hypot(*senses.velocity.tolist()) > 0.3:
            self.moved_at = senses.time
        elif senses.time - self.moved_at > self.STUCK_SECONDS:
            self.start(senses)
            return Respawn()

        east, north = self._ahead(x, y)
        heading = math.atan2(north - y, east - x)
        below = 0.0 if self.altitude is None else self.altitude - z
        speed = self.speed * min(1.0, max(0.0, 1.5 - below / 4))  # climb clear of the roofs before setting off
        climb = max(-2.0, min(4.0, below))
        return Velocity((speed * math.cos(heading), speed * math.sin(heading), climb), heading)

    def _ahead(self, x: float, y: float) -> list[float]:
        points, here = self.points, (x, y)
        if self.target is None:
            self.target = min(range(len(points)), key=lambda index: math.dist(points[index], here))
        for _ in points:
            if math.dist(points[self.target], here) >= self.reach:
                break
            self.target = (self.target + 1) % len(points)
        return points[self.target]
