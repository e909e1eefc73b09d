"""What every sensor has: a mount, a rate and seeded noise."""

from __future__ import annotations

import math
import zlib
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from ..files import Table
from ..physics.vectors import Quaternion, Vector, add, compose, cross, to_world

if TYPE_CHECKING:
    from ..simulation import Fleet

Offset = Annotated[float, Meta(ge=-10, le=10)]
Angle = Annotated[float, Meta(ge=-6.3, le=6.3)]
Rate = Annotated[float, Meta(ge=0.01, le=100_000)]
Deviation = Annotated[float, Meta(ge=0, le=1000)]

_BLOCK = 128


class Settings(Table, frozen=True, kw_only=True):
    """The keys of every `[[sensors]]` table. Like a body, a sensor faces along its x axis, with z up."""

    kind: str
    name: Annotated[str, Meta(max_length=64)] = ""  # the kind, if left out
    position: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)  # forward, left and up from the centre of mass
    orientation: tuple[Angle, Angle, Angle] = (0.0, 0.0, 0.0)  # roll, pitch and yaw; positive pitch looks down
    rate: Rate = 10.0


def from_angles(roll: float, pitch: float, yaw: float) -> Quaternion:
    """Yaw about z, then pitch about the new y, then roll about the new x."""
    (cr, sr), (cp, sp), (cy, sy) = ((math.cos(angle / 2), math.sin(angle / 2)) for angle in (roll, pitch, yaw))
    return compose(compose((cy, 0.0, 0.0, sy), (cp, 0.0, sp, 0.0)), (cr, sr, 0.0, 0.0))


class Sensor:
    """Subclasses give a `schema` and `measure`, and register under `digital_battle.sensors`.

    Time is cut into periods of 1 / rate. The first read in a period measures, and the rest repeat it.
    Noise depends on the seed and the period, not on how often this or any other sensor was read.
    """

    schema: ClassVar[type[Settings]] = Settings

    def __init__(self, vehicle: Fleet, settings: Any, number: int) -> None:
        self.simulation, self.vehicle, self.settings = vehicle.simulation, vehicle, settings
        self.mount = from_angles(*settings.orientation)
        self.period = -1
        self._seed = self.simulation.seed, number, zlib.crc32((settings.name or settings.kind).encode())
        self._reading: Any = None
        self._block, self._normals = (-1, 0), []

    def measure(self) -> Any:
        """A new reading, from the simulation as it is now."""
        raise NotImplementedError

    def read(self) -> Any:
        """The latest reading."""
        period = int(self.simulation.time * self.settings.rate + 1e-6)
        if period != self.period or self._reading is None:
            # Cleared first, so that a measurement which fails is not followed by a stale reading.
            self.period, self._reading = period, None
            self._reading = self.measure()
        return self._reading

    def forget(self) -> None:
        """Measure afresh at the next read, as the vehicle has been moved by hand."""
        self._reading = None

    @property
    def body(self) -> Any:
        """The vehicle's record in the simulation."""
        return self.simulation.bodies[self.vehicle.index][0]

    def pose(self) -> tuple[Vector, Quaternion]:
        """The sensor's position, and its rotation from its own axes to the world's."""
        body = self.body
        rotation = body["rotation"].tolist()
        return add(body["position"].tolist(), to_world(rotation, self.settings.position)), compose(rotation, self.mount)

    def velocity(self) -> Vector:
        """The sensor's velocity in the world."""
        body = self.body
        swing = cross(body["angular_velocity"].tolist(), self.settings.position)
        return add(body["velocity"].tolist(), to_world(body["rotation"].tolist(), swing))

    def dice(self) -> np.random.Generator:
        """Random numbers for this period."""
        return np.random.default_rng([*self._seed, 0, self.period])

    def normals(self, count: int) -> list[float]:
        """A few standard normal numbers for this period. Far cheaper than `dice`, as they come in blocks."""
        block, row = divmod(self.period, _BLOCK)
        if (block, count) != self._block:
            self._block = block, count
            self._normals = np.random.default_rng([*self._seed, 1, block]).standard_normal((_BLOCK, count)).tolist()
        return self._normals[row]

    def biases(self, count: int) -> list[float]:
        """Standard normal numbers that stay the same for the whole run."""
        return np.random.default_rng([*self._seed, 2]).standard_normal(count).tolist()
