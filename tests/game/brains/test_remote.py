import logging
import math
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import zmq
from msgspec import msgpack

from digital_battle.game import commands, connect
from digital_battle.game.brains.client import SessionEnded, Stuck
from digital_battle.game.brains.protocol import COMMANDS
from digital_battle.game.brains.remote import ZmqBrain
from digital_battle.game.commands import Velocity
from digital_battle.game.session.launching import Launch

EXAMPLES = Path(__file__).parents[3] / "examples" / "brains"
AGES = 600  # patience that a loaded machine cannot use up


@pytest.fixture
def play(caplog):
    """`play()` starts a solo session on a thread, and gives its brain."""
    logging.getLogger("digital_battle").propagate = True
    running = []

    def start(role=None, scenario="free-flight", changes=("map=flat",)):
        brain = ZmqBrain("0")
        brain.session = Launch(role=role, brain=brain, changes=list(changes)).play(scenario).start()
        running.append(brain)
        return brain

    yield start
    for brain in running:
        brain.session.wait()
        brain.close()


@pytest.fixture
def drone(play):
    with connect(play().address, lockstep=True, patience=AGES) as drone:
        yield drone


@pytest.fixture
def raw():
    """`raw(address)` gives a function that sends bytes or a request's keys, and returns the reply's header."""
    with zmq.Context() as context:
        sockets = []

        def dial(address):
            socket = context.socket(zmq.REQ)
            socket.linger, socket.rcvtimeo = 0, 60_000
            socket.connect(address)
            sockets.append(socket)

            def ask(data=None, **keys):
                socket.send(msgpack.encode({"version": 1, **keys}) if data is None else data)
                return msgpack.decode(socket.recv_multipart()[0])

            ask.socket = socket
            return ask

        yield dial
        for socket in sockets:
            socket.close()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_lockstep_time_moves_only_by_what_is_asked(drone):
    began = drone.time
    time.sleep(0.1)
    assert drone.read("imu").time == drone.time == began
    drone.step()
    assert drone.time - began == pytest.approx(1 / 240)
    drone.wait(2.25)
    assert drone.time - began == pytest.approx(2.25 + 1 / 240)


def test_real_time_runs_by_itself_no_faster_than_the_wall_and_stops_on_pause(play):
    with connect(play().address, patience=AGES) as drone:
        wall, began = time.monotonic(), drone.time
        until(lambda: drone.read("imu").time > began + 0.6)
        assert drone.time - began < time.monotonic() - wall + 0.3  # it may catch up by a quarter of a second
        drone.pause()
        paused = drone.time
        time.sleep(0.2)
        drone.step(seconds=0.5)
        assert drone.time == pytest.approx(paused + 0.5)
        drone.resume()
        until(lambda: drone.read("imu").time > paused + 0.6)


def test_every_level_of_command_moves_the_vehicle_as_physics_says(drone, play):
    hover, used = 1.5 * 9.81 / 36, set()

    def after(command, seconds, vehicle=drone):
        used.add(type(command).__name__)
        vehicle.step(command, seconds)
        return vehicle.state

    goal = np.add(drone.position, (3, 0, 60))
    assert after(commands.GoTo(goal, heading=0.0), 20).position == pytest.approx(goal, abs=0.05)
    assert after(Velocity(np.array([0, 2, 0], np.float32)), 4).velocity == pytest.approx((0, 2, 0), abs=0.05)
    assert after(commands.Sticks(forward=0.5), 4).velocity == pytest.approx((4, 0, 0), abs=0.1)
    assert after(commands.Hold(), 5).velocity == pytest.approx((0, 0, 0), abs=0.05)
    assert after(commands.Motors([0] * 4), 0.5).velocity[2] == pytest.approx(-9.81 * 0.5, abs=0.3)
    tilt = (math.cos(0.1), math.sin(0.1), 0, 0)
    assert after(commands.Attitude(tilt, hover), 1).rotation == pytest.approx(tilt, abs=0.01)
    assert after(commands.Rates((0, 0, 1), hover), 1).angular_velocity == pytest.approx((0, 0, 1), abs=0.05)
    assert after(commands.Land(), 30).landed
    with connect(play("rover").address, lockstep=True, patience=AGES) as rover:
        state = after(commands.Drive(throttle=1), 2, rover)
        assert np.dot(state.velocity[:2], (math.cos(state.heading), math.sin(state.heading))) > 2
        rover.go_to((0, 0, 0))
        assert math.hypot(*rover.position[:2]) <= 1
        with pytest.raises(ValueError, match="A rover cannot take off"):
            rover.take_off()
    assert used == set(COMMANDS)


def test_reset_repairs_a_wreck_and_returns_it_to_the_start(drone):
    start = drone.position
    drone.take_off(20)
    drone.step(commands.Motors([0] * 4), 4)
    with pytest.raises(Stuck, match="crashed"):
        drone.take_off()
    drone.reset()
    assert drone.position == pytest.approx(start, abs=0.02)
    assert not drone.state.crashed and drone.state.battery == pytest.approx(1, abs=1e-4)
    drone.take_off(3)
    assert drone.position[2] == pytest.approx(start[2] + 3, abs=0.2)


def test_an_unreachable_goal_is_reported_and_not_waited_for_for_ever(drone):
    with pytest.raises(Stuck, match="got stuck"):
        drone.go_to(np.add(drone.position, (0, 0, -5)))


def test_every_sensor_arrives_and_agrees_with_the_height(drone):
    drone.take_off(10)
    drone.point(pitch=math.pi / 2)
    readings = drone.step(seconds=3, read=drone.description.sensors)
    height = drone.position[2]
    assert {"imu", "gps", "barometer", "magnetometer", "lidar-2d"} < readings.keys()
    assert readings["range-finder"].distance == pytest.approx(height, abs=0.1)
    frame = readings["camera"]
    assert frame.colour.shape == (240, 320, 3) and frame.colour.dtype == np.uint8 and frame.colour.flags.writeable
    assert frame.depth == pytest.approx(np.full((240, 320), frame.position[2]), abs=0.1)
    assert readings["lidar"].ranges.shape == (16, 360)
    points = drone.read("lidar", "world_points").world_points
    assert len(points) > 1000 and np.median(points[:, 2]) == pytest.approx(0, abs=0.05)
    with pytest.raises(ValueError, match="Did you mean 'lidar'"):
        drone.read("lidr")
    with pytest.raises(ValueError, match="Unknown imu field '__class__'"):
        drone.read("imu", "__class__")
    assert not drone.state.failsafe


def test_the_bus_tasks_and_joints_are_within_reach(drone):
    drone.bus.subscribe("team/red")
    assert drone.bus.publish("team/red", {"at": np.arange(3), "say": "حسنا"})
    assert not drone.bus.publish("team/red", "x" * 5000)
    id = drone.tasks("request", kind="lift", details={"mass": 2})
    drone.attach("cable")
    drone.wait(1)
    assert drone.bus.receive() == [("team/red", {"at": [0, 1, 2], "say": "حسنا"})]
    assert id in repr(drone.tasks())
    assert drone.ties()["ties"] == [] and drone.ties()["refusal"]  # the only other vehicle is far away
    with pytest.raises(ValueError, match="Unknown action 'dance'"):
        drone.act("dance")


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"command": {"type": "Velocity", "velocity": [math.nan, 0, 0]}}, "NaN"),
        ({"command": {"type": "Drive", "throttle": 1}}, "but not Drive"),
        ({"command": {"type": "GoTo", "place": [0, 0, 1]}}, "GoTo takes position"),
        ({"advance": math.nan}, "advance"),
        ({"comand": {}}, "unknown field `comand`"),
        ({"version": 2, "novel": 1}, "protocol version 2"),
        ({"data": msgpack.encode({"version": 1, "advance": 0.5})[:-3]}, "truncated"),
        ({"data": bytes(100_000)}, "larger than the limit"),
    ],
)
def test_a_bad_request_is_refused_and_the_vehicle_hovers_until_a_good_one(play, raw, caplog, request_, cause):
    ask, climb = raw(play().address), {"type": "Velocity", "velocity": [0, 0, 3]}
    ask(mode="lockstep", patience=AGES, command=climb, advance=2)
    assert cause in ask(**request_)["error"]
    state = ask(advance=4)["state"]
    assert cause in state["failsafe"] and abs(state["velocity"][2]) < 0.05 and state["position"][2] > 4
    assert re.search(f"Failsafe on vehicle .*{cause}", caplog.text)
    state = ask(command=climb, advance=2)["state"]
    assert not state["failsafe"] and state["velocity"][2] == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("mode", ["realtime", "lockstep"])
def test_silence_triggers_the_failsafe_and_time_goes_on(play, raw, caplog, mode):
    ask = raw(play().address)
    began = ask(mode="lockstep", patience=AGES, command={"type": "Sticks", "up": 1}, advance=2)["state"]["time"]
    ask(mode=mode, patience=0.1)
    until(lambda: "for 0.1 s" in caplog.text)
    state = ask(mode="lockstep", patience=AGES, advance=4)["state"]
    assert state["time"] > began + 4 and abs(state["velocity"][2]) < 0.05 and state["failsafe"]


def test_a_lockstep_client_that_never_steps_cannot_stop_time_for_good(play):
    with connect(play().address, lockstep=True, patience=0.1) as drone:
        began = drone.time
        until(lambda: drone.read("imu").time > began + 0.1)
        assert "has not stepped" in drone.state.failsafe


def test_a_bug_in_a_scenarios_instrument_is_an_error_and_not_a_hang(play, caplog):
    brain = play()
    with connect(brain.address, lockstep=True, patience=AGES) as drone:
        brain.session.players[0].match.crew.pilots[0].senses.instruments["odds"] = lambda: 1 / 0
        with pytest.raises(ValueError, match="ZeroDivisionError"):
            drone.step(read="odds")
        assert "Traceback" in caplog.text and drone.read("imu").time == drone.time


def test_a_client_that_dies_while_paused_frees_the_session(play, raw, caplog):
    brain = play()
    ask = raw(brain.address)
    paused = ask(mode="paused")["state"]["time"]
    ask.socket.close()
    until(lambda: "disconnected" in caplog.text and brain.session.snapshot.time > paused + 0.1)


def test_the_newest_client_has_control_and_a_stranger_disturbs_nobody(play, raw):
    address = play().address
    first = connect(address, lockstep=True, patience=AGES)
    first.step(Velocity((0, 0, 1)), 2)
    stranger = raw(address)
    assert stranger(b"\xc1")["error"] and stranger(command={"type": "Land"})["ended"]
    first.wait(1)
    assert first.velocity[2] == pytest.approx(1, abs=0.05) and not first.state.failsafe
    with connect(address, lockstep=True, patience=AGES) as second:
        with pytest.raises(SessionEnded):
            first.step()
        second.wait(3)
        assert second.velocity[2] == pytest.approx(0, abs=0.05)  # it does not inherit the other's command


def test_a_client_learns_that_the_session_has_ended(play):
    brain = play()
    with connect(brain.address, lockstep=True, patience=AGES) as drone:
        brain.session.wait()
        brain.close()
        with pytest.raises(SessionEnded):
            drone.step()


def test_addresses_are_loopback_unless_named_and_bad_ones_say_why(tmp_path):
    brain = ZmqBrain("0")
    address = brain.address
    assert address.startswith("tcp://127.0.0.1:")
    (notes := tmp_path / "notes").write_text("mine")
    for argument, cause in [(address, "in use"), ("70000", "below 65536"), (f"ipc://{notes}", "would delete")]:
        with pytest.raises(ValueError, match=cause):
            ZmqBrain(argument)
    assert notes.read_text() == "mine"
    brain.close()
    with pytest.raises(TimeoutError, match="--brain zmq"):
        connect(f"ipc://{tmp_path}/nobody" if zmq.has("ipc") else address, timeout=0.2)


def test_the_client_imports_none_of_the_simulator():
    code = "import sys; from digital_battle.game import connect; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "zmq" in modules and not {"numba", "panda3d", "qh3", "digital_battle.net"} & set(modules)


def heard(process, pattern):
    return next(found[0] for line in process.stderr if (found := re.search(pattern, line)))


def test_the_examples_fly_the_real_command_one_after_another(command):
    address = heard(command("play", "--headless", "--brain", "zmq:0"), r"tcp://\S+")

    def run(name):
        return subprocess.check_output([sys.executable, EXAMPLES / name, address], text=True, timeout=120)

    assert run("bare_protocol.py") == "Climbed 4.0 m, and the IMU feels 10 m/s/s.\n"
    misses = re.findall(r"([\d.]+) m off", run("own_controller.py"))
    assert len(misses) == 2 and max(map(float, misses)) < 0.05


def test_in_a_shared_session_a_stalled_brain_holds_up_nobody_and_cannot_pause(command, free_port):
    port = free_port()
    heard(command("host", "--headless", "--port", port, "--players", 2, "--set", "map=flat"), "Hosting")
    joined = [command("join", f"127.0.0.1:{port}", "--headless", "--name", name, "--brain", "zmq:0") for name in "AB"]
    first, second = (heard(process, r"tcp://\S+") for process in joined)
    with connect(first, lockstep=True, patience=AGES) as stalled, connect(second, patience=AGES) as other:
        with pytest.raises(ValueError, match="Only a solo session can be paused"):
            other.pause()
        stalled.bus.subscribe("news")
        stalled.wait(0.2)
        held = stalled.time
        other.take_off(1)
        other.bus.publish("news", "up")
        assert other.position[2] > 0.8 and stalled.read("imu").time == held
        until(lambda: stalled.wait(0.1) or stalled.bus.receive() == [("news", "up")])
