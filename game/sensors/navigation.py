"""The sensors that an autopilot flies by. Noise settings are standard deviations of one reading."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pygeomag import GeoMag

from ..physics.bodies import GRAVITY
from ..physics.vectors import ZERO, Vector, add, cross, scale, sub, to_body
from .sensor import Deviation, Rate, Sensor, Settings

if TYPE_CHECKING:
    from ..simulation import Fleet
    from ..world.geodesy import Geodetic

# The troposphere of the International Standard Atmosphere.
_SEA_LEVEL_PRESSURE, _SEA_LEVEL_TEMPERATURE, _LAPSE_RATE, _EXPONENT = 101325.0, 288.15, 0.0065, 5.25588
_MAGNETIC_YEAR = 2025
_STALE = 0.1  # s after which the last reading says nothing of angular acceleration


class ImuReading(NamedTuple):
    """In the sensor's axes."""

    time: float
    acceleration: np.ndarray  # specific force, m/s²: (0, 0, 9.81) at rest and level
    angular_velocity: np.ndarray  # rad/s


class GpsReading(NamedTuple):
    time: float
    latitude: float  # degrees
    longitude: float
    altitude: float  # m above mean sea level
    velocity: np.ndarray  # east, north, up
    horizontal_accuracy: float  # m, one standard deviation
    vertical_accuracy: float


class BarometerReading(NamedTuple):
    time: float
    pressure: float  # Pa
    temperature: float  # °C
    altitude: float  # m above mean sea level, worked out from the pressure


class MagnetometerReading(NamedTuple):
    time: float
    field: np.ndarray  # tesla, in the sensor's axes


class ImuSettings(Settings, frozen=True, kw_only=True):
    rate: Rate = 1000.0
    acceleration_noise: Deviation = 0.03
    gyro_noise: Deviation = 0.002
    acceleration_bias: Deviation = 0.0  # drawn once for the run
    gyro_bias: Deviation = 0.0


class GpsSettings(Settings, frozen=True, kw_only=True):
    rate: Rate = 10.0
    horizontal_noise: Deviation = 0.05
    vertical_noise: Deviation = 0.08
    velocity_noise: Deviation = 0.02


class BarometerSettings(Settings, frozen=True, kw_only=True):
    rate: Rate = 50.0
    noise: Deviation = 1.0


class MagnetometerSettings(Settings, frozen=True, kw_only=True):
    rate: Rate = 100.0
    noise: Deviation = 2e-7


def _noisy(value: Vector, deviation: float, normals: Sequence[float]) -> Vector:
    return value[0] + deviation * normals[0], value[1] + deviation * normals[1], value[2] + deviation * normals[2]


class Imu(Sensor):
    """An accelerometer and a gyroscope."""

    schema = ImuSettings

    def __init__(self, vehicle: Fleet, settings: ImuSettings, number: int) -> None:
        super().__init__(vehicle, settings, number)
        biases = self.biases(6)
        self._force_bias = _noisy(ZERO, settings.acceleration_bias, biases)
        self._spin_bias = _noisy(ZERO, settings.gyro_bias, biases[3:])
        self._last_time, self._last_spin = -math.inf, ZERO

    def measure(self) -> ImuReading:
        body, settings, time, normals = self.body, self.settings, self.simulation.time, self.normals(6)
        force = to_body(body["rotation"].tolist(), add(body["acceleration"].tolist(), (0.0, 0.0, GRAVITY)))
        spin, arm = body["angular_velocity"].tolist(), settings.position
        if arm != ZERO:
            elapsed = time - self._last_time
            spin_up = scale(sub(spin, self._last_spin), 1 / elapsed) if 0 < elapsed <= _STALE else ZERO
            force = add(force, add(cross(spin_up, arm), cross(spin, cross(spin, arm))))
            self._last_time, self._last_spin = time, spin
        force = _noisy(add(to_body(self.mount, force), self._force_bias), settings.acceleration_noise, normals)
        spin = _noisy(add(to_body(self.mount, spin), self._spin_bias), settings.gyro_noise, normals[3:])
        return ImuReading(time, np.array(force), np.array(spin))

    def forget(self) -> None:
        super().forget()
        self._last_time = -math.inf


class Gps(Sensor):
    """A receiver that always has a fix."""

    schema = GpsSettings

    def measure(self) -> GpsReading:
        settings, normals = self.settings, self.normals(6)
        across, up = settings.horizontal_noise, settings.vertical_noise
        position = add(self.pose()[0], (across * normals[0], across * normals[1], up * normals[2]))
        latitude, longitude, altitude = self.simulation.map.to_geodetic(position).tolist()
        velocity = np.array(_noisy(self.velocity(), settings.velocity_noise, normals[3:]))
        return GpsReading(self.simulation.time, latitude, longitude, altitude, velocity, across, up)


class Barometer(Sensor):
    """Static pressure on a standard day."""

    schema = BarometerSettings

    def measure(self) -> BarometerReading:
        cooling = _LAPSE_RATE * (self.simulation.map.origin.altitude + self.pose()[0][2])
        pressure = _SEA_LEVEL_PRESSURE * (1 - cooling / _SEA_LEVEL_TEMPERATURE) ** _EXPONENT
        pressure += self.settings.noise * self.normals(1)[0]
        altitude = _SEA_LEVEL_TEMPERATURE / _LAPSE_RATE * (1 - (pressure / _SEA_LEVEL_PRESSURE) ** (1 / _EXPONENT))
        return BarometerReading(self.simulation.time, pressure, _SEA_LEVEL_TEMPERATURE - cooling - 273.15, altitude)


class Magnetometer(Sensor):
    """The Earth's field at the map's origin, which autopilots check against their own tables."""

    schema = MagnetometerSettings

    def measure(self) -> MagnetometerReading:
        field = to_body(self.pose()[1], earth_field(self.simulation.map.origin))
        return MagnetometerReading(self.simulation.time, np.array(_noisy(field, self.settings.noise, self.normals(3))))


@cache
def earth_field(place: Geodetic) -> Vector:
    """East, north and up in tesla, from the World Magnetic Model."""
    field = GeoMag(base_year=datetime(_MAGNETIC_YEAR, 1, 1)).calculate(
        place.latitude, place.longitude, place.altitude / 1000, _MAGNETIC_YEAR
    )
    return scale((field.y, field.x, -field.z), 1e-9)
