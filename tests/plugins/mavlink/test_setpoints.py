"""Offboard set-points and manual control, and the failsafe when they stop or go bad."""

import math

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mav
from pymavlink.quaternion import QuaternionBase
from pytest import approx

POSITION, VELOCITY, VELOCITY_AND_TURN, LEVEL_VELOCITY = 0b100111111000, 0b110111000111, 0b010111000111, 0b110111100011
NORTH = math.pi / 2


def local(ground, mask, position=(0, 0, 0), velocity=(0, 0, 0), yaw=0, turn=0, frame=mav.MAV_FRAME_LOCAL_NED):
    fields = *position, *velocity, 0, 0, 0, yaw, turn
    return lambda: ground.mav.set_position_target_local_ned_send(0, ground.system, 1, frame, mask, *fields)


def follow(ground, send, seconds):
    send()
    ground.do("DO_SET_MODE", 1, 6, 0)
    assert ground.mode == "OFFBOARD"
    ground.run(seconds, send)


@pytest.fixture
def flying(station):
    return station(at=(0, 0, 20), heading=NORTH)


def test_a_position_lifts_the_copter_off_and_is_north_east_down(station):
    ground = station()
    ground.do("COMPONENT_ARM_DISARM", 1)
    follow(ground, local(ground, POSITION, (8, -3, -5), yaw=math.pi / 4), 9)
    assert ground.senses.position == approx((-3, 8, 5), abs=0.05)
    assert ground.senses.heading == approx(math.pi / 4, abs=0.01)


def test_in_ardupilots_guided_mode_one_position_is_enough_but_not_in_hold_mode(flying):
    flying.do("DO_SET_MODE", 1, 4, unused=0)
    local(flying, POSITION, (8, -3, -22))()
    flying.run(7)
    flying.do("DO_SET_MODE", 1, 4, 3)
    flying.run(2, local(flying, POSITION, (0, 0, -20)))
    assert flying.senses.position == approx((-3, 8, 22), abs=0.05)


def test_a_global_position(flying):
    place, frame = (*flying.degrees(6, -4), 2), mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT
    follow(
        flying, lambda: flying.mav.set_position_target_global_int_send(0, 1, 1, frame, POSITION, *place, *[0] * 8), 8
    )
    assert flying.senses.position == approx((6, -4, 22), abs=0.05)


@pytest.mark.parametrize(
    ("frame", "expected"), [(mav.MAV_FRAME_LOCAL_NED, (1, 2, 0.5)), (mav.MAV_FRAME_BODY_NED, (2, -1, 0.5))]
)
def test_a_velocity_in_the_world_or_the_body(station, frame, expected):
    ground = station(at=(0, 0, 20), heading=0.0)
    follow(ground, local(ground, VELOCITY, velocity=(2, 1, -0.5), frame=frame), 4)
    assert ground.senses.velocity == approx(expected, abs=0.03)


def test_a_height_mixed_with_a_level_velocity(flying):
    follow(flying, local(flying, LEVEL_VELOCITY, (math.nan, math.nan, -23), (2, 0, math.nan)), 7)
    assert (flying.senses.position[2], *flying.senses.velocity) == approx((23, 0, 2, 0), abs=0.05)


@pytest.mark.parametrize("kind", ["quadcopter", "rover"])
def test_a_positive_yaw_rate_turns_right(station, kind):
    ground = station(kind, at=(0, 0, 20 * (kind != "rover")))
    ground.do("COMPONENT_ARM_DISARM", 1)
    follow(ground, local(ground, VELOCITY_AND_TURN, velocity=(2, 0, 0), turn=0.4, frame=mav.MAV_FRAME_BODY_NED), 5)
    assert ground.senses.vehicle.angular_velocity[0, 2] == approx(-0.4, abs=0.05)
    assert np.linalg.norm(ground.senses.velocity) == approx(2, abs=0.1)


def test_an_attitude_and_body_rates(flying):
    angles = [0.2, -0.1, 0.3]
    follow(flying, lambda: flying.mav.set_attitude_target_send(0, 1, 1, 7, QuaternionBase(angles).q, 0, 0, 0, 0.42), 2)
    attitude = flying.last("ATTITUDE")
    assert [attitude.roll, attitude.pitch, attitude.yaw] == approx(angles, abs=0.01)
    assert (flying.senses.velocity[:2] > 0).all()  # nose down and right wing down, facing a little east of north
    flying.run(0.5, lambda: flying.mav.set_attitude_target_send(0, 1, 1, 128, [0] * 4, -0.3, 0.2, 0.1, 0.42))
    attitude = flying.last("ATTITUDE")
    assert (attitude.rollspeed, attitude.pitchspeed, attitude.yawspeed) == approx((-0.3, 0.2, 0.1), abs=0.02)


@pytest.mark.parametrize("kind", ["quadcopter", "rover"])
def test_sticks_move_the_vehicle_and_their_silence_stops_it(station, kind, caplog):
    ground = station(kind, at=(0, 0, 20 * (kind != "rover")), heading=NORTH)
    ground.do("COMPONENT_ARM_DISARM", 1)
    ground.mav.set_mode_send(1, 1, 3 << 16)
    start = ground.senses.position
    ground.run(3, lambda: ground.mav.manual_control_send(1, 0, 0, 500, 0, 0))
    assert ground.mode == "POSCTL" and ground.senses.position == approx(start, abs=0.05)
    ground.run(1.5, lambda: ground.mav.manual_control_send(1, 400, 200, 700, 0, 0))
    east, north, up = ground.senses.velocity
    assert east > 0.3 and north > 1 and (up > 0.5 or kind == "rover")
    ground.run(5)
    assert ground.senses.velocity == approx((0, 0, 0), abs=0.05) and "no manual control for 1 s" in caplog.text


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("silence", "no set-point for 1 s"), ("NaN", "a set-point is NaN"), ("truncated", "Dropped a truncated")],
)
def test_bad_set_points_stop_their_vehicle_and_no_other(station, fault, reason, caplog):
    ground, other = station(at=(0, 0, 20)), station(at=(30, 0, 20))
    good, others = (local(each, VELOCITY, velocity=(3, 0, 0)) for each in (ground, other))
    follow(other, others, 0.1)
    follow(ground, lambda: (good(), others()), 2)
    packet = mav.MAVLink_set_position_target_local_ned_message(0, 1, 1, 1, VELOCITY, 0, 0, 0, 3, *[0] * 7).pack(
        ground.mav
    )
    bad = {
        "silence": lambda: None,
        "NaN": local(ground, VELOCITY, velocity=(math.nan, 0, 0)),
        "truncated": lambda: ground.write(packet[:-5]),
    }[fault]
    ground.run(5, lambda: (bad(), others()))
    assert ground.mode == "LOITER" and "Failsafe" in ground.text
    assert reason in caplog.text and "Failsafe on vehicle 1" in caplog.text and "vehicle 2" not in caplog.text
    assert len(caplog.records) <= 4
    assert (ground.senses.position[2], *ground.senses.velocity) == approx((20, 0, 0, 0), abs=0.1)
    assert other.senses.velocity == approx((0, 3, 0), abs=0.02)
    follow(ground, good, 3)
    assert ground.senses.velocity == approx((0, 3, 0), abs=0.05)
