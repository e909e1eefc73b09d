import subprocess
import sys

import numpy as np
import pytest

from digital_battle.game import Senses, Simulation, registry
from digital_battle.game.sensors import Sensors

BUILT_IN = [(kind, name) for kind in ("quadcopter", "rover") for name in registry.names("sensors") if name != "camera"]


def flight(kind, name, seed=0, every=1, number=None):
    """Readings at ticks 48 and 96, by someone who reads every so many ticks."""
    simulation = Simulation("desert-village", seed=seed)
    sensors = Sensors(simulation, simulation.spawn(kind, [(-7, 0, 2)], headings=np.pi / 2), number)
    readings = []
    while simulation.tick < 96:
        simulation.step(every)
        reading = sensors.read(name)
        if simulation.tick % 48 == 0:
            readings.append(np.concatenate([np.ravel(field) for field in reading]))
    return np.array(readings)


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_noise_depends_on_the_seed_and_the_vehicle_but_not_on_who_reads(kind, name):
    first = flight(kind, name)
    assert first[:, 0].tolist() == [0.2, 0.4]
    assert np.array_equal(first, flight(kind, name, every=48))
    assert not np.array_equal(first, flight(kind, name, seed=1))
    assert not np.array_equal(first, flight(kind, name, number=2))


def test_stamps_are_simulation_time_at_the_sensors_rate_and_stop_on_pause(carrier):
    simulation, _, sensors = carrier({"kind": "gps", "rate": 10})
    stamps = set()
    for _ in range(240):
        stamps.add(sensors.read("gps").time)
        assert sensors.read("gps") is sensors.read("gps")
        simulation.step()
    np.testing.assert_allclose(sorted(stamps), np.arange(10) / 10)


def test_noise_is_white_about_a_constant_bias(carrier):
    simulation, _, sensors = carrier({"kind": "imu", "gyro_noise": 0.01, "gyro_bias": 1.0})
    spins = np.array([simulation.step() or sensors.read("imu").angular_velocity for _ in range(3000)])
    errors = spins - spins.mean(axis=0)
    assert np.linalg.norm(spins.mean(axis=0)) > 0.1
    np.testing.assert_allclose(errors.std(axis=0), 0.01, rtol=0.05)
    assert max(abs(np.corrcoef(errors[:-lag, 0], errors[lag:, 0])[0, 1]) for lag in (1, 2, 128)) < 0.07


def test_reading_sensors_leaves_the_physics_alone():
    hashes = set()
    for names in ([], ["imu", "gps", "lidar"]):
        simulation = Simulation("flat")
        senses = Senses(simulation, simulation.spawn("quadcopter", [(0, 0, 5)]))
        senses.vehicle.fly_to((9, 9, 9))
        for _ in range(50):
            simulation.step(4)
            assert all(senses.read(name).time <= senses.time for name in names)
        hashes.add(simulation.state_hash())
    assert len(hashes) == 1


def test_a_users_package_adds_a_sensor_and_unread_ones_are_never_made(tmp_path):
    (tmp_path / "probe-1.dist-info").mkdir()
    (tmp_path / "probe-1.dist-info/METADATA").write_text("Name: probe\nVersion: 1\n")
    (tmp_path / "probe-1.dist-info/entry_points.txt").write_text("[digital_battle.sensors]\nprobe = probe:Probe\n")
    (tmp_path / "probe.py").write_text(
        "from digital_battle.game.sensors import Sensor\n"
        "class Probe(Sensor):\n"
        "    def measure(self):\n"
        "        print('measured')\n"
        "        return self.pose()[0][2]\n"
    )
    (tmp_path / "box.toml").write_text(
        'version = 1\nkind = "crate"\nmass = 1\nsize = [1, 1, 1]\n'
        'sensors = [{kind = "probe", position = [0, 0, 2]}, {kind = "camera"}]\n'
    )
    script = (
        "import sys\n"
        "from digital_battle.game import Senses, Simulation\n"
        "simulation = Simulation('flat')\n"
        "senses = Senses(simulation, simulation.spawn('box.toml', [(0, 0, 0)], on_ground=True))\n"
        "print(senses.sensors.names)\n"
        "simulation.step(100)\n"
        "print(round(senses.read('probe'), 1), 'digital_battle.game.view' in sys.modules)\n"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.splitlines() == ["['probe', 'camera']", "measured", "2.5 False"], run.stderr


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        ([{"kind": "lidr"}], "sensor 1.*Did you mean 'lidar'"),
        ([{}], "sensor 1, at `kind`"),
        ([{"kind": "imu"}, {"kind": "gps", "rat": 5}], "sensor 2.*Did you mean 'rate'"),
        ([{"kind": "gps", "rate": 0}], "rate"),
        ([{"kind": "gps", "position": [0, float("nan"), 0]}], "finite"),
        ([{"kind": "gps"}, {"kind": "gps"}], "already a sensor named 'gps'"),
        ([{"kind": "lidar", "channels": 256, "samples": 10_000}], "the limit is 300,000"),
        ([{"kind": "lidar", "min_range": 200}], "max_range must be above min_range"),
        ([{"kind": "lidar", "elevation": [-15, 15]}], "elevation"),
        ([{"kind": "imu"}] * 33, "the limit is 32"),
    ],
)
def test_bad_settings_are_named(carrier, tables, complaint):
    with pytest.raises(ValueError, match=complaint):
        carrier(*tables)


def test_a_wrong_name_a_whole_fleet_and_a_removed_vehicle_are_refused(carrier):
    simulation, drone, sensors = carrier({"kind": "gps"})
    with pytest.raises(ValueError, match="Did you mean 'gps'"):
        sensors.read("GPS")
    with pytest.raises(ValueError, match="one vehicle, not 2"):
        Sensors(simulation, simulation.spawn("crate", [(5, 0, 1), (9, 0, 1)]))
    drone.remove()
    with pytest.raises(ValueError, match="removed"):
        sensors.read("gps")
