"""The room's motion, against plain geometry."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from digital_battle.game.commands import Sticks
from digital_battle.game.people.console import Outlook, Steering, Tool
from digital_battle.game.people.poses import AT_EASE, Pose, Posture, facing
from digital_battle.game.people.rig import Rig, Tracking, sticks_for
from digital_battle.game.session.snapshot import Bodies
from digital_battle.game.world import load_map

angles, lengths = st.floats(-3, 3), st.floats(-5, 5)
poses = st.builds(Pose, st.tuples(lengths, lengths, lengths), st.builds(facing, angles, angles))


def standing(*position, heading=0.0, **extra):
    one = np.ones(1, int)
    place, rotation = np.array([position], float) + (0, 0, 0.85), np.array([facing(heading)])  # noqa: RUF005
    bodies = Bodies(one, ("walker",), ("",), one, place, rotation, np.zeros((1, 3)), np.zeros((1, 4)), -one)
    return Outlook(bodies=bodies, own=0, height=0.85, tools=(Tool("Send", "send", "scout"),), **extra)


def frame(rig, outlook, posture=AT_EASE, held=(), state="tracked", **sticks):
    tracking = Tracking(posture, Sticks(**sticks), frozenset(held), state)
    rig.move(tracking, outlook, outlook.bodies, 0.0, 0.01)
    rig.act(tracking, outlook, None)
    return rig.view.carry(posture.head)


@given(poses, poses)
def test_seeing_a_pose_undoes_carrying_it(outer, inner):
    assert np.concatenate(outer.see(outer.carry(inner))) == approx(np.concatenate(inner), abs=1e-9)


def test_a_snap_turn_pivots_about_a_head_that_is_off_the_rooms_centre():
    rig, outlook = Rig(load_map("flat")), standing(10, 20, 0)
    aside = AT_EASE._replace(head=Pose((1.5, -1.0, 1.7)))
    before, after = frame(rig, outlook, aside), frame(rig, outlook, aside, turn=1.0)
    assert before.position == approx((10, 20, 1.7)) and after.position == approx(before.position)
    assert after.heading == approx(math.radians(30))


def test_the_avatar_follows_real_steps_and_the_room_stays_until_a_wall_has_held_the_avatar_back():
    rig, outlook = Rig(load_map("flat")), standing(0, 0, 0, heading=math.pi / 2)
    frame(rig, outlook)
    assert frame(rig, outlook, AT_EASE._replace(head=Pose((0.8, 0, 1.6)))).position == approx((0, 0.8, 1.6))
    assert outlook.console.stance.spot == approx((0, 0.8)) and outlook.console.stance.walk is None
    assert frame(rig, outlook, AT_EASE._replace(head=Pose((1.2, 0, 1.6)))).position == approx((0, 0, 1.6))


@pytest.mark.parametrize(
    ("target", "state", "granted"),
    [("floor", "tracked", True), ("wall", "tracked", False), ("sky", "tracked", False), ("floor", "lost", False)],
)
def test_a_teleport_needs_a_floor_and_a_deliberate_release(target, state, granted):
    village = load_map("desert-village")
    door = village.landmarks["command_post.door"]
    outward = (door - village.landmarks["command_post"]) * (1, 1, 0)
    start = door + 5 * outward / np.linalg.norm(outward)
    rig, outlook = Rig(village), standing(*start)
    frame(rig, outlook)
    goal = {"floor": np.add(start, (0, -4, 0)), "wall": np.add(door, (0, 0, 3.3)), "sky": np.add(start, (0, -1, 9))}
    hand = Pose.aimed((0, 0, 1.4), tuple(goal[target] - start))
    frame(rig, outlook, Posture(AT_EASE.head, hand, None), ["teleport"])
    frame(rig, outlook, Posture(AT_EASE.head, None, None), state=state)
    assert [order.verb for order in outlook.console.orders] == ["teleport"] * granted


def test_a_held_trigger_gives_one_order():
    rig, outlook = Rig(load_map("flat")), standing(0, 0, 0)
    for _ in range(5):
        frame(rig, outlook, AT_EASE._replace(right=Pose((0, 0, 1), facing(0, -math.pi / 4))), ["point"])
    (order,) = outlook.console.orders
    assert order.point == approx((1, 0, 0), abs=1e-6)


def test_forward_is_the_riders_forward_however_the_drone_faces():
    sticks = sticks_for(Steering(1, 0, 0, heading=math.pi / 2), heading=0.0, flies=True)
    assert (sticks.forward, sticks.left) == approx((0, 1)) and sticks.turn > 0
