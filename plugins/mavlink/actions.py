"""What each `MAV_CMD` does. An action returns if it is accepted, and raises `Refusal` if not."""

import math
from collections.abc import Callable

from ...game.commands import GoTo
from .flight import STICK_MODES, Flight, Mode
from .frames import yaw
from .link import mav
from .mission import Mission, change_speed, positive
from .orders import Order, Refusal, within
from .setpoints import Setpoint, Stream
from .telemetry import Telemetry

#: The second parameter that turns a disarming into a kill.
FORCE = 21196
#: ArduPilot's guided mode, as SET_MODE and DO_SET_MODE carry it. Neither is a mode of PX4's.
GUIDED = (4, 4 << 16)


class Actions:
    def __init__(self, flight: Flight, mission: Mission, telemetry: Telemetry) -> None:
        self._flight, self._mission, self._telemetry = flight, mission, telemetry
        self.offboard = Stream(flight, "set-point", "COM_OF_LOSS_T")
        self.sticks = Stream(flight, "manual control", "COM_RC_LOSS_T")
        self._guided = False
        self._actions: dict[int, Callable[[Order], object]] = {
            mav.MAV_CMD_COMPONENT_ARM_DISARM: self._arm_or_disarm,
            mav.MAV_CMD_DO_FLIGHTTERMINATION: lambda order: order.p1 > 0.5 and flight.disarm(force=True),
            mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN: self._reboot,
            mav.MAV_CMD_DO_SET_MODE: self._set_mode,
            mav.MAV_CMD_NAV_TAKEOFF: self._take_off,
            mav.MAV_CMD_NAV_LAND: self._land,
            mav.MAV_CMD_NAV_RETURN_TO_LAUNCH: lambda _: self.choose(Mode.RETURN),
            mav.MAV_CMD_NAV_LOITER_UNLIM: lambda _: flight.hold(),
            mav.MAV_CMD_DO_REPOSITION: self._reposition,
            mav.MAV_CMD_DO_CHANGE_SPEED: lambda order: change_speed(order, flight),
            mav.MAV_CMD_DO_SET_HOME: self._set_home,
            mav.MAV_CMD_MISSION_START: self._start_mission,
            mav.MAV_CMD_DO_PAUSE_CONTINUE: lambda order: self.choose(Mode.MISSION if order.p1 == 1 else Mode.HOLD),
            mav.MAV_CMD_DO_SET_MISSION_CURRENT: lambda order: mission.set_current(order.p1),
            mav.MAV_CMD_SET_MESSAGE_INTERVAL: lambda order: telemetry.set_interval(order.p1, order.p2),
            mav.MAV_CMD_GET_MESSAGE_INTERVAL: lambda order: telemetry.report_interval(order.p1),
            mav.MAV_CMD_REQUEST_MESSAGE: self._request_message,
            mav.MAV_CMD_GET_HOME_POSITION: lambda _: telemetry.request(mav.MAVLINK_MSG_ID_HOME_POSITION),
            mav.MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES: lambda _: telemetry.request(
                mav.MAVLINK_MSG_ID_AUTOPILOT_VERSION
            ),
        }

    def carry_out(self, order: Order) -> None:
        if order.command not in self._actions:
            raise Refusal("it is not supported", mav.MAV_RESULT_UNSUPPORTED)
        self._actions[order.command](order)

    def choose(self, custom_mode: int) -> None:
        flight = self._flight
        if custom_mode not in (*Mode, *GUIDED):
            raise Refusal(f"PX4 mode {custom_mode >> 16 & 255}.{custom_mode >> 24} is not supported")
        self._guided = custom_mode in GUIDED
        match mode := Mode.HOLD if self._guided else Mode(custom_mode):
            case Mode.HOLD:
                flight.hold()
            case Mode.TAKEOFF:
                self._begin_take_off(None)
            case Mode.LAND:
                flight.enter(mode, flight.then_disarm(flight.land()))
            case Mode.RETURN:
                flight.enter(mode, flight.then_disarm(flight.go_home()))
            case Mode.MISSION:
                self._mission.start()
            case Mode.OFFBOARD if not self.offboard.alive:
                raise Refusal("send set-points first", mav.MAV_RESULT_TEMPORARILY_REJECTED)
            case _:
                flight.enter(mode, (self.sticks if mode in STICK_MODES else self.offboard).follow())

    def steer(self, setpoint: Setpoint) -> None:
        """ArduPilot's scripts choose guided mode once, and from then on expect each set-point to be obeyed."""
        flight = self._flight
        self.offboard.hear(setpoint)
        if self._guided and flight.armed and flight.mode in (Mode.HOLD, Mode.TAKEOFF, Mode.OFFBOARD):
            if isinstance(setpoint, GoTo):  # these are sent only once
                flight.enter(Mode.HOLD, iter([setpoint]))
            elif flight.mode is not Mode.OFFBOARD:
                flight.enter(Mode.OFFBOARD, self.offboard.follow())

    def _set_mode(self, order: Order) -> None:
        main = int(within(order.p2, 0, 255, "the mode"))
        sub = int(within(order.p3, 0, 255, "the sub-mode")) if main == Mode.HOLD >> 16 & 255 else 0
        self.choose(main << 16 | sub << 24)

    def _arm_or_disarm(self, order: Order) -> None:
        if order.p1 == 1:
            self._flight.arm()
        elif order.p1 == 0:
            self._flight.disarm(force=order.p2 == FORCE)
        else:
            raise Refusal("give 1 to arm or 0 to disarm")

    def _reboot(self, order: Order) -> None:
        if order.p1 != 1:
            raise Refusal("only the autopilot's reboot is supported")
        self._flight.reboot()

    def _require_armed(self) -> None:
        if not self._flight.armed:
            raise Refusal("arm first", mav.MAV_RESULT_TEMPORARILY_REJECTED)

    def _take_off(self, order: Order) -> None:
        """PX4's clients give an altitude above the sea. ArduPilot's give a height, and zeros for the place."""
        flight = self._flight
        z = flight.place(order)[2] if abs(order.z) > 0 else None
        if z is not None and order.frame == mav.MAV_FRAME_GLOBAL:
            if order.x != 0 and z > flight.senses.position[2]:
                return self._begin_take_off(z)  # QGroundControl arms only once this is accepted
            z = flight.home[2] + within(order.z, 0.1, 500, "the height")
        self._require_armed()
        self._begin_take_off(z)

    def _begin_take_off(self, z: float | None) -> None:
        flight = self._flight
        if flight.rover:
            raise Refusal("a rover cannot take off", mav.MAV_RESULT_UNSUPPORTED)
        flight.enter(Mode.TAKEOFF, flight.then_hold(flight.take_off(z)))

    def _land(self, order: Order) -> None:
        flight = self._flight
        flight.enter(Mode.LAND, flight.then_disarm(flight.land(flight.place(order) if order.names_a_place else None)))

    def _reposition(self, order: Order) -> None:
        flight = self._flight
        self._require_armed()
        if not (flight.airborne or flight.rover):
            raise Refusal("take off first", mav.MAV_RESULT_TEMPORARILY_REJECTED)
        heading = yaw(order.p4) if math.isfinite(order.p4) else None
        flight.enter(Mode.HOLD, flight.go_to(flight.place(order), heading, speed=positive(order.p1)))

    def _set_home(self, order: Order) -> None:
        flight = self._flight
        flight.home = flight.senses.position.copy() if order.p1 == 1 else flight.place(order)

    def _start_mission(self, order: Order) -> None:
        if order.p1 > 0:
            self._mission.set_current(order.p1)
        self._mission.start()

    def _request_message(self, order: Order) -> None:
        if order.p1 == mav.MAVLINK_MSG_ID_MESSAGE_INTERVAL:
            self._telemetry.report_interval(order.p2)
        else:
            self._telemetry.request(order.p1)
