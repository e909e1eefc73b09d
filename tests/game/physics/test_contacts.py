import dataclasses
import math

import msgspec
import numpy as np
import pytest
from pytest import approx

from digital_battle.game import Simulation
from digital_battle.game.commands import Drive, Land, Motors, Velocity
from digital_battle.game.vehicles import load_definition
from digital_battle.game.world import BOX, load_map

DRONE, ROVER = load_definition("quadcopter"), load_definition("rover")
BRICK = msgspec.structs.replace(load_definition("crate"), drag_area=0.0)


def flat_with(centre, half):
    box = np.zeros(1, BOX)
    box["centre"], box["half"] = centre, half
    return dataclasses.replace(load_map("flat"), boxes=box)


@pytest.mark.parametrize("rate", [30, 240, 1000])
def test_no_drone_passes_a_thin_wall_at_any_speed_or_attitude(rate):
    sim, rng = Simulation(flat_with((10, 0, 20), (0.05, 120, 20)), rate), np.random.default_rng(rate)
    drones = sim.spawn("quadcopter", np.column_stack([rng.uniform(7, 8, 40), np.linspace(-100, 100, 40), [20] * 40]))
    drones.place(rotation=rng.normal(size=(40, 4)), velocity=np.outer(np.linspace(10, 60, 40), [1, 0, 0]))
    sim.step(rate * 2 // 3)
    assert (drones.position[:, 0] < 10).all() and drones.crashed[4:].all()


def test_nothing_falls_through_the_village_or_off_its_edge():
    sim, rng = Simulation("desert-village"), np.random.default_rng(1)
    for kind in ("quadcopter", "rover", "crate"):
        xy = np.vstack([rng.uniform(-700, 700, (8, 2)), rng.uniform(-100, 100, (8, 2))])
        fleet = sim.spawn(kind, np.column_stack([xy, sim.map.top_at(xy) + 5]))
        fleet.place(rotation=rng.normal(size=(16, 4)), velocity=[5, 0, -55])
    bodies = sim.fleet()
    for _ in range(300):
        sim.step(2)
        assert (bodies.position[:, 2] > sim.map.height_at(bodies.position[:, :2])).all()
        assert np.linalg.norm(bodies.velocity, axis=1).max() < 57


@pytest.mark.parametrize("direction", [(1, 0, 0), (0, 0, 1)])
@pytest.mark.parametrize("speed", [8, 20, 45])
def test_drones_meeting_head_on_never_pass_through_each_other(direction, speed):
    sim, way = Simulation("flat"), np.array(direction)
    middles = np.array([[0, 5 * i, 100] for i in range(10)])
    gaps = np.linspace(2, 2.4, 10)[:, None] * way
    first, second = sim.spawn("quadcopter", middles - gaps), sim.spawn("quadcopter", middles + gaps)
    for fleet, sign in ((first, 1), (second, -1)):
        fleet.command(Motors([0, 0, 0, 0]))
        fleet.place(velocity=sign * speed * way)
    sim.step(round(240 * 3.5 / speed))
    assert ((first.velocity - second.velocity) @ way < speed).all()
    assert first.crashed.all() and second.crashed.all()


def test_a_collision_keeps_momentum_and_makes_no_energy():
    sim = Simulation("flat")
    light, heavy = sim.spawn(BRICK, [0, 0, 100]), sim.spawn(msgspec.structs.replace(BRICK, mass=7.0), [2, 0.1, 100])
    light.place(velocity=[9, 0, 0])
    sim.step(120)
    a, b = light.velocity[0, :2], heavy.velocity[0, :2]
    assert b[0] > 1 and BRICK.mass * a + 7 * b == approx([BRICK.mass * 9, 0], abs=1e-4)
    assert BRICK.mass * a @ a + 7 * b @ b < BRICK.mass * 81


def test_a_drone_handed_to_bullet_and_back_flies_the_same_path_as_one_left_free():
    paths, solvers = [], []
    for world in (flat_with((10, 1.45, 5), (2, 1, 5)), load_map("flat")):
        sim = Simulation(world)
        drone = sim.spawn("quadcopter", [0, 0, 5])
        drone.command(Velocity([4, 0, 0.1], yaw_rate=0.3))
        states = [(sim.step(), *drone.position[0], *drone.velocity[0], drone.island[0])[1:] for _ in range(1200)]
        paths.append(np.array(states)[:, :6])
        solvers.append(np.array(states)[:, 6] >= 0)
    assert np.count_nonzero(np.diff(solvers[0])) == 2 and not solvers[1].any()
    assert paths[0] == approx(paths[1], abs=1e-5)


def test_a_tumbling_body_keeps_its_angular_momentum():
    sim = Simulation("flat")
    brick = sim.spawn(msgspec.structs.replace(BRICK, inertia=(1.0, 2.0, 2.5)), [0, 0, 9000])
    brick.place(angular_velocity=[10, 20, 5])
    sim.step(4800)
    assert np.linalg.norm(brick.angular_velocity * (1, 2, 2.5)) == approx(np.linalg.norm([10, 40, 12.5]))


def test_slow_motion_far_from_the_origin_is_as_exact_as_near_it():
    sim = Simulation("flat")
    rovers = sim.spawn("rover", [[0, 0, 0], [5000, -5000, 0]])
    start = rovers.position
    rovers.command(Velocity([0.05, 0, 0]))
    sim.step(2400)
    near, far = (rovers.position - start)[:, 0]
    assert near > 0.4 and far == approx(near, abs=1e-4)


def test_a_crate_slides_as_far_as_friction_allows():
    sim = Simulation("flat")
    crate = sim.spawn(msgspec.structs.replace(BRICK, friction=0.4), [0, 0, 0])
    crate.place(velocity=[4, 0, 0])
    sim.step(480)
    assert crate.position[0, 0] == approx(4**2 / (2 * 0.4 * 9.81), rel=0.05) and crate.asleep[0]


def test_a_rover_stops_at_a_wall_and_shoves_a_crate():
    sim = Simulation(flat_with((30, 0, 2), (0.05, 5, 2)))
    rover, crate = sim.spawn("rover", [0, 0, 0]), sim.spawn("crate", [3, 0, 0])
    rover.command(Drive(1))
    sim.step(240 * 8)
    assert crate.position[0, 0] > 3.5 and rover.position[0, 0] < 30 - ROVER.size[0] / 2 + 0.01


def test_a_drone_lands_on_a_rover_rides_it_and_falls_when_it_is_removed():
    sim = Simulation("flat")
    rover, drone = sim.spawn("rover", [0, 0, 0]), sim.spawn("quadcopter", [0, 0, 1.2])
    drone.command(Land())
    sim.step(720)
    rover.command(Drive(0.3, 0.2))
    sim.step(960)
    rover.command(Drive(brake=0.3))
    sim.step(720)
    deck = [0, 0, (ROVER.size[2] + DRONE.size[2]) / 2]
    assert drone.position[0] - rover.position[0] == approx(deck, abs=0.05) and rover.position[0, 0] > 5
    assert drone.asleep[0] and drone.landed[0] and drone.island[0] == rover.island[0]
    rover.remove()
    sim.step(720)
    assert drone.position[0, 2] == approx(DRONE.rest_height, abs=0.01)


def test_a_remote_body_coasts_and_is_solid():
    sim = Simulation("flat")
    own, other = sim.spawn("quadcopter", [5, 0, 10]), sim.spawn("quadcopter", [0, 0, 10], remote=True)
    other.place(velocity=[3, 0, 0])
    sim.step(240)
    assert other.position[0] == approx([3, 0, 10])
    assert sim.cast_rays(own.position, [[-1, 0, 0]])[0] == approx(2 - DRONE.size[0] / 2)
    sim.step(130)
    assert own.velocity[0, 0] > 1


def test_islands_match_a_search_of_all_pairs():
    sim, rng = Simulation("flat"), np.random.default_rng(2)
    points = rng.uniform(-6, 6, (400, 3)) + np.array([0, 0, 50])
    drones = sim.spawn("quadcopter", points)
    sim.step()
    reaches = np.linalg.norm(points[:, None] - points, axis=2) < math.hypot(*DRONE.size) + 0.05
    for _ in range(8):
        reaches = reaches @ reaches
    island = drones.island
    assert ((island >= 0) == (reaches.sum(axis=1) > 1)).all()
    assert ((island[:, None] == island) == reaches)[island >= 0].all()


def test_spawning_inside_a_building_rests_on_its_roof_and_under_an_awning_stays_under_it():
    sim = Simulation(flat_with((0, 0, 3), (5, 5, 0.5)))
    drones = sim.spawn("quadcopter", [[0, 0, -9], [2, 0, 3], [4, 0, 30]], on_ground=True)
    assert drones.position[:, 2] - DRONE.rest_height == approx([0, 3.5, 3.5])
