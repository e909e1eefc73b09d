"""Real ground software flies the `mavlink` brain."""

import os
import sys
import sysconfig
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

import numpy as np
import pytest
from mavsdk import ComponentType, Configuration, Mavsdk
from mavsdk.plugins.action import Action, ActionError
from mavsdk.plugins.manual_control import ManualControl
from mavsdk.plugins.mission import Mission, MissionItem, MissionPlan
from mavsdk.plugins.offboard import Offboard, PositionNedYaw, VelocityNedYaw
from mavsdk.plugins.param import Param
from mavsdk.plugins.telemetry import Telemetry
from pytest import approx

from digital_battle.plugins.mavlink.vehicle import MavlinkBrain


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


@pytest.fixture
def mavsdk(bench, free_port):
    """`mavsdk(kind)` gives MAVSDK's system and the vehicle's senses. A thread runs at up to ten times real time."""
    port, rig, stop = free_port(), bench(), threading.Event()

    def run():
        while not stop.wait(0.005):
            rig.run(0.05)

    def connect(kind):
        senses = rig.add(MavlinkBrain(f"udpout:127.0.0.1:{port}"), kind)
        rig.run(0.05)
        runner.start()
        system = sdk.first_autopilot(60)
        # MAVSDK repeats its set-points by the wall clock, which is slow beside this simulation.
        for name in ("COM_OF_LOSS_T", "COM_RC_LOSS_T"):
            Param(system).set_param_float(name, 60)
        return system, senses

    runner = threading.Thread(target=run)
    with Mavsdk(Configuration.create_with_component_type(ComponentType.GROUND_STATION)) as sdk:
        sdk.add_any_connection(f"udpin://127.0.0.1:{port}")
        yield connect
    stop.set()
    runner.join()


def fly_mission(system, senses, corners):
    mission, world = Mission(system), senses.simulation.map
    items = [MissionItem(*world.to_geodetic((*corner, 0))[:2], 6, 6, True) for corner in corners]
    mission.upload_mission(MissionPlan(items))
    downloaded = mission.download_mission().mission_items
    assert [item.latitude_deg for item in downloaded] == approx([item.latitude_deg for item in items], abs=1e-7)
    mission.start_mission()
    wait_for(mission.is_mission_finished)
    wait_for(lambda: senses.position[:2] == approx(corners[-1], abs=0.6))


def test_mavsdk_arms_takes_off_flies_offboard_and_a_mission_and_lands(mavsdk):
    system, senses = mavsdk("quadcopter")
    action, telemetry, offboard = Action(system), Telemetry(system), Offboard(system)
    wait_for(telemetry.health_all_ok)
    with pytest.raises(ActionError):
        action.takeoff()
    action.arm()
    action.takeoff()
    wait_for(lambda: telemetry.position().relative_altitude_m == approx(2.5, abs=0.05) and telemetry.in_air())

    offboard.set_velocity_ned(VelocityNedYaw(2, -1, 0, 0))
    offboard.start()
    wait_for(lambda: senses.velocity == approx((-1, 2, 0), abs=0.05))
    offboard.set_position_ned(PositionNedYaw(3, 4, -5, 90))
    wait_for(lambda: (*senses.position, senses.heading) == approx((4, 3, 5, 0), abs=0.05))
    offboard.stop()

    latitude, longitude, altitude = senses.simulation.map.to_geodetic((-5, 0, 4))
    action.goto_location(latitude, longitude, altitude, 0)
    wait_for(lambda: senses.position == approx((-5, 0, 4), abs=0.1))

    fly_mission(system, senses, [(15, 0), (15, 15), (0, 15)])
    action.land()
    wait_for(lambda: not telemetry.armed())
    assert senses.landed and not senses.crashed


def test_mavsdk_drives_a_rover_by_mission_and_by_joystick(mavsdk):
    system, senses = mavsdk("rover")
    Action(system).arm()
    fly_mission(system, senses, [(12, 0), (12, 12)])
    sticks = ManualControl(system)
    sticks.set_manual_control_input(0.5, 0, 0.5, 0)
    sticks.start_position_control()
    wait_for(lambda: senses.velocity[1] > 2)


def test_the_flock_example_brings_three_copters_into_line(bench, free_instance):
    """Built-in copters stand in for ArduPilot's, which no registry has."""

    def listen(instance):
        with ExitStack() as opened:
            addresses = (f"tcpin:{20_000 + int(instance) + 10 * each}" for each in range(3))
            brains = [opened.enter_context(closing(MavlinkBrain(address))) for address in addresses]
            opened.pop_all()
        return brains

    rig, (brains, instance) = bench(), free_instance(listen)
    copters = [rig.add(brain, at=(7 * each, 0, 0)) for each, brain in enumerate(brains)]
    example = Path(__file__).parents[3] / "examples" / "ardupilot_flock.py"
    arguments = [sys.executable, example, f"--port={20_000 + instance}", "--seconds=21", "--height=3"]
    paths = []
    with Popen(arguments, stdout=PIPE, text=True) as script:
        while script.poll() is None:
            rig.run(0.1)
            paths.append([copter.position for copter in copters])
            time.sleep(0.005)
        orders = [float(line.split()[3]) for line in script.stdout if "order" in line]
    assert script.returncode == 0 and orders[0] < 0.5 and orders[-1] > 0.95
    assert min(np.ptp(paths, axis=0)[:, :2].max(axis=1)) > 20 and not any(copter.crashed for copter in copters)


def test_mavproxy_connects_to_the_real_command_and_arms(command, namespace, tmp_path):
    # MAVProxy looks for updates and terrain on the internet, so it gets a network with nothing else in it.
    space = namespace()
    game = command("play", "--headless", "--brain", "mavlink", "--set", "map=flat", prefix=space.prefix)
    program = Path(sysconfig.get_path("scripts")) / "mavproxy.py"
    arguments = [*space.prefix, sys.executable, "-u", program, "--master=udpin:127.0.0.1:14550"]
    environment = {**os.environ, "HOME": str(tmp_path)}
    lines = []
    with Popen(arguments, cwd=tmp_path, env=environment, stdin=PIPE, stdout=PIPE, stderr=STDOUT, text=True) as proxy:
        threading.Thread(target=lambda: any(map(lines.append, proxy.stdout)), daemon=True).start()

        def expect(text):
            wait_for(lambda: text in "".join(lines) or proxy.poll() is not None or game.poll() is not None)
            assert text in "".join(lines)

        try:
            expect("Detected vehicle 1:1")
            expect("Received 7 parameters")
            for typed, answer in (("arm throttle", "ARMED"), ("takeoff 3", "NAV_TAKEOFF: ACCEPTED")):
                print(typed, file=proxy.stdin, flush=True)
                expect(answer)
        finally:
            proxy.kill()
            print(*lines, sep="")
