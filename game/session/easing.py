"""Hides the jumps that emergent frames would cause in a window.

A body in a frame is drawn as simulated, in the present, and any other remote body is drawn a little in the past.
Changing over, or a replay's correction, would make it skip. Each skip becomes an offset that fades.
"""

import math
from typing import NamedTuple

from ..physics.vectors import ZERO, Quaternion, Vector, add, compose, conjugate, length, scale, sub
from .snapshot import Bodies

FADE = 0.2  # s
TELEPORT = 15.0  # m; a longer skip is shown as it is
UNTURNED: Quaternion = (1.0, 0.0, 0.0, 0.0)


class Trail(NamedTuple):
    shared: bool
    position: Vector
    velocity: Vector
    rotation: Quaternion
    offset: Vector = ZERO
    twist: Quaternion = UNTURNED


class Easing:
    def __init__(self) -> None:
        self._last: Bodies | None = None
        self._time = 0.0
        self._trails: dict[int, Trail] = {}

    def apply(self, bodies: Bodies, shared: set[int], time: float) -> None:
        """Shift the poses in `bodies`. `shared` are the ids of other owners' bodies that are simulated here."""
        last, dt, trails = self._last, max(time - self._time, 0.0), self._trails
        self._last, self._time, self._trails = bodies, time, {}
        if last is None or not (shared or trails):
            return
        rows, old_rows = ({id: row for row, id in enumerate(some.ids.tolist())} for some in (bodies, last))
        fade = math.exp(-dt / FADE)
        for id in (shared | trails.keys()) & rows.keys() & old_rows.keys():
            before, now = trails.get(id) or _trail(last, old_rows[id], False), _trail(bodies, rows[id], id in shared)
            expected = add(before.position, scale(add(before.velocity, now.velocity), dt / 2))
            skip = sub(expected, now.position) if before.shared or now.shared else ZERO
            offset, twist = scale(add(before.offset, skip), fade), before.twist
            if before.shared != now.shared:
                twist = compose(compose(twist, before.rotation), conjugate(now.rotation))
            x, y, z = scale(twist[1:], math.copysign(fade, twist[0]))
            twist = (math.sqrt(max(1 - x * x - y * y - z * z, 0.0)), x, y, z)
            if length(offset) > TELEPORT:
                offset, twist = ZERO, UNTURNED
            if now.shared or length(offset) + length((x, y, z)) > 1e-3:
                self._trails[id] = now._replace(offset=offset, twist=twist)
                bodies.position[rows[id]] = add(now.position, offset)
                bodies.rotation[rows[id]] = compose(twist, now.rotation)


def _trail(bodies: Bodies, row: int, shared: bool) -> Trail:
    return Trail(
        shared, *(tuple(column[row].tolist()) for column in (bodies.position, bodies.velocity, bodies.rotation))
    )
