import math

import msgspec
import numpy as np
import pytest
from pytest import approx

from digital_battle.game import Simulation
from digital_battle.game.commands import Drive, GoTo, Hold, Sticks, Velocity
from digital_battle.game.vehicles import load_definition

SPEC = load_definition("rover")


def parked(rate=240, **changes):
    sim = Simulation("flat", rate)
    return sim, sim.spawn(msgspec.structs.replace(SPEC, **changes), [[0, 0, 0]])


@pytest.mark.parametrize(("steering", "rate"), [(1, 240), (-0.4, 1000)])
def test_turning_circle_follows_ackermann(steering, rate):
    sim, rover = parked(rate)
    rover.command(Drive(0.15, steering))
    sim.step(4 * rate)
    rear_axle_radius = rover.actuators[0, 1] / rover.angular_velocity[0, 2]
    assert rear_axle_radius == approx(SPEC.wheelbase / math.tan(steering * SPEC.max_steering), rel=0.02)


def test_suspension_bounces_at_its_frequency():
    sim, rover = parked(1000, suspension_damping=0.05)
    rover.place([0, 0, SPEC.ride_height + 0.03])
    climb = np.array([(sim.step(), rover.velocity[0, 2])[1] for _ in range(1700)])
    bottoms = np.flatnonzero((climb[:-1] < 0) & (climb[1:] >= 0))
    assert 1000 / np.diff(bottoms).mean() == approx(SPEC.suspension_frequency, rel=0.02)


def test_braking_distance_is_kinetic_energy_over_force():
    sim, rover = parked(drag_area=0.0, max_force=1e-6)
    rover.place(velocity=[6, 0, 0])
    rover.command(Drive(brake=1))
    sim.step(720)
    force = SPEC.max_brake + SPEC.rolling_resistance * SPEC.mass * 9.81
    assert rover.position[0, 0] == approx(SPEC.mass * 6**2 / 2 / force, rel=0.03)
    assert rover.asleep[0] and rover.landed[0]


@pytest.mark.parametrize("target", [(20, 10), (-15, 0), (0.5, 1.5), (0, -1), (-1.5, 0.2)])
def test_go_to_reaches_points_ahead_behind_and_inside_the_turning_circle(target):
    sim, rover = parked()
    rover.command(GoTo([*target, 50]))
    sim.step(240 * 14)
    assert math.dist(rover.position[0, :2], target) < 0.5 and rover.asleep[0]


def test_it_follows_a_world_velocity():
    sim, rover = parked()
    rover.command(Velocity([-2, 2, 9]))
    sim.step(240 * 8)
    assert rover.velocity[0] == approx([-2, 2, 0], abs=0.03)


def test_full_sticks_turn_left_without_rolling_it_and_centred_sticks_stop_it():
    sim, rover = parked()
    rover.command(Sticks(forward=1))
    sim.step(960)
    assert rover.velocity[0, 0] == approx(SPEC.max_speed, rel=0.03)
    rover.command(Sticks(forward=1, left=1))
    sim.step(960)
    assert rover.angular_velocity[0, 2] > 0.4 and not rover.crashed[0]
    rover.command(Sticks())
    sim.step(720)
    assert rover.asleep[0]


def test_it_holds_still_on_a_hill():
    sim = Simulation("desert-village")
    spots = np.random.default_rng(0).uniform(-400, 400, (500, 2))
    rises = [
        [sim.map.height_at(spots + way * step) - sim.map.height_at(spots) for step in np.eye(2)] for way in (1, -1)
    ]
    slopes = np.linalg.norm(rises, axis=1)  # on both sides, to leave out gullies
    spots = spots[((slopes > 0.2) & (slopes < 0.3)).all(axis=0)][:4]
    rovers = sim.spawn("rover", np.column_stack([spots, sim.map.top_at(spots) + 0.8]))
    rovers.command(Hold())
    sim.step(960)
    assert len(rovers) == 4 and rovers.asleep.all()
    assert rovers.position[:, :2] == approx(spots, abs=1)


def test_it_drives_round_the_village():
    sim = Simulation("desert-village")
    road = sim.map.circuits[0]
    rover = sim.spawn("rover", [*road[0], 0], math.atan2(*(road[1] - road[0])[::-1]), on_ground=True)
    reached = 0
    for _ in range(300):
        reached += math.dist(rover.position[0, :2], road[reached % len(road)]) < 6
        rover.command(GoTo([*road[reached % len(road)], 0], speed=8))
        sim.step(24)
    assert np.linalg.norm(np.diff(road[:reached], axis=0), axis=1).sum() > 100 and not rover.crashed[0]
