"""From a person's sticks to a drone's command, in each flight mode.

| Mode          | The right stick sets | Let go, the drone           |
|---------------|----------------------|-----------------------------|
| position hold | velocity             | stops and hovers            |
| angle         | tilt                 | levels, and drifts on       |
| acro          | rate of turn         | keeps whatever tilt it has  |
"""

import math
from dataclasses import astuple
from typing import Literal

import numpy as np

from ..commands import Attitude, Command, Rates, Sticks
from ..physics.bodies import GRAVITY
from .brain import Senses

FlightMode = Literal["position hold", "angle", "acro"]

ACRO_RATE = math.radians(360)  # of roll and pitch at full stick, per second
#: Seconds of full turn. A wanted heading farther than this from the true one is stale, as after a change of mode.
MOST_YAW_LEAD = 0.4


class FlightModes:
    def __init__(self) -> None:
        self._heading = 0.0

    def command(self, mode: FlightMode, sticks: Sticks, senses: Senses) -> Command:
        vehicle = senses.vehicle
        if mode == "position hold" or not vehicle.accepts(Rates):
            return sticks
        forward, left, up, turn = astuple(sticks)
        if senses.landed and up <= 0:
            return sticks
        drone = vehicle.definition
        hover = drone.mass * GRAVITY / (4 * drone.max_thrust)
        thrust = min(hover * (1 + up), 1.0)  # a centred throttle carries the weight, and a full one twice that
        if mode == "acro":
            return Rates((-left * ACRO_RATE, forward * ACRO_RATE, turn * drone.max_yaw_rate), thrust)

        heading, lead = senses.heading, MOST_YAW_LEAD * drone.max_yaw_rate
        ahead = math.remainder(self._heading + turn * drone.max_yaw_rate * senses.step - heading, math.tau)
        self._heading = heading + (ahead if abs(ahead) < lead else 0.0)
        tilt, towards = drone.max_tilt * min(math.hypot(forward, left), 1.0), math.atan2(left, forward)
        # A turn to the heading, then a tilt about the level axis that is square to the stick's direction.
        half, axis = self._heading / 2, towards + self._heading / 2 + math.pi / 2
        upright, leaning = math.cos(tilt / 2), math.sin(tilt / 2)
        rotation = upright * np.cos(half), leaning * np.cos(axis), leaning * np.sin(axis), upright * np.sin(half)
        return Attitude(rotation, min(thrust / math.cos(tilt), 1.0))
