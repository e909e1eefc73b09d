import subprocess
import sys

import numpy as np
import pytest

from digital_battle.game.sensors.camera import Label
from digital_battle.game.sensors.renderer import shared_renderer
from digital_battle.game.sensors.sensor import from_angles
from digital_battle.game.world import build_map

RED_WALL = {"at": (21, 0), "size": (2, 20, 20), "colour": (0.9, 0.1, 0.1)}
YARD = build_map({"blocks": [RED_WALL], "roads": [{"points": [(12, -50), (12, 50)], "kind": "road"}]}, "yard")
CAMERA = {"kind": "camera"}


def test_a_wall_appears_where_a_pinhole_puts_it(carrier):
    """With a 90 degree view 320 wide, the focal length is 160 pixels, so a metre at 20 m is 8 pixels."""
    frame = carrier(CAMERA, at=(0, -5, 15), map=YARD)[2].read("camera")
    assert frame.colour.shape == (240, 320, 3) and frame.labels is None
    wall = np.zeros((240, 320), bool)
    wall[120 - 40 : 120 + 120, 160 - 120 : 160 + 40] = True
    wall[230:] = False  # grass grows at its foot
    assert np.array_equal(np.abs(frame.depth[:230] - 20) < 0.01, wall[:230])
    red, _, blue = frame.colour.astype(int).transpose(2, 0, 1)
    assert (red[wall] > 2 * blue[wall]).all()
    assert np.isinf(frame.depth[:60]).all() and (blue[:30] > red[:30]).mean() > 0.5


def test_depth_from_a_tilted_drone_agrees_with_rays_in_the_village(carrier):
    table = CAMERA | {"position": (0.2, 0.1, 0), "orientation": (0.1, 0.4, -0.2)}
    simulation, drone, sensors = carrier(table, at=(-5, 45, 12), map="desert-village")
    drone.place(rotation=from_angles(0.2, -0.1, 1.9))
    frame = sensors.read("camera")
    sights = frame.world_points[frame.depth < 80] - frame.position
    errors = simulation.map.cast_rays(frame.position, sights) - np.linalg.norm(sights, axis=1)
    # The rest are leaves and trim, which are drawn but not solid.
    assert len(sights) > 30_000 and np.mean(np.abs(errors) < 0.03) > 0.9


def test_segmentation_names_each_thing_and_each_players_vehicle(carrier):
    simulation, _, sensors = carrier(CAMERA | {"segmentation": True}, at=(0, 0, 2), map=YARD)
    simulation.spawn("crate", [(-9, 2 * y, 5) for y in range(300)]).remove()
    rover = simulation.spawn("rover", [(6, 3, 0)], on_ground=True)
    drone = simulation.spawn("quadcopter", [(2, -1, 2.3)], remote=True)
    frame = sensors.read("camera")
    points = frame.world_points
    assert set(np.unique(frame.labels)) == set(Label)
    assert np.array_equal(frame.labels == Label.SKY, np.isinf(frame.depth))
    assert np.array_equal(frame.labels == Label.VEHICLE, frame.ids > 0)
    for vehicle in (rover, drone):
        shown = points[frame.ids == vehicle.ids[0]]
        assert len(shown) > 50 and np.linalg.norm(shown - vehicle.position, axis=1).max() < 1.5
    assert np.abs(points[frame.labels == Label.ROAD][:, 0] - 12).max() < 2.2
    assert np.abs(points[frame.labels == Label.GROUND][:, 2]).max() < 0.05
    assert frame.labels[100, 160] == Label.SCENERY
    sensors.forget()
    assert np.array_equal(sensors.read("camera").colour, frame.colour)


def test_a_gimbal_holds_the_horizon_and_turns_at_its_rate(carrier):
    simulation, drone, sensors = carrier(CAMERA | {"gimbal": True, "gimbal_rate": 1.0}, at=(0, 40, 10), map=YARD)
    drone.place(rotation=from_angles(0.5, 0.3, np.pi))
    sky = np.isinf(sensors.read("camera").depth)
    assert sky[:119].all() and not sky[121:].any()
    sensors["camera"].point(np.pi / 2)
    simulation.step(240)
    frame = sensors.read("camera")
    assert frame.depth[119:121, 159:161].mean() == pytest.approx(frame.position[2] / np.sin(1.0), rel=1e-3)
    simulation.step(240)
    frame = sensors.read("camera")
    assert np.median(frame.depth) == pytest.approx(frame.position[2], abs=0.01)
    with pytest.raises(ValueError, match="finite"):
        sensors["camera"].point(np.nan)
    with pytest.raises(ValueError, match="gimbal = true"):
        carrier(CAMERA)[2]["camera"].point(1.0)


def test_a_delayed_camera_gives_the_same_pictures_one_period_later(carrier):
    camera = CAMERA | {"rate": 20}
    simulation, drone, sensors = carrier(camera, camera | {"name": "late", "delayed": True}, map=YARD)
    drone.fly_to((9, 5, 12))
    prompt, late = [], []
    for _ in range(4):
        prompt.append(sensors.read("camera"))
        late.append(sensors.read("late"))
        simulation.step(12)
    assert [frame.time for frame in late] == [0, 0, 0.05, 0.1]
    assert np.array_equal(late[3].depth, prompt[2].depth) and not np.array_equal(late[3].depth, prompt[3].depth)
    simulation.step(120)
    assert sensors.read("late").time == simulation.time


def test_noise_is_seeded_and_has_the_deviations_asked_for(carrier):
    noisy = CAMERA | {"colour_noise": 4, "depth_noise": 0.02}
    clean, first, again = (carrier(table, map=YARD)[2].read("camera") for table in (CAMERA, noisy, noisy))
    wall = np.abs(clean.depth - 20) < 0.01
    assert np.array_equal(first.colour, again.colour) and np.array_equal(first.depth, again.depth)
    assert (first.colour[wall, 1] - clean.colour[wall, 1].astype(float)).std() == pytest.approx(4, rel=0.05)
    assert first.depth[wall].std() == pytest.approx(0.4, rel=0.05)


def test_more_sizes_than_the_renderer_keeps_all_work(carrier):
    sizes = [(9 + 2 * n, 15) for n in range(7)]
    tables = [CAMERA | {"name": str(size), "size": size} for size in sizes]
    sensors = carrier(*tables, map=YARD)[2]
    for width, height in [*sizes, sizes[1], sizes[0]]:
        sensors.forget()
        depth = sensors.read(str((width, height))).depth
        assert depth.shape == (height, width) and depth[7, width // 2] == pytest.approx(20, abs=0.01)


def test_a_dead_renderer_is_reported_once_and_replaced(carrier):
    sensors = carrier(CAMERA, map=YARD)[2]
    before = sensors.read("camera")
    shared_renderer().process.kill()
    sensors.forget()
    with pytest.raises(ValueError, match="draws camera pictures ended"):
        sensors.read("camera")
    assert np.array_equal(sensors.read("camera").depth, before.depth)


def test_a_camera_works_on_another_thread_while_a_window_draws(display, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('a user file shadowed a library')")
    script = (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "from digital_battle.game import Senses, Simulation\n"
        "from digital_battle.game.view.graphics import open_window\n"
        "simulation = Simulation('flat')\n"
        "senses = Senses(simulation, simulation.spawn('quadcopter', [(0, 0, 7)]))\n"
        "def look():\n"
        "    senses.sensors['camera'].point(2.0)\n"
        "    simulation.step(240)\n"
        "    return senses.read('camera').depth[120, 160]\n"
        "window, depth = open_window('test'), ThreadPoolExecutor().submit(look)\n"
        "while not depth.done():\n"
        "    window.engine.render_frame()\n"
        "print(f'{depth.result():.1f}')\n"
    )
    run = subprocess.run(
        [sys.executable, "-P", "-c", script], env=display, cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.stdout.strip(), run.returncode) == ("7.0", 0), run.stderr
