"""Walking, routes, and robots keeping clear."""

import math

import numpy as np
import pytest
from pytest import approx

from digital_battle.game import Simulation
from digital_battle.game.brains.brain import Senses
from digital_battle.game.commands import GoTo, Hold, Sticks, Velocity
from digital_battle.game.people.console import Steering
from digital_battle.game.people.navigation import KEEP_CLEAR, obey
from digital_battle.game.people.routes import CLEARANCE, routes_of
from digital_battle.game.world import load_map
from digital_battle.game.world.boxes import gaps


def test_a_walker_gains_speed_at_its_acceleration_and_stops_where_it_is_sent():
    sim = Simulation("flat")
    walker = sim.spawn("walker", (0, 0, 0), on_ground=True)
    walker.command(Velocity((2, 0, 0)))
    sim.step(48)
    assert walker.velocity[0, 0] == approx(7 * 0.2, abs=0.1)
    walker.command(GoTo((3, 4, 0), heading=2.0))
    sim.step(1200)
    assert walker.position[0] == approx((3, 4, 0.85), abs=0.03) and walker.heading[0] == approx(2, abs=0.02)


def test_a_wall_stops_a_walker_upright_and_a_slope_does_not_move_one():
    sim = Simulation("desert-village")
    walker = sim.spawn("walker", (0, 0, 0), math.pi / 2, on_ground=True)
    bearing = next(b for b in np.arange(0, 6, 0.1) if sim.map.cast_rays((0, 0, 2), (np.cos(b), np.sin(b), 0), 50) < 50)
    walker.command(Velocity((4 * math.cos(bearing), 4 * math.sin(bearing), 0)))
    for _ in range(200):
        sim.step(24)
        low = sim.map.boxes[sim.map.boxes["centre"][:, 2] - sim.map.boxes["half"][:, 2] < walker.position[0, 2]]
        assert gaps(low, walker.position[:, :2]).min() > 0.15 and np.hypot(*walker.rotation[0, 1:3]) < 0.01
    assert np.linalg.norm(walker.position[0]) > 30
    walker.command(Hold())
    sim.step(240)
    rest = walker.position
    sim.step(2400)
    assert walker.position == approx(rest, abs=0.01)


def test_a_crate_that_is_clamped_while_it_lies_on_a_deck_stays_square():
    sim = Simulation("flat")
    rover = sim.spawn("rover", (0, 0, 0), 3.44, on_ground=True)
    crate = sim.spawn("crate", (0, 0, 0.76), 3.44)
    sim.step(30)
    sim.attach("clamp", rover, crate)
    twists = []
    for sticks in [Sticks(0.05, 1)] * 30 + [Sticks(-0.4, -1)] * 30:
        rover.command(sticks)
        sim.step(24)
        twists.append(2 * math.acos(min(abs(rover.rotation[0] @ crate.rotation[0]), 1)))
    assert math.degrees(max(twists)) < 0.2


def test_a_rovers_range_finder_sees_a_person():
    sim = Simulation("flat")
    rover = sim.spawn("rover", (0, 0, 0), on_ground=True)
    sim.spawn("walker", (6, 0, 0), on_ground=True, remote=True).place((6, 0, 0.85))
    assert Senses(sim, rover).read("range-finder").distance == approx(6 - 0.75 - 0.22, abs=0.1)


@pytest.mark.parametrize(("kind", "height"), [("rover", 0.0), ("quadcopter", 1.2)])
@pytest.mark.parametrize("aside", [0.0, 0.7])
def test_full_stick_at_a_person_never_takes_a_robot_into_their_space(kind, height, aside):
    sim = Simulation("flat")
    robot, person = sim.spawn(kind, (0, 0, height)), np.array([25, aside, 0.85])
    senses, distances = Senses(sim, robot), []
    for _ in range(15 * 16):
        robot.command(obey(Steering(1.0), senses, [person]))
        sim.step(16)
        distances.append(math.dist(senses.position[:2], person[:2]))
    assert KEEP_CLEAR - 0.35 < min(distances) < KEEP_CLEAR + 1


def test_routes_stay_clear_of_walls_and_end_as_near_as_they_can():
    village, random = load_map("desert-village"), np.random.default_rng(0)
    routes = routes_of(village, 100)
    boxes = village.boxes
    low = boxes[boxes["centre"][:, 2] - boxes["half"][:, 2] < village.height_at(boxes["centre"][:, :2]) + 1]
    for goal in [*random.uniform(-90, 90, (8, 2)), np.array([1e4, 0])]:
        path = routes.between(np.zeros(2), goal)
        assert gaps(low, path).min() >= CLEARANCE and np.abs(np.diff(path, axis=0)).max() <= 1
        assert math.dist(path[-1], goal.clip(-100, 100)) < (1 if routes.reaches(goal) else 12)
    detour = routes.between(np.zeros(2), np.array([20, 0]), avoid=[np.array([10, 0])])
    assert np.linalg.norm(detour - (10, 0), axis=1).min() > KEEP_CLEAR
