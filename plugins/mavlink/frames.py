"""Between our axes (east, north, up; forward, left, up) and MAVLink's (north, east, down; forward, right, down).

Each conversion is its own inverse.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...game.physics.vectors import angles_of

Triple = tuple[float, float, float]


def ned(vector: ArrayLike) -> Triple:
    east, north, up = np.asarray(vector).tolist()
    return north, east, -up


def frd(vector: ArrayLike) -> Triple:
    forward, left, up = np.asarray(vector).tolist()
    return forward, -left, -up


def ned_rotation(rotation: ArrayLike) -> tuple[float, float, float, float]:
    """Half a turn about north-east for the world, and half a turn about forward for the body."""
    w, x, y, z = np.asarray(rotation).tolist()
    s = math.sqrt(0.5)
    return s * (w + z), s * (x + y), s * (x - y), s * (w - z)


def yaw(heading: float) -> float:
    """Radians anticlockwise from east to radians clockwise from north."""
    return math.pi / 2 - heading


def roll_pitch_yaw(rotation: ArrayLike) -> Triple:
    """MAVLink's angles for one of our rotations."""
    return angles_of(ned_rotation(rotation))


def centidegrees(angle: float) -> int:
    return round(math.degrees(angle) * 100) % 36000


def centimetres(*metres: float) -> list[int]:
    """As 16-bit fields hold them."""
    return [max(-32767, min(32767, round(100 * part))) for part in metres]


def fixed_point(latitude: float, longitude: float, altitude: float) -> tuple[int, int, int]:
    """Degrees times ten million, and millimetres."""
    return round(latitude * 1e7), round(((longitude + 180) % 360 - 180) * 1e7), round(altitude * 1000)
