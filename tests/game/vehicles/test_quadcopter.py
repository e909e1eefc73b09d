import math

import msgspec
import numpy as np
import pytest
from pytest import approx

from digital_battle.game import Simulation
from digital_battle.game.commands import Attitude, Hold, Land, Motors, Rates, Sticks, Velocity
from digital_battle.game.vehicles import load_definition

G, RHO = 9.81, 1.225
SPEC = load_definition("quadcopter")
HOVER = math.sqrt(SPEC.mass * G / (4 * SPEC.max_thrust))


def airborne(height=50, rate=500, **changes):
    sim = Simulation("flat", rate)
    return sim, sim.spawn(msgspec.structs.replace(SPEC, **changes), [[0, 0, height]])


def test_hover_thrust_equals_weight():
    sim, drone = airborne()
    sim.step(2500)
    assert SPEC.max_thrust * np.square(drone.actuators).sum() == approx(SPEC.mass * G)
    assert drone.position[0] == approx([0, 0, 50], abs=1e-6)
    assert drone.specific_force[0] == approx([0, 0, G], abs=1e-6)


def test_free_fall_follows_galileo_and_feels_nothing():
    sim, drone = airborne(drag_area=0.0, motor_lag=1e-6)
    drone.command(Motors([0, 0, 0, 0]))
    sim.step(1000)
    assert drone.velocity[0, 2] == approx(-G * 2)
    assert 50 - drone.position[0, 2] == approx(G * 2**2 / 2, rel=2e-3)
    assert drone.specific_force[0] == approx([0, 0, 0], abs=1e-9)


def test_terminal_speed_balances_drag_and_weight():
    sim, drone = airborne(2000)
    drone.command(Motors([0, 0, 0, 0]))
    sim.step(15_000)
    assert -drone.velocity[0, 2] == approx(math.sqrt(2 * SPEC.mass * G / (RHO * SPEC.drag_area)), rel=1e-4)


def test_motors_cover_63_percent_of_a_step_in_one_time_constant():
    sim, drone = airborne()
    drone.command(Motors([1, 1, 1, 1]))
    sim.step(round(SPEC.motor_lag * 500))
    assert (drone.actuators[0] - HOVER) / (1 - HOVER) == approx(1 - math.exp(-1))


@pytest.mark.parametrize(("motor", "signs"), [(0, (-1, -1, -1)), (1, (1, 1, -1)), (2, (1, -1, 1)), (3, (-1, 1, 1))])
def test_each_motor_turns_the_body_as_in_ardupilots_x_frame(motor, signs):
    sim, drone = airborne(motor_lag=1e-6)
    drone.command(Motors(np.eye(4)[motor]))
    sim.step(1)
    levers = np.array([SPEC.arm / math.sqrt(2), SPEC.arm / math.sqrt(2), SPEC.torque_per_thrust])
    assert drone.angular_velocity[0] * 500 == approx(signs * levers * SPEC.max_thrust / SPEC.inertia)


def test_hovering_drains_the_battery_at_the_rotors_power_and_then_it_falls():
    sim, drone = airborne(battery_capacity=0.2)
    endurance = 0.2 * 3600 / (SPEC.max_power * HOVER**3)
    sim.step(round(endurance / 2 * 500))
    assert drone.battery[0] == approx(0.5, abs=1e-3)
    sim.step(round((endurance / 2 + 6) * 500))
    assert drone.battery[0] == 0 and drone.crashed[0]


def test_steady_flight_leans_as_far_as_drag_demands():
    sim, drone = airborne()
    drone.command(Velocity([15, 0, 0]))
    sim.step(5000)
    w, _, y, _ = drone.rotation[0]
    assert drone.velocity[0] == approx([15, 0, 0], abs=0.01)
    assert math.tan(2 * math.atan2(y, w)) == approx(RHO * SPEC.drag_area * 15**2 / 2 / (SPEC.mass * G), rel=0.01)


@pytest.mark.parametrize("rate", [30, 240, 1200])
def test_go_to_arrives_at_the_given_speed_and_heading_without_overshoot(rate):
    sim, drone = airborne(rate=rate)
    drone.fly_to([30, 0, 55], speed=5, heading=-2.5)
    path = np.array([(sim.step(rate // 10), drone.position[0])[1] for _ in range(120)])
    assert path[-1] == approx([30, 0, 55], abs=0.01) and drone.heading[0] == approx(-2.5, abs=0.01)
    assert path[:, 0].max() < 30.1
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() * 10 == approx(5, rel=0.05)


def test_sticks_fly_in_the_drones_own_directions_and_centred_sticks_hold_position():
    sim = Simulation("flat")
    drone = sim.spawn("quadcopter", [[0, 0, 20]], headings=math.pi / 2)
    drone.command(Sticks(forward=0.5, left=0.25, up=0.2))
    sim.step(1200)
    assert drone.velocity[0] == approx([-2, 4, 1], abs=0.02)
    drone.command(Sticks(turn=0.5))
    sim.step(960)
    stopped = drone.position
    assert drone.angular_velocity[0, 2] == approx(SPEC.max_yaw_rate / 2, rel=0.02)
    drone.command(Sticks())
    drone.place(velocity=[2, 0, -1])
    sim.step(240 * 60)
    assert drone.position == approx(stopped, abs=0.02)


def test_attitude_and_rates_are_tracked():
    sim, drone = airborne(500)
    wanted = np.array([0.9, 0.1, -0.2, 0.3]) / np.linalg.norm([0.9, 0.1, -0.2, 0.3])
    drone.command(Attitude(wanted, 0.5))
    sim.step(1500)
    assert drone.rotation[0] == approx(wanted, abs=1e-3)
    assert np.square(drone.actuators).mean() == approx(0.5, abs=1e-3)
    drone.command(Rates([1, -2, 0.5], 0.4))
    sim.step(500)
    assert drone.angular_velocity[0] == approx([1, -2, 0.5], abs=0.05)


def test_it_rights_itself_from_any_attitude():
    sim, rng = Simulation("flat"), np.random.default_rng(0)
    drones = sim.spawn("quadcopter", [[30 * i, 0, 60] for i in range(40)])
    drones.place(rotation=[[0, 1, 0, 0], *rng.normal(size=(39, 4))], angular_velocity=rng.normal(size=(40, 3)) * 3)
    sim.step(1200)
    assert np.abs(drones.velocity).max() < 0.05 and drones.position[:, 2].min() > 54


@pytest.mark.parametrize("idle", [Hold(), Land(), Sticks(), Sticks(forward=1, up=-1), Velocity([0, 0, 0])])
def test_on_the_ground_it_waits_with_motors_off(idle):
    sim, drone = airborne(0)
    drone.command(idle)
    sim.step(1000)
    assert drone.landed[0] and drone.asleep[0] and not drone.actuators.any() and drone.battery[0] == 1
    assert drone.specific_force[0] == approx([0, 0, G])


def test_64_take_offs_begin_on_one_tick_and_all_land_again_unharmed():
    sim = Simulation("flat")
    drones = sim.spawn("quadcopter", sim.map.start_points(64)[0], on_ground=True)
    resting = drones.position
    drones.fly_to(resting + np.array([0, 0, 8]))
    while not (risen := drones.position[:, 2] > resting[:, 2] + 0.01).any():
        sim.step()
    assert risen.all()
    sim.step(1200)
    assert not drones.landed.any()
    drones.command(Land())
    sim.step(1700)
    assert drones.landed.all() and drones.asleep.all() and not drones.crashed.any() and not drones.actuators.any()
    assert drones.position == approx(resting, abs=0.02)


def test_it_takes_off_for_a_far_point_at_ground_level_and_lands_there():
    sim, drone = airborne(0)
    drone.fly_to([20, 0, 0])
    sim.step(6000)
    assert drone.position[0] == approx([20, 0, SPEC.rest_height], abs=0.5)
    assert drone.landed[0] and not drone.crashed[0]


@pytest.mark.parametrize(("share", "wrecked"), [(0.7, False), (1.2, True)])
def test_a_fall_past_the_crash_speed_wrecks_it_until_reset(share, wrecked):
    sim, drone = airborne((share * SPEC.crash_speed) ** 2 / (2 * G) + SPEC.rest_height, motor_lag=1e-3)
    drone.command(Motors([0, 0, 0, 0]))
    sim.step(1000)
    drone.fly_to([0, 0, 5])
    sim.step(2000)
    assert drone.crashed[0] == wrecked == (drone.position[0, 2] < 1)
    drone.reset([0, 0, 3])
    sim.step(500)
    assert not drone.crashed[0] and drone.position[0] == approx([0, 0, 3])
