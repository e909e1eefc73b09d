import numpy as np
import pytest

from digital_battle.game.sensors.navigation import earth_field
from digital_battle.game.world.geodesy import Geodetic

EXACT_IMU = {"kind": "imu", "acceleration_noise": 0, "gyro_noise": 0}
EXACT_GPS = {"kind": "gps", "horizontal_noise": 0, "vertical_noise": 0, "velocity_noise": 0}
FACING_NORTH = np.sqrt(0.5), 0, 0, np.sqrt(0.5)


def test_an_imu_feels_its_weight_in_a_hover_and_nothing_in_free_fall(carrier):
    for kind, ticks, felt in (("quadcopter", 1200, 9.81), ("crate", 5, 0)):
        simulation, _, sensors = carrier(EXACT_IMU, kind=kind)
        simulation.step(ticks)
        np.testing.assert_allclose(sensors.read("imu").acceleration, (0, 0, felt), atol=0.02)


def test_an_imu_reads_in_the_axes_of_its_mount(carrier):
    simulation, drone, sensors = carrier(EXACT_IMU | {"orientation": (0, np.pi / 2, 0)})
    simulation.step(1200)
    drone.place(angular_velocity=(0.1, 0.2, 0.3))
    # Its x axis points down, and its z axis forward.
    np.testing.assert_allclose(sensors.read("imu").acceleration, (-9.81, 0, 0), atol=0.02)
    np.testing.assert_allclose(sensors.read("imu").angular_velocity, (-0.3, 0.2, 0.1))


def test_an_imu_off_centre_feels_the_acceleration_of_its_own_point(carrier):
    """Against the second difference of that point's path, on a drone that is turning hard."""
    simulation, drone, sensors = carrier(EXACT_IMU | {"position": (0.5, 0, 0)}, rate=1000)
    drone.fly_to((0, 0, 10), heading=2.0)
    path, felt, headings = [], [], []
    for _ in range(600):
        simulation.step()
        path.append(sensors["imu"].pose()[0])
        felt.append(sensors.read("imu").acceleration)
        headings.append(drone.heading[0])
    east, north, _ = np.diff(path, 2, axis=0).T * 1000**2
    cos, sin = np.cos(headings[1:-1]), np.sin(headings[1:-1])
    expected = np.column_stack([cos * east + sin * north, cos * north - sin * east])
    assert np.abs(expected).max(axis=0).min() > 0.5
    np.testing.assert_allclose(np.array(felt)[2:, :2], expected, atol=0.15)


def test_gps_agrees_with_each_vehicles_place_in_one_world_frame(carrier):
    """At latitude 30.2 a degree is 110,856 m north and 96,293 m east, by the WGS 84 series."""
    for at in ((0, 0, 10), (300, -200, 25)):
        _, drone, sensors = carrier(EXACT_GPS, at=at)
        drone.place(velocity=(1, 2, 3))
        fix = sensors.read("gps")
        metres = (fix.longitude + 5.6) * 96_293, (fix.latitude - 30.2) * 110_856, fix.altitude
        np.testing.assert_allclose(metres, at, atol=0.01)
        np.testing.assert_allclose(fix.velocity, (1, 2, 3))


def test_a_gps_antenna_swings_with_the_body(carrier):
    simulation, drone, sensors = carrier(EXACT_GPS | {"position": (2, 0, 0)})
    drone.place(rotation=FACING_NORTH, angular_velocity=(0, 0, 1))
    fix = sensors.read("gps")
    np.testing.assert_allclose(simulation.map.from_geodetic(fix[1:4]), (0, 2, 10), atol=1e-6)
    np.testing.assert_allclose(fix.velocity, (-2, 0, 0), atol=1e-9)


@pytest.mark.parametrize(("altitude", "pascals", "celsius"), [(1000, 89_874.6, 8.5), (5000, 54_019.9, -17.5)])
def test_the_barometer_follows_the_standard_atmosphere_table(carrier, altitude, pascals, celsius):
    _, _, sensors = carrier({"kind": "barometer", "noise": 0}, at=(0, 0, altitude - 720), map="desert-village")
    assert sensors.read("barometer")[1:] == pytest.approx((pascals, celsius, altitude), abs=0.2)


def test_the_earths_field_dips_towards_the_nearer_pole():
    for latitude, upwards in ((50, -1), (-50, 1)):
        east, north, up = earth_field(Geodetic(latitude, 0, 0))
        assert north > abs(east) and up * upwards > north and 2e-5 < np.linalg.norm((east, north, up)) < 7e-5


def test_the_magnetometer_finds_north(carrier):
    simulation, drone, sensors = carrier({"kind": "magnetometer", "noise": 0})
    east, north, up = earth_field(simulation.map.origin)
    np.testing.assert_allclose(sensors.read("magnetometer").field, (east, north, up))
    drone.place(rotation=FACING_NORTH)
    sensors.forget()
    np.testing.assert_allclose(sensors.read("magnetometer").field, (north, -east, up))
