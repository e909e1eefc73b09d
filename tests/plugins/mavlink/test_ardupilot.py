"""The `ardupilot` brain against SITL's side of the wire."""

import json
import math
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.quaternion import QuaternionBase
from pytest import approx

from digital_battle.plugins.mavlink.ardupilot import ArduPilotBrain, parse_frame

STOPPED, CLIMB = [1000] * 4, [1800] * 4


class Sitl:
    def __init__(self, rig, link, instance, senses, backend):
        self.rig, self.socket, self.senses, self.backend = rig, link, senses, backend
        self.address, self.frame = ("127.0.0.1", 9002 + 10 * instance), 0

    def send(self, pulses):
        if self.backend == "gazebo":
            unused = [0.0 if self.frame == 0 else -1.0] * 12
            packet = struct.pack("<16f", *((pulse - 1000) / 1000 for pulse in pulses), *unused)
        else:
            magic, size = {"json": (18458, 40), "json-32": (29569, 72)}[self.backend]
            packet = struct.pack("<HHI4H", magic, 1200, self.frame, *pulses).ljust(size, b"\0")
        self.socket.sendto(packet, self.address)

    def poll(self):
        try:
            return self.socket.recv(2000)
        except BlockingIOError:
            return None

    def answer(self):
        """Time, gyro, specific force, quaternion, velocity and position."""
        data = self.rig.until(self.poll)
        if self.backend == "gazebo":
            return np.split(np.array(struct.unpack("<17d", data)), [1, 4, 7, 11, 14])
        assert data[:1] == data[-1:] == b"\n" and b" " not in data
        state = json.loads(data)
        imu, rest = state["imu"], (state[key] for key in ("quaternion", "velocity", "position"))
        return [[state["timestamp"]], imu["gyro"], imu["accel_body"], *rest]

    def step(self, pulses, frames=1):
        for _ in range(frames):
            self.send(pulses)
            state = self.answer()
            self.frame += 1
        return state


@pytest.fixture
def sitl(bench, udp, free_instance):
    def make(backend="json", kind="quadcopter", rig=None, **where):
        brain, instance = free_instance(ArduPilotBrain)
        brain.patience = math.inf
        rig = rig or bench(1200)
        return Sitl(rig, udp(), instance, rig.add(brain, kind, **where), backend)

    return make


@pytest.mark.parametrize("backend", ["json", "json-32", "gazebo"])
def test_each_frame_is_one_step_in_north_east_down(sitl, backend):
    peer = sitl(backend, at=(3, 7, 0), heading=0.5)
    peer.rig.tick(100)
    assert peer.senses.time == 0
    time, gyro, force, rotation, velocity, position = peer.step(STOPPED, 12)
    assert time[0] == approx(0.01) == peer.senses.time
    assert [*gyro, *force, *velocity] == approx([0, 0, 0, 0, 0, -9.81, 0, 0, 0], abs=0.01)
    assert QuaternionBase(rotation).euler == approx([0, 0, math.pi / 2 - 0.5], abs=1e-6)
    assert position == approx([7, 3, 0], abs=0.1)


@pytest.mark.parametrize(("faster", "axis"), [((2, 3), 0), ((1, 3), 1), ((1, 2), 2)], ids=["roll", "pitch", "yaw"])
def test_channels_are_ardupilots_quad_x(sitl, faster, axis):
    """The left pair rolls right, the front pair pitches up and the anticlockwise pair yaws right."""
    _, gyro, *_ = sitl(at=(0, 0, 10)).step([1700 if channel in faster else 1600 for channel in (1, 2, 3, 4)], 60)
    assert gyro[axis] > 0.01 and np.delete(gyro, axis) == approx([0, 0], abs=1e-4)


def test_a_rover_turns_right_on_a_high_channel_one_and_rests_on_no_pulses(sitl):
    peer = sitl(kind="rover", heading=math.pi / 2)
    assert peer.step([0] * 4, 120)[4] == approx([0, 0, 0], abs=0.02)
    _, gyro, _, _, velocity, _ = peer.step([1700, 0, 1800, 0], 120)
    assert gyro[2] > 0.1 and velocity[0] > 1


@pytest.mark.parametrize("backend", ["json", "gazebo"])
def test_retries_that_pile_up_before_the_simulator_starts_take_one_step(sitl, backend):
    peer = sitl(backend)
    for _ in range(5):
        peer.send(STOPPED)
    peer.rig.tick()
    peer.send(STOPPED)
    peer.answer()
    peer.rig.tick(10)
    assert peer.poll() is None and peer.rig.sim.tick == 1


def test_a_repeated_counter_gets_the_same_answer_and_no_step(sitl):
    peer = sitl()
    last = peer.step(CLIMB, 100)
    peer.frame -= 1
    assert peer.step(CLIMB) == last and peer.rig.sim.tick == 100


@pytest.mark.parametrize("backend", ["json", "gazebo"])
def test_ten_restarts_reset_the_vehicle_while_another_flies_on(sitl, station, backend):
    other = station(at=(20, 0, 10))
    peer = sitl(backend, rig=other.bench)
    for _ in range(10):
        assert peer.step(CLIMB, 100)[5][2] < -0.3
        peer.frame, before = 0, peer.rig.sim.tick
        time, *_, position = peer.step(STOPPED)
        assert time[0] == approx(1 / 240) and peer.rig.sim.tick == before + 1
        assert position == approx([0, 0, 0], abs=0.1)
    assert other.senses.position == approx((20, 0, 10), abs=0.05)


@pytest.mark.parametrize("fault", ["silence", "truncated", "NaN"])
def test_a_fault_leaves_the_copter_hovering_until_good_frames_return(sitl, fault, caplog):
    peer = sitl("gazebo", at=(0, 0, 10))
    time, *_ = peer.step([1640] * 4, 10)
    pilot = peer.rig.crew.pilots[0]
    pilot.brain.patience = 0.01
    if fault == "truncated":
        peer.socket.sendto(bytes(30), peer.address)
    elif fault == "NaN":
        peer.send([math.nan] * 4)
    peer.rig.until(lambda: pilot.failure)
    peer.rig.run(3)
    assert {"silence": "has not answered", "truncated": "packet of 30 B", "NaN": "are NaN"}[fault] in caplog.text
    assert peer.senses.position == approx((0, 0, 10), abs=0.2)
    peer.poll()
    pilot.brain.patience = math.inf
    assert peer.step([1640] * 4)[0][0] == approx(time[0], abs=0.003) and not pilot.failure


def test_a_slow_autopilot_holds_up_nobody_else_in_a_session(command, free_port, udp, free_instance):
    probe, instance = free_instance(ArduPilotBrain)
    probe.close()
    address, sitl, station = f"127.0.0.1:{free_port()}", udp(), udp()
    host = command("host", "--headless", "--port", address[10:], "--players", 2, "--duration", 4, "--set", "map=flat")
    assert address in next(line for line in host.stderr if "127.0.0.1" in line)
    brains = f"ardupilot:{instance}", f"mavlink:udpout:127.0.0.1:{station.getsockname()[1]}"
    clients = [command("join", address, "--headless", "--brain", brain) for brain in brains]
    station.settimeout(0.05)
    frame, stamps = 0, []
    while host.poll() is None:
        try:
            data = station.recv(2000)
        except TimeoutError:
            continue
        if data[7] == 30:  # ATTITUDE comes ten times a second, and SITL sends one frame for each
            stamps.append(int.from_bytes(data[10:14], "little"))
            sitl.sendto(struct.pack("<HHI16H", 18458, 1200, frame, *[1000] * 16), ("127.0.0.1", 9002 + 10 * instance))
            frame += 1
    assert [process.wait(60) for process in (host, *clients)] == [0, 0, 0]
    assert stamps[-1] > 10 * (1000 * frame / 1200)  # far beyond the milliseconds that SITL allowed its own vehicle
    assert json.loads(sitl.recv(2000))["timestamp"] == approx(1 / 1200)


@given(st.binary(max_size=80) | st.tuples(st.sampled_from([b"\x1aH", b"\x81s"]), st.binary(min_size=38)).map(b"".join))
def test_only_whole_frames_parse(data):
    whole = len(data) == 64 or (len(data), data[:2]) in ((40, b"\x1aH"), (72, b"\x81s"))
    assert (parse_frame(data, ("127.0.0.1", 1)) is not None) == whole
