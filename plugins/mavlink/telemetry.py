"""The messages that the vehicle reports, and when. Rates are per second of simulation time.

Positions and attitudes are the true ones, in the map's frame. GPS_RAW_INT and HIGHRES_IMU come from the sensors.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from .flight import STICK_MODES, Flight, Mode
from .frames import centidegrees, centimetres, fixed_point, frd, ned, ned_rotation, roll_pitch_yaw, yaw
from .instruments import SATELLITES, Fix, imu_message
from .link import Message, mav
from .mission import Mission
from .orders import Refusal, within

_SENSORS = (
    mav.MAV_SYS_STATUS_SENSOR_3D_GYRO
    | mav.MAV_SYS_STATUS_SENSOR_3D_ACCEL
    | mav.MAV_SYS_STATUS_SENSOR_3D_MAG
    | mav.MAV_SYS_STATUS_SENSOR_ABSOLUTE_PRESSURE
    | mav.MAV_SYS_STATUS_SENSOR_GPS
    | mav.MAV_SYS_STATUS_PREARM_CHECK
)
_CAPABILITIES = (
    mav.MAV_PROTOCOL_CAPABILITY_MAVLINK2
    | mav.MAV_PROTOCOL_CAPABILITY_MISSION_INT
    | mav.MAV_PROTOCOL_CAPABILITY_COMMAND_INT
    | mav.MAV_PROTOCOL_CAPABILITY_PARAM_ENCODE_BYTEWISE
    | mav.MAV_PROTOCOL_CAPABILITY_SET_ATTITUDE_TARGET
    | mav.MAV_PROTOCOL_CAPABILITY_SET_POSITION_TARGET_LOCAL_NED
    | mav.MAV_PROTOCOL_CAPABILITY_SET_POSITION_TARGET_GLOBAL_INT
    | mav.MAV_PROTOCOL_CAPABILITY_FLIGHT_TERMINATION
)
#: Clients choose their behaviour by this, so it names the PX4 release whose conventions the vehicle follows.
_VERSION = 1 << 24 | 14 << 16 | 3 << 8 | mav.FIRMWARE_VERSION_TYPE_OFFICIAL
_UNKNOWN = 65535
_LONGEST_INTERVAL = 2e9  # microseconds


@dataclass(slots=True)
class _Stream:
    build: Callable[[], Message]
    default_rate: float
    group: int | None = None  # for REQUEST_DATA_STREAM
    rate: float = 0.0
    due: float = 0.0


class Telemetry:
    def __init__(self, flight: Flight, mission: Mission, send: Callable[[Message], None], top_rate: float) -> None:
        self._flight, self._senses, self._send, self._top_rate = flight, flight.senses, send, top_rate
        status, position = mav.MAV_DATA_STREAM_EXTENDED_STATUS, mav.MAV_DATA_STREAM_POSITION
        self._streams = {
            mav.MAVLINK_MSG_ID_HEARTBEAT: _Stream(self._heartbeat, 1),
            mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: _Stream(self._landed_state, 1),
            mav.MAVLINK_MSG_ID_HOME_POSITION: _Stream(self._home, 1),
            mav.MAVLINK_MSG_ID_SYS_STATUS: _Stream(self._status, 2, status),
            mav.MAVLINK_MSG_ID_MISSION_CURRENT: _Stream(mission.report, 1, status),
            mav.MAVLINK_MSG_ID_GPS_RAW_INT: _Stream(self._gps, 5, status),
            mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: _Stream(self._global_position, 10, position),
            mav.MAVLINK_MSG_ID_LOCAL_POSITION_NED: _Stream(self._local_position, 10, position),
            mav.MAVLINK_MSG_ID_ATTITUDE: _Stream(self._attitude, 10, mav.MAV_DATA_STREAM_EXTRA1),
            mav.MAVLINK_MSG_ID_ATTITUDE_QUATERNION: _Stream(self._quaternion, 10, mav.MAV_DATA_STREAM_EXTRA1),
            mav.MAVLINK_MSG_ID_VFR_HUD: _Stream(self._hud, 4, mav.MAV_DATA_STREAM_EXTRA2),
            mav.MAVLINK_MSG_ID_ALTITUDE: _Stream(self._altitude, 2, mav.MAV_DATA_STREAM_EXTRA2),
            mav.MAVLINK_MSG_ID_BATTERY_STATUS: _Stream(self._battery, 1, mav.MAV_DATA_STREAM_EXTRA3),
            mav.MAVLINK_MSG_ID_HIGHRES_IMU: _Stream(self._imu, 0, mav.MAV_DATA_STREAM_RAW_SENSORS),
            mav.MAVLINK_MSG_ID_GPS_GLOBAL_ORIGIN: _Stream(self._origin, 0),
            mav.MAVLINK_MSG_ID_AUTOPILOT_VERSION: _Stream(self._version, 0),
        }
        self._next_due = 0.0
        self._reported: object = None
        for stream in self._streams.values():
            self._set_rate(stream, stream.default_rate)

    def send_due(self) -> None:
        self.send_changes()
        now = self._senses.time + 1e-9
        if now < self._next_due:
            return
        for stream in self._streams.values():
            if stream.due <= now:
                self._send(stream.build())
                stream.due = max(stream.due + 1 / stream.rate, now)
        self._next_due = min(stream.due for stream in self._streams.values())

    def send_changes(self) -> None:
        flight = self._flight
        if (state := (flight.mode, flight.armed, flight.landed_state)) != self._reported:
            self._reported = state
            self._send(self._heartbeat())
            self._send(self._landed_state())

    def request(self, message_id: float) -> None:
        self._send(self._stream(message_id).build())

    def set_interval(self, message_id: float, microseconds: float) -> None:
        """-1 stops a message, and 0 brings back its default."""
        stream = self._stream(message_id)
        if within(microseconds, -1, _LONGEST_INTERVAL, "the interval") < 0:
            self._set_rate(stream, 0.0)
        else:
            self._set_rate(stream, 1e6 / microseconds if microseconds else stream.default_rate)

    def report_interval(self, message_id: float) -> None:
        rate = self._stream(message_id).rate
        self._send(mav.MAVLink_message_interval_message(int(message_id), round(1e6 / rate) if rate else -1))

    def set_stream(self, request: Message) -> None:
        """REQUEST_DATA_STREAM, the older way to ask for a group of messages."""
        for stream in self._streams.values():
            if stream.group is not None and request.req_stream_id in (stream.group, mav.MAV_DATA_STREAM_ALL):
                self._set_rate(stream, request.req_message_rate if request.start_stop else 0.0)

    def _stream(self, message_id: float) -> _Stream:
        if message_id not in self._streams:
            raise Refusal(f"message {message_id:g} is not available")
        return self._streams[int(message_id)]

    def _set_rate(self, stream: _Stream, rate: float) -> None:
        stream.rate = min(rate, self._top_rate)
        stream.due = self._senses.time if rate else math.inf
        self._next_due = 0.0

    @property
    def _microseconds(self) -> int:
        return round(self._senses.time * 1e6)

    @property
    def _milliseconds(self) -> int:
        return self._microseconds // 1000 % 2**32

    @property
    def _percent(self) -> int:
        return round(100 * self._senses.battery)

    def _heartbeat(self) -> Message:
        flight = self._flight
        flags = mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mav.MAV_MODE_FLAG_STABILIZE_ENABLED
        flags |= mav.MAV_MODE_FLAG_SAFETY_ARMED * flight.armed
        if flight.mode in STICK_MODES:
            flags |= mav.MAV_MODE_FLAG_MANUAL_INPUT_ENABLED
        else:
            flags |= mav.MAV_MODE_FLAG_GUIDED_ENABLED | mav.MAV_MODE_FLAG_AUTO_ENABLED * (flight.mode != Mode.OFFBOARD)
        state = mav.MAV_STATE_ACTIVE if flight.armed else mav.MAV_STATE_STANDBY
        kind = mav.MAV_TYPE_GROUND_ROVER if flight.rover else mav.MAV_TYPE_QUADROTOR
        return mav.MAVLink_heartbeat_message(
            kind, mav.MAV_AUTOPILOT_PX4, flags, flight.mode, mav.MAV_STATE_EMERGENCY if flight.wreck else state, 3
        )

    def _landed_state(self) -> Message:
        return mav.MAVLink_extended_sys_state_message(mav.MAV_VTOL_STATE_UNDEFINED, self._flight.landed_state)

    def _home(self) -> Message:
        home = self._flight.home
        place = fixed_point(*self._senses.simulation.map.to_geodetic(home))
        return mav.MAVLink_home_position_message(*place, *ned(home), [1, 0, 0, 0], 0, 0, 0, self._microseconds)

    def _origin(self) -> Message:
        place = fixed_point(*self._senses.simulation.map.origin)
        return mav.MAVLink_gps_global_origin_message(*place, self._microseconds)

    def _status(self) -> Message:
        healthy = _SENSORS & ~mav.MAV_SYS_STATUS_PREARM_CHECK if self._flight.wreck else _SENSORS
        return mav.MAVLink_sys_status_message(_SENSORS, _SENSORS, healthy, 0, _UNKNOWN, -1, self._percent, *[0] * 6)

    def _battery(self) -> Message:
        """Only the charge is modelled, so the rest is marked unknown."""
        return mav.MAVLink_battery_status_message(0, 0, 0, 32767, [_UNKNOWN] * 10, -1, -1, -1, self._percent)

    def _gps(self) -> Message:
        fix = Fix(self._senses)
        across, up = (10 * part for part in fix.accuracy)
        dilution = 100, 100
        return mav.MAVLink_gps_raw_int_message(
            *(self._microseconds, mav.GPS_FIX_TYPE_3D_FIX, *fix.place, *dilution, fix.speed, fix.course, SATELLITES),
            h_acc=across,
            v_acc=up,
        )

    def _imu(self) -> Message:
        return imu_message(mav.MAVLink_highres_imu_message, self._microseconds, self._senses)

    def _global_position(self) -> Message:
        senses = self._senses
        place = fixed_point(*senses.simulation.map.to_geodetic(senses.position))
        height = round(1000 * (senses.position[2] - self._flight.home[2]))
        north, east, down = centimetres(*ned(senses.velocity))
        return mav.MAVLink_global_position_int_message(
            self._milliseconds, *place, height, north, east, down, centidegrees(yaw(senses.heading))
        )

    def _local_position(self) -> Message:
        senses = self._senses
        return mav.MAVLink_local_position_ned_message(self._milliseconds, *ned(senses.position), *ned(senses.velocity))

    def _attitude(self) -> Message:
        rates = frd(self._senses.vehicle.angular_velocity[0])
        return mav.MAVLink_attitude_message(self._milliseconds, *roll_pitch_yaw(self._senses.rotation), *rates)

    def _quaternion(self) -> Message:
        rates = frd(self._senses.vehicle.angular_velocity[0])
        return mav.MAVLink_attitude_quaternion_message(self._milliseconds, *ned_rotation(self._senses.rotation), *rates)

    def _hud(self) -> Message:
        senses = self._senses
        east, north, up = senses.velocity
        speed, heading = math.hypot(east, north), centidegrees(yaw(senses.heading)) // 100
        throttle = 0 if self._flight.rover else round(100 * (senses.vehicle.actuators**2).mean())
        altitude = senses.simulation.map.origin.altitude + senses.position[2]
        return mav.MAVLink_vfr_hud_message(speed, speed, heading, throttle, altitude, up)

    def _altitude(self) -> Message:
        world, position = self._senses.simulation.map, self._senses.position
        z, ground = position[2], float(world.height_at(position[:2]))
        above_sea = world.origin.altitude + z
        return mav.MAVLink_altitude_message(
            self._microseconds, above_sea, above_sea, z, z - self._flight.home[2], ground, z - ground
        )

    def _version(self) -> Message:
        return mav.MAVLink_autopilot_version_message(
            _CAPABILITIES, _VERSION, 0, 0, 0, [0] * 8, [0] * 8, [0] * 8, 0, 0, self._senses.number
        )
