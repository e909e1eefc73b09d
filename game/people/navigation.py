"""From a goal to sticks, and from sticks to a command that keeps clear of people.

A robot obeys the same `Steering` whether its own navigator gives it or a person who has taken it over.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..commands import Command, Sticks, Velocity
from ..physics.vectors import clamp, to_world, wrap
from .console import Steering
from .poses import facing

if TYPE_CHECKING:
    from ..brains.brain import Senses
    from .routes import Routes

KEEP_CLEAR = 2.0  # m from a robot's centre to a person's upright axis
CAUTION = 1.0  # m/s of approach allowed for each metre beyond that
HALF_HEIGHT = 0.9  # m, of that axis
FLYING_SPEED, CLIMBING_SPEED, DRIVING_SPEED = 6.0, 3.0, 3.0  # m/s at full stick
REVERSE_SHARE = 0.4  # of its top speed that a rover's stick gives backwards


def obey(steering: Steering, senses: Senses, people: Sequence[np.ndarray]) -> Command:
    """Never close on a person faster than `CAUTION` times the room that is left, so the room never runs out."""
    forward, left, up = (clamp(stick, -1.0, 1.0) for stick in steering[:3])
    offsets = [person - senses.position for person in people]
    if senses.vehicle.definition.kind == "rover":
        way = math.copysign(1, forward) * np.array([math.cos(senses.heading), math.sin(senses.heading)])
        speed = abs(forward) * DRIVING_SPEED
        for offset in offsets:
            distance = math.hypot(*offset[:2])
            if (ahead := way @ offset[:2]) > 0 and abs(offset[2]) < KEEP_CLEAR:
                speed = min(speed, CAUTION * max(distance - KEEP_CLEAR, 0.0) * distance / ahead)
        share = speed / senses.vehicle.definition.max_speed
        return Sticks(share if forward > 0 else -share / REVERSE_SHARE, left)
    sticks = (FLYING_SPEED * forward, FLYING_SPEED * left, CLIMBING_SPEED * up)
    velocity = np.array(to_world(facing(steering.heading), sticks))
    for offset in offsets:
        offset[2] -= clamp(offset[2], -HALF_HEIGHT, HALF_HEIGHT)
        distance = float(np.linalg.norm(offset)) + 1e-9
        velocity -= offset / distance * max(velocity @ offset / distance - CAUTION * (distance - KEEP_CLEAR), 0.0)
    return Velocity(velocity, steering.heading)


def fly(position: np.ndarray, heading: float, goal: np.ndarray, ceiling: float) -> Steering:
    """Up to the ceiling, across, and down to the goal."""
    east, north, _ = goal - position
    distance = math.hypot(east, north)
    overhead = distance < 1.5
    rise = (goal[2] if overhead else ceiling) - position[2]
    speed = min(FLYING_SPEED, 0.8 * distance) * (1.0 if overhead else clamp(1.5 - rise / 2, 0.0, 1.0))
    course = math.atan2(north, east)
    heading = heading if overhead else course
    forward, left, _ = to_world(facing(course - heading), (speed / FLYING_SPEED, 0.0, 0.0))
    return Steering(forward, left, clamp(0.8 * rise / CLIMBING_SPEED, -0.7, 1.0), heading)


class Navigator:
    """Follows a route on the ground. It plans again every few seconds, and when the goal moves."""

    REPLAN_SECONDS = 3.0
    STUCK_SECONDS, BACKING_SECONDS = 2.5, 1.8

    def __init__(self, routes: Routes, lookahead: float) -> None:
        self._routes, self._lookahead = routes, lookahead
        self._path, self._goal = np.zeros((1, 2)), np.full(2, np.inf)
        self._planned = self._asked = self._backing = -math.inf
        self._progress = (np.zeros(2), -math.inf)  # where and when it last got somewhere

    def waypoint(
        self, position: np.ndarray, goal: np.ndarray, within: float, now: float, avoid: Sequence[np.ndarray] = ()
    ) -> np.ndarray | None:
        """The way to head, as an offset. None within this distance of the goal, or as near as any route gets."""
        here = position[:2]
        if math.dist(here, goal[:2]) < within:
            return None
        if math.dist(goal[:2], self._goal) > 1.0 or now - self._planned > self.REPLAN_SECONDS:
            self._path, self._goal, self._planned = self._routes.between(here, goal, avoid), goal[:2], now
        distances = np.linalg.norm(self._path - here, axis=1)
        if distances[-1] < min(within, 1.5):
            return None
        nearest = int(distances.argmin())
        beyond = np.flatnonzero(distances[nearest:] > self._lookahead)
        return self._path[nearest + beyond[0] if len(beyond) else -1] - here

    def drive(
        self, position: np.ndarray, heading: float, offset: np.ndarray, now: float, avoid: Sequence[np.ndarray] = ()
    ) -> Steering:
        """Pure pursuit. It backs up when it gets nowhere, or must turn round with somebody before its nose."""
        place, when = self._progress
        if math.dist(place, position[:2]) > 0.4 or now - self._asked > 1.0:
            self._progress = (position[:2], now)
        elif now - when > self.STUCK_SECONDS:
            self._backing, self._progress = now + self.BACKING_SECONDS, (position[:2], now + self.BACKING_SECONDS)
        self._asked = now
        bearing = wrap(math.atan2(offset[1], offset[0]) - heading)
        nose = position[:2] + KEEP_CLEAR * np.array([math.cos(heading), math.sin(heading)])
        if abs(bearing) > 1.0 and any(math.dist(nose, person[:2]) < KEEP_CLEAR for person in avoid):
            self._backing = max(self._backing, now + 0.5)
        if now < self._backing:
            return Steering(-0.4, -math.copysign(1.0, bearing))
        return Steering(max(math.cos(bearing), 0.35) * min(1.0, math.hypot(*offset) / 3), clamp(1.4 * bearing, -1, 1))
