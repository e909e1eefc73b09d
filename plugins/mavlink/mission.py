"""A mission: which items are allowed, and how they are flown."""

import math
from collections import Counter
from collections.abc import Callable

from .flight import Flight, Manoeuvre, Mode
from .frames import yaw
from .link import Message, mav
from .orders import Order, Refusal, command_name, within

MOST_ITEMS = 1000

_WAYPOINTS = (mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_CMD_NAV_LOITER_TIME, mav.MAV_CMD_NAV_LOITER_UNLIM)
_DELAYS = (mav.MAV_CMD_NAV_DELAY, mav.MAV_CMD_CONDITION_DELAY)
_PLACES = (*_WAYPOINTS, mav.MAV_CMD_NAV_TAKEOFF, mav.MAV_CMD_NAV_LAND)
_OTHERS = (mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, mav.MAV_CMD_DO_CHANGE_SPEED, mav.MAV_CMD_DO_JUMP)


def positive(value: float) -> float | None:
    """MAVLink leaves a quantity out with NaN, zero or a negative number."""
    return value if 0 < value < math.inf else None


def change_speed(order: Order, flight: Flight) -> None:
    """-1 keeps the speed, and -2 brings back the default."""
    if order.p1 in (mav.SPEED_TYPE_CLIMB_SPEED, mav.SPEED_TYPE_DESCENT_SPEED):
        raise Refusal("only the ground speed can be changed")
    flight.speed = None if order.p2 == -2 else positive(order.p2) or flight.speed


class Mission:
    def __init__(self, flight: Flight, send: Callable[[Message], None]) -> None:
        self._flight, self._send = flight, send
        self.items: list[Order] = []
        self.current = 0
        self._begun = self._complete = False
        self._jumps: Counter[int] = Counter()

    def check(self, item: Order, count: int) -> None:
        """Refusals carry a MAV_MISSION_RESULT."""
        if item.command not in (*_PLACES, *_DELAYS, *_OTHERS):
            raise Refusal(f"{command_name(item.command)} is not supported", mav.MAV_MISSION_UNSUPPORTED)
        if item.command in _PLACES:
            self._flight.place(item)
        if item.command in _WAYPOINTS and math.isnan(item.x + item.y + (0 if self._flight.rover else item.z)):
            raise Refusal("a waypoint is NaN")
        if item.command == mav.MAV_CMD_DO_JUMP:
            within(item.p1, 0, count - 1, "a jump's target")

    def replace(self, items: list[Order]) -> None:
        self.items = items
        self._begun = False
        self._move_to(0)

    def set_current(self, index: float) -> None:
        if not self.items:
            raise Refusal("there is no mission")
        self._move_to(int(within(index, 0, len(self.items) - 1, "the item")))

    def _move_to(self, index: int) -> None:
        self.current, self._complete = index, False
        self._jumps.clear()
        if self._flight.mode is Mode.MISSION:
            (self.start if self.items else self._flight.hold)()
        self._send(self.report())

    def start(self) -> None:
        """Carry on from the current item, or begin again after the last."""
        if not self.items:
            raise Refusal("there is no mission")
        if self._complete:
            self._move_to(0)
        self._flight.enter(Mode.MISSION, self._fly())

    def report(self) -> Message:
        active = self._flight.mode is Mode.MISSION and self._flight.armed
        if not self.items:
            state = mav.MISSION_STATE_NO_MISSION
        elif self._complete:
            state = mav.MISSION_STATE_COMPLETE
        elif not self._begun:
            state = mav.MISSION_STATE_NOT_STARTED
        else:
            state = mav.MISSION_STATE_ACTIVE if active else mav.MISSION_STATE_PAUSED
        return mav.MAVLink_mission_current_message(self.current, len(self.items) or 65535, state, 1 if active else 2)

    def _fly(self) -> Manoeuvre:
        flight, self._begun = self._flight, True
        yield from flight.stop()
        # ArduPilot's tools put home in front of the take-off, as a waypoint that is not meant to be flown.
        opening = [item.command for item in self.items[:2]]
        if self.current == 0 and opening == [mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_CMD_NAV_TAKEOFF]:
            self.current = 1
        while True:
            self._send(self.report())
            item = self.items[self.current]
            yield from self._fly_item(item)
            following = self.current + 1
            if item.command != mav.MAV_CMD_DO_JUMP:
                self._send(mav.MAVLink_mission_item_reached_message(self.current))
            elif item.p2 < 0 or self._jumps[self.current] < item.p2:
                self._jumps[self.current] += 1
                following = int(item.p1)
            if following == len(self.items):
                break
            self.current = following
            yield from flight.wait(0.02)  # even a loop of jumps takes time
        self._complete = True
        self._send(self.report())
        flight.say("Mission complete.")
        flight.mode = Mode.HOLD
        if not (flight.airborne or flight.rover):
            flight.disarm()

    def _fly_item(self, item: Order) -> Manoeuvre:
        flight = self._flight
        if item.command in _WAYPOINTS:
            if not (flight.airborne or flight.rover):
                yield from flight.take_off()
            heading = yaw(math.radians(item.p4)) if math.isfinite(item.p4) else None
            radius = positive(item.p2) if item.command == mav.MAV_CMD_NAV_WAYPOINT else None
            yield from flight.go_to(flight.place(item), heading, radius)
            for_ever = item.command == mav.MAV_CMD_NAV_LOITER_UNLIM
            yield from flight.wait(math.inf if for_ever else positive(item.p1) or 0.0)
        elif item.command in _DELAYS:
            yield from flight.wait(positive(item.p1) or 0.0)
        elif item.command == mav.MAV_CMD_NAV_TAKEOFF and not flight.rover:
            yield from flight.take_off(flight.place(item)[2] if abs(item.z) > 0 else None)
        elif item.command == mav.MAV_CMD_NAV_LAND:
            yield from flight.land(flight.place(item) if item.names_a_place else None)
        elif item.command == mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:
            yield from flight.go_home()
        elif item.command == mav.MAV_CMD_DO_CHANGE_SPEED:
            change_speed(item, flight)
