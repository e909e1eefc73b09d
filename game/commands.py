"""What a brain can ask of a vehicle, from go-to down to motors.

The world is east, north, up; a body is forward, left, up. Headings are radians anticlockwise from east.
A command holds until the next one. Each field is one value for a whole fleet, or one per vehicle.
"""

from dataclasses import dataclass

from numpy.typing import ArrayLike


@dataclass(frozen=True, slots=True)
class Hold:
    """Stop and stay: hover, or brake. Also the failsafe."""


@dataclass(frozen=True, slots=True)
class Land:
    """Drones: come down here, and stop the motors on touching."""


@dataclass(frozen=True, slots=True)
class GoTo:
    """Head straight for a point and stop there. A rover ignores height and heading."""

    position: ArrayLike
    speed: ArrayLike | None = None  # m/s at most; the vehicle's cruising speed if None
    heading: ArrayLike | None = None  # unchanged if None


@dataclass(frozen=True, slots=True)
class Velocity:
    """Move at a world velocity in m/s. A rover steers towards its direction."""

    velocity: ArrayLike
    heading: ArrayLike | None = None
    yaw_rate: ArrayLike = 0.0  # rad/s, used when there is no heading


@dataclass(frozen=True, slots=True)
class Sticks:
    """A person's sticks, each from -1 to 1. Centred sticks hold position. A rover steers by `left + turn`."""

    forward: ArrayLike = 0.0
    left: ArrayLike = 0.0
    up: ArrayLike = 0.0
    turn: ArrayLike = 0.0  # positive turns left


@dataclass(frozen=True, slots=True)
class Attitude:
    """Drones: hold a rotation (w, x, y, z; body to world) at a share of full thrust."""

    rotation: ArrayLike
    thrust: ArrayLike


@dataclass(frozen=True, slots=True)
class Rates:
    """Drones: turn at body rates in rad/s, at a share of full thrust."""

    rates: ArrayLike
    thrust: ArrayLike


@dataclass(frozen=True, slots=True)
class Motors:
    """Drones: rotor speeds from 0 to 1, for front right, rear left, front left and rear right."""

    levels: ArrayLike


@dataclass(frozen=True, slots=True)
class Drive:
    """Rovers: throttle and steering from -1 to 1 (positive turns left), and brake from 0 to 1."""

    throttle: ArrayLike = 0.0
    steering: ArrayLike = 0.0
    brake: ArrayLike = 0.0


Command = Hold | Land | GoTo | Velocity | Sticks | Attitude | Rates | Motors | Drive
