"""Missions: upload, download and flight."""

import math

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mav
from pytest import approx

CORNERS = [(15, 0), (15, 15), (0, 15)]


def square(ground):
    return [ground.item("NAV_WAYPOINT", corner, 6) for corner in CORNERS]


def download(ground):
    ground.mav.mission_request_list_send(1, 1)
    items = []
    for index in range(ground.answer("MISSION_COUNT").count):
        ground.mav.mission_request_int_send(1, 1, index)
        item = ground.answer("MISSION_ITEM_INT")
        items.append((item.frame, item.command, 0, *(getattr(item, name) for name in item.fieldnames[6:14])))
    return items


def start(ground, items):
    assert ground.upload(items) == mav.MAV_MISSION_ACCEPTED, ground.text
    ground.do("COMPONENT_ARM_DISARM", 1)
    ground.do("MISSION_START")


def finish(ground):
    ground.until(lambda: ground.last("MISSION_CURRENT").mission_state == mav.MISSION_STATE_COMPLETE)
    ground.run(0.1)
    return [message.seq for message in ground.all("MISSION_ITEM_REACHED")]


def test_a_download_equals_the_upload_and_clearing_empties_it(station):
    ground = station()
    items = [ground.item("NAV_TAKEOFF", height=6), *square(ground), ground.item("NAV_DELAY", first=(2, -1, -1, -1))]
    assert ground.upload(items) == mav.MAV_MISSION_ACCEPTED
    np.testing.assert_array_equal(download(ground), items)
    ground.mav.mission_clear_all_send(1, 1)
    assert ground.answer("MISSION_ACK").type == mav.MAV_MISSION_ACCEPTED
    assert download(ground) == []


@pytest.mark.parametrize("kind", ["quadcopter", "rover"])
def test_a_mission_passes_each_waypoint_at_its_speed_and_ends_where_it_says(station, kind):
    ground = station(kind)
    home = mav.MAV_FRAME_GLOBAL, mav.MAV_CMD_NAV_WAYPOINT, *[0] * 8, -50  # as ArduPilot's tools begin a mission
    slower = ground.item("DO_CHANGE_SPEED", first=(1, 3, -1, 0))
    start(
        ground, [home, ground.item("NAV_TAKEOFF", height=6), slower, *square(ground), ground.item("NAV_LAND", (-5, 5))]
    )
    assert finish(ground) == [1, 2, 3, 4, 5, 6]
    path = np.array(
        [(each.y, each.x, -each.z, math.hypot(each.vx, each.vy)) for each in ground.all("LOCAL_POSITION_NED")]
    )
    for corner in CORNERS:
        assert np.linalg.norm(path[:, :2] - corner, axis=1).min() < 1
    assert path[:, 3].max() == approx(3, abs=0.3)
    assert np.ptp(path[:, 2]) == approx(6 if kind == "quadcopter" else 0, abs=0.3)
    assert ground.senses.position[:2] == approx((-5, 5), abs=1)
    assert ground.armed == (kind == "rover") and not ground.senses.crashed


def test_jumps_repeat_and_holds_take_their_time(station):
    ground = station(at=(0, 0, 5))
    start(ground, [ground.item("NAV_LOITER_TIME", first=(2, 0, 0, 0)), ground.item("DO_JUMP", first=(0, 2, 0, 0))])
    began = ground.senses.time
    assert finish(ground) == [0, 0, 0]
    assert ground.senses.time - began == approx(6, abs=0.5)


def test_a_paused_mission_carries_on_from_its_item(station):
    ground = station()
    start(ground, square(ground))
    ground.until(lambda: ground.last("MISSION_CURRENT").seq == 1)
    ground.do("DO_PAUSE_CONTINUE", 0)
    ground.run(4)
    assert ground.last("MISSION_CURRENT").mission_state == mav.MISSION_STATE_PAUSED
    assert ground.senses.velocity == approx((0, 0, 0), abs=0.05)
    ground.do("DO_SET_MODE", 1, 4, 4)
    assert finish(ground) == [0, 1, 2]


def test_a_mission_with_a_gap_is_refused_and_stops_the_old_one(station, caplog):
    ground = station(at=(-40, 0, 6))
    items = square(ground)
    start(ground, items)
    ground.run(2)
    ground.mav.mission_count_send(1, 1, 4)
    for index in (0, 1, 3):
        ground.mav.mission_item_int_send(1, 1, index, *ground.item("NAV_WAYPOINT", (1, 1), 9))
    assert ground.answer("MISSION_ACK").type == mav.MAV_MISSION_INVALID_SEQUENCE
    assert "item 3 came in place of 2" in caplog.text and "Failsafe on vehicle 1" in caplog.text
    ground.run(4)
    assert ground.mode == "LOITER" and ground.senses.velocity == approx((0, 0, 0), abs=0.05)
    np.testing.assert_array_equal(download(ground), items)


def test_lost_packets_are_asked_for_again_and_a_dead_upload_is_given_up(station, caplog):
    ground = station()
    ground.mav.mission_count_send(1, 1, 1)
    ground.run(1.2)
    assert [request.seq for request in ground.all("MISSION_REQUEST_INT")] == [0, 0, 0]
    for _ in range(2):  # the second time, as if the acknowledgement had been lost
        ground.mav.mission_item_int_send(1, 1, 0, *square(ground)[0])
        assert ground.answer("MISSION_ACK").type == mav.MAV_MISSION_ACCEPTED
    ground.mav.mission_count_send(1, 1, 2)
    ground.run(6)
    assert ground.last("MISSION_ACK").type == mav.MAV_MISSION_OPERATION_CANCELLED and "item 0 never came" in caplog.text
    assert len(download(ground)) == 1


@pytest.mark.parametrize(
    ("item", "result", "reason"),
    [
        (("DO_SET_SERVO",), mav.MAV_MISSION_UNSUPPORTED, "item 3: DO_SET_SERVO is not supported"),
        (("NAV_WAYPOINT", (1, 1), math.nan), mav.MAV_MISSION_INVALID, "item 3: a waypoint is NaN"),
        (("NAV_WAYPOINT", (2e5, 0), 5), mav.MAV_MISSION_INVALID, "over 100 km"),
        (("DO_JUMP", None, 0, (9, 1, 0, 0)), mav.MAV_MISSION_INVALID, "a jump's target must be from 0 to 3, not 9"),
    ],
)
def test_a_bad_item_is_named(station, item, result, reason):
    ground = station()
    assert ground.upload([*square(ground), ground.item(*item)]) == result
    assert reason in ground.text and download(ground) == []


def test_too_long_a_mission_is_refused_before_any_item(station):
    ground = station()
    assert ground.upload([None] * 1001) == mav.MAV_MISSION_NO_SPACE
