"""Physics between vehicles on different machines, over a bad link."""

import math

import numpy as np
import pytest
from pytest import approx

from digital_battle.game.commands import Drive, GoTo, Hold, Land, Motors, Rates, Velocity
from digital_battle.game.physics.vectors import to_body
from digital_battle.game.vehicles import load_definition
from digital_battle.net import HOST

G = 9.81
DRONE, ROVER, CRATE = map(load_definition, ("quadcopter", "rover", "crate"))


def lift(yard, count=2):
    """Drones on a ring, holding the crate 2 m up."""
    ring = np.array([[math.cos(a), 50 + math.sin(a), 2.8] for a in np.arange(count) * math.tau / count])
    drones = yard.join(*ring)
    for drone in drones:
        yard.tie(drone, yard.crate, length=3.0)
    for drone, place in zip(drones, ring, strict=True):
        drone.order(GoTo(place + np.array([0, 0, 2.3]), speed=1.0))
    yard.run(5)
    return drones


@pytest.mark.parametrize("count", [2, 4])
def test_every_owner_has_the_tension_and_thrust_that_statics_gives(yard, count):
    drones = lift(yard, count)
    across, down = CRATE.mass * G / count / math.sqrt(8), CRATE.mass * G / count
    assert yard.crate.owner == drones[0].client.player_id
    for drone in drones:
        assert [joint.tension for joint in drone.match.simulation.joints] == approx(
            [math.hypot(across, down)] * count, rel=0.02
        )
        thrust = DRONE.max_thrust * np.square(drone.body.actuators).sum()
        assert thrust == approx(math.hypot(across, down + DRONE.mass * G), rel=0.02)
        assert drone.sees(yard.crate).position == approx(drones[0].sees(yard.crate).position, abs=0.002)


def test_a_released_crate_falls_and_goes_back_to_the_host_and_the_frame_dissolves(yard):
    drones = lift(yard)
    for drone in drones:
        drone.hitch.release()
    yard.until(lambda: yard.crate.owner == HOST and not any(drone.match.participant.frames for drone in drones))
    yard.run(0.5)
    assert yard.crate.position == approx([0, 50, CRATE.rest_height], abs=0.5) and not yard.arbiter.frames


@pytest.mark.parametrize("seed", range(3))
def test_drones_collide_alike_for_both_owners_and_keep_their_momentum(make_yard, seed):
    yard = make_yard(seed=seed)
    a, b = yard.join((-14, 0, 20), (0, 0.1 * seed, 20))
    a.order(Velocity((6, 0, 0)))
    yard.until(lambda: a.body.position[0, 0] > -1.2)
    before = a.body.velocity + b.body.velocity
    assert a.match.participant.frames and b.match.participant.frames
    after = yard.watch(0.2, lambda: (a.body.velocity + b.body.velocity, b.body.velocity))
    struck = next(tick for tick in range(6) if after[tick, 1, 0, 0] > 1)
    assert after[struck, 0, 0] == approx(before[0], abs=0.02 * 6)
    a.order(Hold())
    yard.run(0.4)
    for one, other in ((a, b), (b, a)):
        assert other.sees(one).position == approx(one.body.position, abs=0.05)


def test_rovers_collide_alike_for_both_owners_and_keep_their_momentum(yard):
    a, b = yard.join((-12, 0, 0.4), (0, 0.2, 0.4), role="rover")
    a.order(Velocity((4, 0, 0)))
    b.order(lambda senses: Drive(senses.velocity[0] / ROVER.max_speed))  # rolls freely
    yard.until(lambda: a.body.position[0, 0] > -2)
    speeds = yard.watch(0.3, lambda: (a.body.velocity[0, 0], b.body.velocity[0, 0]))
    struck = int(np.argmax(speeds[:, 1] > 0.5))
    # Within the tick, the motors can add at most this much of their own.
    assert speeds[struck].sum() == approx(speeds[struck - 1].sum(), abs=0.02 * 4 + ROVER.max_force / ROVER.mass / 30)
    assert speeds[struck, 1] > 1.8 and b.sees(a).position == approx(a.body.position, abs=0.02)


def test_a_drone_lands_on_a_moving_rover_rides_it_and_takes_off(yard):
    (rover,), (drone,) = yard.join((0, 0, 0.4), role="rover"), yard.join((0, 0, 2.5))
    rover.order(Velocity((2, 0, 0)))

    def chase(senses):
        deck = drone.sees(rover)
        return Velocity((*(deck.velocity[0] + 1.5 * (deck.position[0] - senses.position))[:2], -0.4))

    drone.order(chase)
    yard.until(lambda: drone.body.landed[0])
    drone.order(Land())
    rover.order(Velocity((2, 1, 0)))
    yard.run(4)
    for owner in (drone, rover):
        offset = owner.sees(drone).position[0] - owner.sees(rover).position[0]
        assert offset == approx([0, 0, (ROVER.size[2] + DRONE.size[2]) / 2], abs=0.15) and abs(offset[2] - 0.23) < 0.01
    assert not drone.body.actuators.any() and drone.body.velocity[0] == approx([2, 1, 0], abs=0.1)
    drone.order(Velocity((0, 0, 2)))
    yard.run(3)
    assert drone.body.position[0, 2] > 5 and not drone.body.crashed[0] and not yard.arbiter.frames


def test_the_attach_button_clamps_a_drone_to_a_deck_that_then_cannot_shake_it_off(yard):
    (rover,), (drone,) = yard.join((0, 0, 0.4), role="rover"), yard.join((0, 0, 1.2))
    drone.order(Land())
    yard.run(2.5)
    drone.hitch.toggle()
    yard.run(1)
    drone.order(Motors((0.8, 0.8, 0.8, 0.8)))
    rover.order(Drive(0.6, 0.5))
    heights = yard.watch(
        4, lambda: [o.sees(drone).position[0, 2] - o.sees(rover).position[0, 2] for o in (drone, rover)]
    )
    assert drone.hitch.ties[0].kind == "clamp" and heights == approx(0.23, abs=0.02)


def test_two_drones_on_a_hinge_stay_one_body(yard):
    a, b = yard.join((0, 0, 10), (0, 0.75, 10))
    yard.tie(a, b, "hinge")
    for drone in (a, b):
        drone.order(Velocity((2, 0, 0.5)))
    gaps = yard.watch(4, lambda: [math.dist(o.sees(a).position[0], o.sees(b).position[0]) for o in (a, b)])
    assert gaps == approx(0.75, abs=0.02) and a.body.velocity[0] == approx([2, 0, 0.5], abs=0.05)


def test_a_rover_tows_another_owners_rover(yard):
    tug, trailer = yard.join((0, 0, 0.4), (-2.7, 0, 0.4), role="rover")
    tug.hitch.toggle()
    yard.run(1)
    tug.order(Velocity((1.5, 1.5, 0)))
    yard.run(8)
    for owner in (tug, trailer):
        assert (owner.sees(tug).position - owner.sees(trailer).position)[0] == approx([1.91, 1.91, 0], abs=0.06)
    assert trailer.body.velocity[0] == approx([1.5, 1.5, 0], abs=0.1)


def test_a_winch_runs_alike_for_all_and_a_late_joiner_sees_the_island_as_it_is(yard):
    a, b = yard.join((0, 0, 12), (0, 0, 10))
    yard.tie(a, b, "winch")
    b.order(Motors((0, 0, 0, 0)))
    a.hitch.winch(-0.5)
    yard.run(2)
    a.hitch.winch(0)
    yard.run(4)
    (watcher,) = yard.join(None, role="spectator")
    assert [joint.length for owner in (a, b) for joint in owner.match.simulation.joints] == approx([3, 3], abs=0.03)
    assert watcher.draws().cables[0] == approx([*a.body.position[0], *b.body.position[0], 3], abs=0.05)


def test_the_wind_is_the_same_on_every_machine(make_yard):
    yard = make_yard("wind.mean=[5,1]", "wind.gusts=2")
    (a,) = yard.join((0, 0, 10))
    (b,) = yard.join((0, 1.1, 10))
    yard.run(2)
    assert a.match.tick == b.match.tick and np.linalg.norm(a.body.wind) > 1
    assert b.sees(a).wind == approx(a.body.wind, abs=1e-3)


@pytest.mark.parametrize("fate", ["stalls", "is killed", "leaves"])
def test_an_owner_that_goes_quiet_neither_freezes_nor_flings_the_others(yard, fate):
    *others, quiet = drones = lift(yard, 3)
    for drone in drones:
        drone.order(Velocity((2, 0, 0)))
    yard.run(2)
    if fate == "stalls":
        yard.driver.outage(quiet.client, 2.5)
    elif fate == "is killed":
        yard.driver.kill(quiet.client)
    else:
        quiet.client.close()
    for drone in drones:
        drone.order(Hold())
    quiet.order(Velocity((2, 0, 0)))  # what it would do, cut off from the rest
    crate = others[0].sees(yard.crate)
    speeds = yard.watch(2.4, lambda: np.linalg.norm(crate.velocity))
    quiet.order(Hold())
    later = yard.watch(
        10 if fate == "is killed" else 4 if fate == "stalls" else 1, lambda: np.linalg.norm(crate.velocity)
    )
    assert max(*speeds, *later) < 4 and crate.position[0, 2] > 1 and not any(o.body.crashed[0] for o in others)
    assert others[1].sees(yard.crate).position == approx(crate.position, abs=0.02)
    if fate == "stalls":
        assert quiet.body.position == approx(others[0].sees(quiet).position, abs=0.02)
        assert all(m.reporter == yard.host.world.find(m.body).owner for m in yard.arbiter.frames[0].members)
    if fate != "leaves":
        assert yard.counters["emergent_stand_ins"] == 1


def test_a_400_hz_pilot_of_body_rates_shares_the_load_with_a_machine_at_another_physics_rate(yard):
    (usual,), (fast,) = yard.join((1, 50, 2.8)), yard.join((-1, 50, 2.8), rate=400)
    target, effort = np.array([-1.0, 50, 2.8]), np.zeros(3)

    def autopilot(senses):
        effort[:] += 2.5 * (target - senses.position) * senses.step
        push = 5 * np.clip(target - senses.position, -0.7, 0.7) - 4 * senses.velocity + effort + (0, 0, G)
        x, y, z = to_body(senses.rotation, push)
        return Rates((-0.7 * y, 0.7 * x, 0), z * DRONE.mass / (4 * DRONE.max_thrust))

    fast.order(autopilot)
    for drone in (usual, fast):
        yard.tie(drone, yard.crate, length=3.0)
    target[2] = 4.5
    usual.order(GoTo((1, 50, 4.5), speed=0.5))
    yard.run(6)
    gaps = yard.watch(1, lambda: math.dist(*(owner.sees(yard.crate).position[0] for owner in (usual, fast))))
    assert fast.match.simulation.rate != usual.match.simulation.rate
    assert gaps.max() < 0.02 and fast.sees(yard.crate).position[0, 2] > 1 and not yard.counters["emergent_stand_ins"]


def test_a_respawn_lets_go_without_dragging_anyone(yard):
    a, b = lift(yard)
    b.match.world.find(b.id).respawn()
    b.order(Hold())
    speeds = yard.watch(3, lambda: np.linalg.norm(a.body.velocity))
    assert speeds.max() < 3 and not b.hitch.ties and b.body.landed[0] and len(a.match.simulation.joints) == 1
