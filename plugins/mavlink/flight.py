"""The built-in autopilot: arming, modes, and the manoeuvres that modes and missions are made of.

A manoeuvre is a generator. It runs a little at each thought, and yields a new command or None.
"""

import math
from collections.abc import Callable, Iterator
from enum import IntEnum

import numpy as np

from ...game.brains.brain import BrainFailure, Respawn, Senses
from ...game.commands import Command, GoTo, Hold, Land
from . import airframe
from .link import mav
from .orders import Order, Refusal
from .parameters import Parameters

Manoeuvre = Iterator[Command | None]


class Mode(IntEnum):
    """PX4's `custom_mode`: the main mode in the third byte, and the sub-mode in the fourth."""

    MANUAL = 1 << 16
    ALTITUDE = 2 << 16
    POSITION = 3 << 16
    TAKEOFF = 4 << 16 | 2 << 24
    HOLD = 4 << 16 | 3 << 24
    MISSION = 4 << 16 | 4 << 24
    RETURN = 4 << 16 | 5 << 24
    LAND = 4 << 16 | 6 << 24
    OFFBOARD = 6 << 16


STICK_MODES = (Mode.MANUAL, Mode.ALTITUDE, Mode.POSITION)


class Flight:
    def __init__(self, senses: Senses, parameters: Parameters, say: Callable[[str], None]) -> None:
        self.senses, self.parameters, self.say = senses, parameters, say
        self.rover = airframe.is_rover(senses)
        self.home = senses.position.copy()
        self.speed: float | None = None  # set by DO_CHANGE_SPEED, until disarming
        self.landing = False
        self.mode = Mode.HOLD
        self._manoeuvre: Manoeuvre = self.stop()
        # A vehicle that is handed over in the air must not fall.
        self.armed = self.airborne
        self._interruption: Command | Respawn | None = self._rest()
        self._failure = ""

    @property
    def airborne(self) -> bool:
        return not (self.rover or self.senses.landed)

    @property
    def wreck(self) -> str:
        """Why the vehicle cannot move, if it cannot."""
        if self.senses.crashed:
            return "the vehicle has crashed"
        return "" if self.senses.battery > 0 else "the battery is flat"

    def next_command(self) -> Command | Respawn | None:
        if self.armed and self.wreck:
            self.disarm(force=True)
            self.say(f"Disarmed: {self.wreck}.")
        if decision := self._interruption:
            self._interruption = airframe.switched_off(self.rover) if isinstance(decision, Respawn) else None
            return decision
        if self.armed and not self._failure:
            try:
                return next(self._manoeuvre, None)
            except Refusal as refusal:
                self.fail(str(refusal))
        if reason := self._failure:
            self._failure = ""
            self.say(f"Failsafe: {reason}")
            raise BrainFailure(reason)
        return None

    def enter(self, mode: Mode, manoeuvre: Manoeuvre) -> None:
        """A disarmed vehicle begins the manoeuvre when it is armed."""
        self.mode, self._manoeuvre, self.landing, self._failure = mode, manoeuvre, False, ""

    def hold(self) -> None:
        self.enter(Mode.HOLD, self.stop())

    def fail(self, reason: str) -> None:
        """The failsafe: hover or brake, until another mode is chosen."""
        self.enter(Mode.HOLD, iter(()))
        self._failure = reason if self.armed else ""

    def arm(self) -> None:
        if self.wreck:
            raise Refusal(f"{self.wreck}, so reboot")
        if not self.armed:
            self.armed = True
            if not self.airborne:
                self.home = self.senses.position.copy()
            if self.mode in (Mode.LAND, Mode.RETURN):
                self.hold()

    def disarm(self, force: bool = False) -> None:
        if self.armed and self.airborne and not force:
            raise Refusal("the vehicle is in the air")
        self.hold()
        self.armed, self.speed, self._interruption = False, None, airframe.switched_off(self.rover)

    def reboot(self) -> None:
        if self.armed:
            raise Refusal("the vehicle is armed")
        self._interruption = Respawn()

    def place(self, order: Order) -> np.ndarray:
        return order.place(self.senses.simulation.map, self.senses.position, self.home)

    def _rest(self) -> Command:
        return Hold() if self.airborne or (self.rover and self.armed) else airframe.switched_off(self.rover)

    def stop(self) -> Manoeuvre:
        yield self._rest()

    def then_hold(self, manoeuvre: Manoeuvre) -> Manoeuvre:
        """The last command stays in force, so the vehicle settles on its target."""
        yield from manoeuvre
        self.mode = Mode.HOLD

    def wait(self, seconds: float) -> Manoeuvre:
        until = self.senses.time + seconds
        while self.senses.time < until:
            yield None

    def go_to(
        self, target: np.ndarray, heading: float | None = None, radius: float | None = None, speed: float | None = None
    ) -> Manoeuvre:
        """With no heading, a copter faces where it is going."""
        axes = 2 if self.rover else 3
        east, north, _ = target - self.senses.position
        if heading is None and math.hypot(east, north) > 2.0:
            heading = math.atan2(north, east)
        sent = None
        while True:
            wanted = speed or self.speed or self.parameters["MPC_XY_CRUISE"]
            yield GoTo(target, wanted, heading) if wanted != sent else None
            sent = wanted
            if math.dist(self.senses.position[:axes], target[:axes]) < (radius or self.parameters["NAV_ACC_RAD"]):
                return

    def climb_to(self, z: float, speed: float | None = None) -> Manoeuvre:
        target = np.append(self.senses.position[:2], z)
        yield GoTo(target, speed)
        while abs(self.senses.position[2] - z) > 0.2:
            yield None

    def take_off(self, z: float | None = None) -> Manoeuvre:
        if z is None:
            z = float((self.home if self.airborne else self.senses.position)[2]) + self.parameters["MIS_TAKEOFF_ALT"]
        if z > self.senses.position[2]:
            yield from self.climb_to(z, self.parameters["MPC_TKO_SPEED"])
        else:
            yield from self.stop()

    def land(self, at: np.ndarray | None = None) -> Manoeuvre:
        """Come down, or for a rover come to rest, and stay armed."""
        if at is not None and (self.rover or self.airborne):
            yield from self.go_to(np.append(at[:2], self.senses.position[2]))
        if at is not None and self.airborne:
            ground = float(self.senses.simulation.map.top_at(at[:2]))
            if self.senses.position[2] > ground + 3.0:
                yield from self.go_to(np.append(at[:2], ground + 3.0), radius=0.5)
        self.landing = True
        yield Hold() if self.rover else Land()
        while self.airborne or np.linalg.norm(self.senses.velocity) > 0.1:
            yield None
        self.landing = False

    def go_home(self) -> Manoeuvre:
        if self.airborne and math.dist(self.senses.position[:2], self.home[:2]) > 3.0:
            yield from self.climb_to(max(self.senses.position[2], self.home[2] + self.parameters["RTL_RETURN_ALT"]))
        yield from self.land(self.home)

    def then_disarm(self, manoeuvre: Manoeuvre) -> Manoeuvre:
        yield from manoeuvre
        self.disarm()

    @property
    def landed_state(self) -> int:
        if not self.airborne:
            return mav.MAV_LANDED_STATE_ON_GROUND
        if self.mode is Mode.TAKEOFF:
            return mav.MAV_LANDED_STATE_TAKEOFF
        return mav.MAV_LANDED_STATE_LANDING if self.landing else mav.MAV_LANDED_STATE_IN_AIR
