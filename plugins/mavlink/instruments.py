"""The vehicle's sensors in MAVLink's units and axes, for telemetry and for PX4."""

import math

from ...game.brains.brain import Senses
from .frames import centidegrees, centimetres, fixed_point, frd, ned
from .link import Message

SATELLITES = 12
GAUSS_PER_TESLA = 1e4

#: `fields_updated`: the accelerometer and gyro, the magnetometer, and the barometer.
INERTIAL, MAGNETIC, BAROMETRIC = 0x003F, 0x01C0, 0x1A00


def imu_message(kind: type[Message], stamp: int, senses: Senses, slow: bool = True) -> Message:
    """HIGHRES_IMU or HIL_SENSOR, which share a layout. `slow` marks the compass and barometer as new."""
    imu, air = senses.read("imu"), senses.read("barometer")
    field = senses.read("magnetometer").field * GAUSS_PER_TESLA
    inertial = *frd(imu.acceleration), *frd(imu.angular_velocity)
    updated = INERTIAL | MAGNETIC | BAROMETRIC if slow else INERTIAL
    return kind(stamp, *inertial, *frd(field), air.pressure / 100, 0.0, air.altitude, air.temperature, updated)


class Fix:
    """One GPS reading, as GPS_RAW_INT and HIL_GPS hold it."""

    def __init__(self, senses: Senses) -> None:
        reading = senses.read("gps")
        north, east, down = ned(reading.velocity)
        self.place = fixed_point(reading.latitude, reading.longitude, reading.altitude)
        *self.velocity, self.speed = centimetres(north, east, down, math.hypot(north, east))
        self.course = centidegrees(math.atan2(east, north))
        self.accuracy = centimetres(reading.horizontal_accuracy, reading.vertical_accuracy)
