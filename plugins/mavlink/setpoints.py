"""Streams that steer the vehicle directly: offboard set-points, and a joystick's MANUAL_CONTROL."""

import math
from collections.abc import Callable

import numpy as np

from ...game.commands import Attitude, Command, GoTo, Rates, Sticks, Velocity
from .flight import Flight, Manoeuvre
from .frames import frd, ned, ned_rotation, yaw
from .link import Message, mav
from .orders import GLOBAL_FRAMES, REACH, Order, Refusal, within

#: A command, or a law that gives one from where the vehicle is.
Setpoint = Command | Callable[[], Command]

#: Metres a second for each metre of error, where a set-point mixes positions with velocities.
POSITION_GAIN = 1.0
_BODY_FRAMES = (mav.MAV_FRAME_BODY_NED, mav.MAV_FRAME_BODY_OFFSET_NED, mav.MAV_FRAME_BODY_FRD)


class Stream:
    """The latest set-point. Following it ends in the failsafe if it goes stale or bad."""

    def __init__(self, flight: Flight, name: str, timeout_parameter: str) -> None:
        self._flight, self._name, self._timeout_parameter = flight, name, timeout_parameter
        self._setpoint: Setpoint | None = None
        self._heard_at = -math.inf

    @property
    def alive(self) -> bool:
        return self._flight.senses.time - self._heard_at <= self._flight.parameters[self._timeout_parameter]

    def hear(self, setpoint: Setpoint) -> None:
        self._setpoint, self._heard_at = setpoint, self._flight.senses.time

    def follow(self) -> Manoeuvre:
        if not self.alive:
            yield from self._flight.stop()
        while not self.alive:
            yield None
        followed = None
        while self.alive:
            setpoint = self._setpoint
            yield setpoint() if callable(setpoint) else None if setpoint is followed else setpoint
            followed = setpoint
        raise Refusal(f"no {self._name} for {self._flight.parameters[self._timeout_parameter]:g} s")


def _checked(*values: float) -> np.ndarray:
    if not all(abs(value) <= REACH for value in values):
        raise Refusal("a set-point is NaN or out of range")
    return np.array(values)


def _turned(vector: np.ndarray, heading: float) -> np.ndarray:
    """From forward, right and down on the level, to the world."""
    forward, left, up = frd(vector)
    cos, sin = math.cos(heading), math.sin(heading)
    return np.array([forward * cos - left * sin, forward * sin + left * cos, up])


def _arc(speed: float, turn_rate: float, flight: Flight) -> Setpoint:
    """A rover steers along its wanted velocity, so that is the front axle's velocity on this arc."""
    senses = flight.senses
    axle = np.array([speed, -turn_rate * senses.vehicle.definition.wheelbase, 0.0])
    return lambda: Velocity(_turned(axle, senses.heading))


def position_target(message: Message, flight: Flight) -> Setpoint:
    """SET_POSITION_TARGET_LOCAL_NED and _GLOBAL_INT. A set bit of the mask means "ignore this field"."""
    senses, frame = flight.senses, message.coordinate_frame
    uses = [not message.type_mask >> bit & 1 for bit in range(12)]
    across, vertical = uses[0] and uses[1], uses[2]
    if not (across or vertical or any(uses[3:6]) or uses[10] or uses[11]):
        raise Refusal("a set-point needs a position, a velocity or a yaw")

    def used(first_bit: int, *values: float) -> np.ndarray:
        return _checked(*(value if uses[bit] else 0.0 for bit, value in enumerate(values, first_bit)))

    speeds = used(3, message.vx, message.vy, message.vz)
    angle, yaw_rate = used(10, message.yaw, message.yaw_rate)
    velocity, heading = np.array(ned(speeds)), yaw(angle)
    if message.msgname == "SET_POSITION_TARGET_GLOBAL_INT" and frame in GLOBAL_FRAMES:
        x, y, z = used(0, message.lat_int / 1e7, message.lon_int / 1e7, message.alt)
        position = flight.place(Order(0, frame, x=x, y=y, z=z if vertical else math.nan))
    elif message.msgname == "SET_POSITION_TARGET_GLOBAL_INT":
        raise Refusal(f"frame {frame} is not global")
    elif frame in _BODY_FRAMES:
        position = senses.position + _turned(used(0, message.x, message.y, message.z), senses.heading)
        velocity, heading = _turned(speeds, senses.heading), senses.heading - angle
    elif frame in (mav.MAV_FRAME_LOCAL_NED, mav.MAV_FRAME_LOCAL_OFFSET_NED):
        position = np.array(ned(used(0, message.x, message.y, message.z)))
        position += senses.position * (frame == mav.MAV_FRAME_LOCAL_OFFSET_NED)
    else:
        raise Refusal(f"frame {frame} is not supported")

    if flight.rover and yaw_rate and frame in _BODY_FRAMES and not across and speeds[0] > 0:
        return _arc(speeds[0], -yaw_rate, flight)
    facing = heading if uses[10] else None
    if across and (vertical or flight.rover) and not velocity.any() and not yaw_rate:
        return GoTo(position, flight.speed or flight.parameters["MPC_XY_CRUISE"], facing)
    if not (across or vertical):
        return Velocity(velocity, facing, -yaw_rate)
    gains = POSITION_GAIN * np.array([across, across, vertical])
    return lambda: Velocity(velocity + gains * (position - senses.position), facing, -yaw_rate)


def attitude_target(message: Message, flight: Flight) -> Setpoint:
    if flight.rover:
        raise Refusal("a rover takes no attitude set-points")
    if message.type_mask & mav.ATTITUDE_TARGET_TYPEMASK_THROTTLE_IGNORE:
        raise Refusal("an attitude set-point needs a thrust")
    thrust = within(_checked(message.thrust)[0], 0, 1, "thrust")
    if message.type_mask & mav.ATTITUDE_TARGET_TYPEMASK_ATTITUDE_IGNORE:
        rates = message.body_roll_rate, message.body_pitch_rate, message.body_yaw_rate
        used = (0.0 if message.type_mask >> bit & 1 else rate for bit, rate in enumerate(rates))
        return Rates(frd(_checked(*used)), thrust)
    rotation = _checked(*message.q)
    length = within(float(np.linalg.norm(rotation)), 0.5, 2, "a quaternion's length")
    return Attitude(ned_rotation(rotation / length), thrust)


def sticks(message: Message) -> Sticks:
    """Each axis runs from -1000 to 1000, but the throttle from 0 with 500 as its centre. 32767 is no axis."""
    scaled = message.x / 1000, -message.y / 1000, message.z / 500 - 1, -message.r / 1000
    axes = zip((message.x, message.y, message.z, message.r), scaled, strict=True)
    return Sticks(*(0.0 if raw == 32767 else max(-1.0, min(1.0, axis)) for raw, axis in axes))
