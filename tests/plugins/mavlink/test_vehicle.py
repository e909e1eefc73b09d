"""The `mavlink` brain's commands, telemetry and parameters."""

import math
from collections import Counter

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mav
from pymavlink.quaternion import QuaternionBase
from pytest import approx


def test_position_and_gps_flow_unasked_in_mavlink_2(station):
    ground = station()
    heard = ground.run(4)
    counts = Counter(message.get_type() for message in heard)
    assert [counts[kind] for kind in ("HEARTBEAT", "GPS_RAW_INT", "GLOBAL_POSITION_INT")] == [4, 20, 40]
    assert {message.get_msgbuf()[0] for message in heard} == {0xFD}
    assert ground.last("GLOBAL_POSITION_INT").time_boot_ms == approx(ground.senses.time * 1000, abs=101)


@pytest.mark.parametrize(("interval", "expected"), [(20_000, 100), (1e6 / 7, 14), (-1, 0), (0, 20), (1, 240)])
def test_telemetry_comes_at_the_requested_rate(station, interval, expected):
    ground = station()
    ground.do("SET_MESSAGE_INTERVAL", mav.MAVLINK_MSG_ID_ATTITUDE, interval)
    assert sum(message.get_type() == "ATTITUDE" for message in ground.run(2)) == approx(expected, abs=1)
    ground.do("GET_MESSAGE_INTERVAL", mav.MAVLINK_MSG_ID_ATTITUDE)
    assert ground.last("MESSAGE_INTERVAL").interval_us == approx(2e6 / expected if expected else -1, abs=1)


def test_a_data_stream_request_sets_a_whole_group(station):
    ground = station()
    ground.mav.request_data_stream_send(1, 1, mav.MAV_DATA_STREAM_ALL, 4, 1)
    counts = Counter(message.get_type() for message in ground.run(3))
    assert [counts[kind] for kind in ("HEARTBEAT", "HIGHRES_IMU", "ATTITUDE")] == [3, 12, 12]
    imu = ground.last("HIGHRES_IMU")
    assert (imu.zacc, imu.abs_pressure) == (approx(-9.81, abs=0.2), approx(1013.25, abs=0.2))


def test_api_mavlink_and_gps_agree_with_roll_pitch_and_yaw_all_non_zero(station):
    ground = station(at=(30, 70, 50))
    roll, pitch, yaw = 0.3, -0.2, 2.0
    # Built without our conversions: the forward, left and up axes as columns in east, north, up.
    matrix = (
        np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]]) @ QuaternionBase([roll, pitch, yaw]).dcm @ np.diag([1, -1, -1])
    )
    ground.run(0.2)
    ground.senses.vehicle.place((30, 70, 50), QuaternionBase(matrix).q, (1, 2, 3), (0.1, 0.2, 0.3))
    for kind in ("ATTITUDE", "LOCAL_POSITION_NED", "GLOBAL_POSITION_INT", "GPS_RAW_INT"):
        ground.mav.command_long_send(
            1, 1, mav.MAV_CMD_REQUEST_MESSAGE, 0, getattr(mav, f"MAVLINK_MSG_ID_{kind}"), *[0] * 6
        )
    ground.run(1 / 240)
    attitude, local, fused = map(ground.last, ("ATTITUDE", "LOCAL_POSITION_NED", "GLOBAL_POSITION_INT"))
    assert (attitude.roll, attitude.pitch, attitude.yaw) == approx((roll, pitch, yaw), abs=1e-5)
    assert (attitude.rollspeed, attitude.pitchspeed, attitude.yawspeed) == approx((0.1, -0.2, -0.3))
    assert (local.x, local.y, local.z, local.vx, local.vy, local.vz) == approx((70, 30, -50, 2, 1, -3))
    assert (fused.vx, fused.vy, fused.vz, fused.hdg) == (200, 100, -300, round(math.degrees(yaw) * 100))
    origin = ground.bench.sim.map.origin
    for message in (fused, ground.last("GPS_RAW_INT")):
        north = (message.lat / 1e7 - origin.latitude) * 111_000
        east = (message.lon / 1e7 - origin.longitude) * 111_300 * math.cos(math.radians(origin.latitude))
        assert (east, north, message.alt / 1000 - origin.altitude) == approx((30, 70, 50), abs=0.5)


def test_each_vehicle_has_its_own_system_id_and_ignores_the_others_commands(station):
    first, second = station(), station("rover", at=(10, 0, 0))
    beats = first.last("HEARTBEAT"), second.last("HEARTBEAT")
    assert [(beat.get_srcSystem(), beat.type) for beat in beats] == [
        (1, mav.MAV_TYPE_QUADROTOR),
        (2, mav.MAV_TYPE_GROUND_ROVER),
    ]
    second.mav.command_long_send(1, 1, mav.MAV_CMD_COMPONENT_ARM_DISARM, 0, 1, *[0] * 6)
    second.run(1)
    assert not second.armed and not second.all("COMMAND_ACK")


def test_take_off_is_to_two_and_a_half_metres_and_landing_disarms(station):
    ground = station()
    ground.take_off()
    assert ground.last("GLOBAL_POSITION_INT").relative_alt == approx(2500, abs=50)
    ground.do("NAV_LAND")
    ground.until(lambda: not ground.armed)
    assert ground.senses.landed and not ground.senses.crashed
    states = [message.landed_state for message in ground.all("EXTENDED_SYS_STATE")]
    assert list(dict.fromkeys(states)) == [1, 3, 2, 4] and states[-1] == 1  # ground, take-off, air, landing, ground


@pytest.mark.parametrize("client", ["pymavlink script", "QGroundControl", "parameter"])
def test_each_way_of_naming_the_take_off_height(station, client):
    ground = station()
    floor = ground.senses.position[2]
    if client == "QGroundControl":  # it arms after the command is accepted
        ground.do("NAV_TAKEOFF", -1, 0, 0, *[math.nan] * 3, ground.last("GLOBAL_POSITION_INT").alt / 1000 + 6)
    ground.do("COMPONENT_ARM_DISARM", 1)
    if client == "pymavlink script":
        ground.do("NAV_TAKEOFF", 0, 0, 0, 0, 0, 0, 6)
    elif client == "parameter":
        ground.mav.param_set_send(1, 1, b"MIS_TAKEOFF_ALT", 6, mav.MAV_PARAM_TYPE_REAL32)
        ground.do("NAV_TAKEOFF")
    ground.run(9)
    assert ground.senses.position[2] - floor == approx(6, abs=0.05)


@pytest.mark.parametrize("kind", ["quadcopter", "rover"])
def test_go_to_and_return(station, kind):
    ground = station(kind, at=(5, -5, 0))
    ground.take_off() if kind == "quadcopter" else ground.do("COMPONENT_ARM_DISARM", 1)
    frame, place = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, ground.degrees(20, 15)
    ground.mav.command_int_send(1, 1, frame, mav.MAV_CMD_DO_REPOSITION, 0, 0, -1, 1, 0, math.pi, *place, 8)
    assert ground.answer("COMMAND_ACK").result == mav.MAV_RESULT_ACCEPTED
    ground.run(13)
    assert ground.senses.position[:2] == approx((20, 15), abs=0.5)
    if kind == "quadcopter":
        assert ground.last("GLOBAL_POSITION_INT").relative_alt == approx(8000, abs=50)
        assert ground.senses.heading == approx(-math.pi / 2, abs=0.02)
    ground.do("NAV_RETURN_TO_LAUNCH")
    assert ground.mode == "RTL"
    ground.until(lambda: not ground.armed)
    assert ground.senses.position[:2] == approx((5, -5), abs=1) and not ground.senses.crashed
    top = max(message.relative_alt for message in ground.all("GLOBAL_POSITION_INT"))
    assert top == approx(30_000 if kind == "quadcopter" else 0, abs=500)


def test_a_guided_waypoint_is_a_go_to(station):
    ground = station()
    ground.take_off()
    frame, command, _, *rest = ground.item("NAV_WAYPOINT", (-6, 4), 5)
    ground.mav.mission_item_int_send(1, 1, 0, frame, command, 2, *rest)
    assert ground.answer("MISSION_ACK").type == mav.MAV_MISSION_ACCEPTED
    ground.run(7)
    assert ground.senses.position == approx((-6, 4, 5), abs=0.2)


@pytest.mark.parametrize(
    ("flying", "command", "reason"),
    [
        (False, ("NAV_TAKEOFF",), "arm first"),
        (False, ("DO_REPOSITION", 1, 1, 0, 0, 30, 5, 5), "arm first"),
        (False, ("MISSION_START",), "there is no mission"),
        (False, ("DO_SET_MODE", 1, 6, 0), "send set-points first"),
        (False, ("DO_SET_MODE", 1, 5, 0), "mode 5.0 is not supported"),
        (False, ("DO_SET_SERVO", 1, 1500), "DO_SET_SERVO refused: it is not supported"),
        (False, ("REQUEST_MESSAGE", 259), "message 259 is not available"),
        (True, ("COMPONENT_ARM_DISARM", 0), "in the air"),
        (True, ("PREFLIGHT_REBOOT_SHUTDOWN", 1), "is armed"),
        (True, ("DO_REPOSITION", 1, 1, 0, 0, -33, 151, 5), "over 100 km from the map"),
        (True, ("DO_REPOSITION", 1, 1, 0, 0, math.nan, 5, 5), "latitude must be from -90 to 90, not nan"),
    ],
)
def test_a_refusal_gives_its_reason(station, flying, command, reason):
    ground = station(at=(0, 0, 10 * flying))
    assert ground.command(*command) != mav.MAV_RESULT_ACCEPTED
    assert reason in ground.text
    ground.run(1)
    assert ground.armed == flying and ground.senses.position[2] == approx(10 * flying, abs=0.1)


def test_a_kill_crashes_the_vehicle_and_a_reboot_brings_it_back(station):
    ground = station()
    ground.take_off()
    ground.do("COMPONENT_ARM_DISARM", 0, 21196)
    ground.run(2)
    assert ground.command("COMPONENT_ARM_DISARM", 1) == mav.MAV_RESULT_DENIED and "crashed" in ground.text
    assert not ground.last("SYS_STATUS").onboard_control_sensors_health & mav.MAV_SYS_STATUS_PREARM_CHECK
    ground.do("PREFLIGHT_REBOOT_SHUTDOWN", 1)
    ground.take_off()
    assert ground.senses.position[2] > 2


def test_parameters_are_listed_read_set_and_kept_in_range(station):
    ground = station()
    ground.mav.param_request_list_send(1, 1)
    ground.run(0.1)
    listed = ground.all("PARAM_VALUE")
    assert [message.param_index for message in listed] == list(range(listed[0].param_count))
    ground.mav.param_request_read_send(1, 1, b"", 2)
    assert ground.answer("PARAM_VALUE").param_id == listed[2].param_id
    for value, kept in ((12, 12), (math.nan, 12), (-3, 12)):
        ground.mav.param_set_send(1, 1, b"RTL_RETURN_ALT", value, mav.MAV_PARAM_TYPE_REAL32)
        assert ground.answer("PARAM_VALUE").param_value == kept
    ground.mav.param_request_read_send(1, 1, b"NO_SUCH", -1)
    assert ground.answer("PARAM_ERROR").error == mav.MAV_PARAM_ERROR_DOES_NOT_EXIST
    assert "RTL_RETURN_ALT must be from 0 to 500, not -3" in ground.text
