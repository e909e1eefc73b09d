"""A simulation under the real crew, and a ground station that talks to it over real sockets."""

import math
import os
import socket
import time

import pytest
from pymavlink.dialects.v20 import common as mav

from digital_battle.game import Simulation
from digital_battle.game.brains.brain import Senses
from digital_battle.game.brains.crew import Crew, Pilot
from digital_battle.plugins.mavlink import airframe
from digital_battle.plugins.mavlink.vehicle import MavlinkBrain


class Bench:
    def __init__(self, rate=240):
        self.sim = Simulation("flat", rate=rate, seed=0)
        self.crew = Crew(self.sim)

    def add(self, brain, kind="quadcopter", at=(0, 0, 0), heading=0.0):
        vehicle = self.sim.spawn(kind, [at], [heading])
        senses = Senses(self.sim, vehicle, len(self.crew.pilots) + 1)
        self.crew.pilots.append(Pilot(brain, senses, lambda: vehicle.reset([at], [heading])))
        return senses

    def tick(self, ticks=1):
        """Offer this many ticks. A lockstep brain may hold them back."""
        self.crew.advance(self.sim.tick + ticks)

    def run(self, seconds):
        end = self.sim.tick + round(seconds * self.sim.rate)
        while self.sim.tick < end:
            self.crew.advance(end)

    def until(self, condition):
        """For what depends on the wall clock: tick until the condition holds."""
        deadline = time.monotonic() + 30
        while not (result := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            self.tick()
        return result

    def close(self):
        for pilot in self.crew.pilots:
            pilot.brain.close()


@pytest.fixture
def bench(monkeypatch):
    """`bench(rate)` makes a `Bench`. One thread plays both sides of a link, so no brain waits for the other."""
    monkeypatch.setattr(airframe, "FIRST_WAIT", 0.0)
    monkeypatch.setattr(airframe, "LATER_WAIT", 0.0)
    made = []
    yield lambda rate=240: made.append(Bench(rate)) or made[-1]
    for each in made:
        each.close()


@pytest.fixture
def udp():
    """`udp()` gives a non-blocking socket on loopback."""
    made = []

    def make():
        made.append(socket.socket(type=socket.SOCK_DGRAM))
        made[-1].bind(("127.0.0.1", 0))
        made[-1].setblocking(False)
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def free_instance():
    """`free_instance(make)` calls `make(n)` with the first instance whose port is free, well clear of any real SITL."""

    def find(make):
        for instance in range(1000, 1100):
            try:
                return make(str(instance)), instance
            except ValueError as error:
                if "Cannot listen" not in str(error):
                    raise
        pytest.fail("no free port")

    return find


class Station:
    """pymavlink's codec on a socket. It moves the simulation itself, so a flight takes no wall time."""

    def __init__(self, bench, link, kind, at, heading):
        self.bench, self.socket = bench, link
        self.senses = bench.add(MavlinkBrain(f"udpout:127.0.0.1:{link.getsockname()[1]}"), kind, at, heading)
        self.mav = mav.MAVLink(self, 255, 190)
        self.system = self.senses.number
        self.heard = []
        self.run(0.1)

    def write(self, data):
        self.socket.sendto(data, self.vehicle_address)

    def run(self, seconds, each=lambda: None):
        """Calls `each` ten times a second, and returns the messages heard meanwhile."""
        first = len(self.heard)
        for _ in range(math.ceil(seconds * 10)):
            each()
            self.bench.run(min(seconds, 0.1))
            while True:
                try:
                    data, self.vehicle_address = self.socket.recvfrom(65535)
                except BlockingIOError:
                    break
                self.heard += self.mav.parse_buffer(data)
        return self.heard[first:]

    def until(self, condition, seconds=90):
        end = self.senses.time + seconds
        while not condition():
            assert self.senses.time < end, f"still waiting, at {self.senses.position}: {self.text}"
            self.run(0.1)

    def all(self, kind):
        return [message for message in self.heard if message.get_type() == kind]

    def last(self, kind):
        return next(message for message in reversed(self.heard) if message.get_type() == kind)

    def answer(self, *kinds):
        (answer,) = [message for message in self.run(0.02) if message.get_type() in kinds]
        return answer

    @property
    def text(self):
        return "".join(message.text for message in self.all("STATUSTEXT"))

    @property
    def mode(self):
        """As pymavlink names PX4's modes."""
        from pymavlink.mavutil import mode_string_v10

        return mode_string_v10(self.last("HEARTBEAT"))

    @property
    def armed(self):
        return bool(self.last("HEARTBEAT").base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED)

    def command(self, name, *parameters, unused=math.nan):
        """The result in the acknowledgement."""
        number = getattr(mav, f"MAV_CMD_{name}")
        self.mav.command_long_send(self.system, 1, number, 0, *[*parameters, *[unused] * 7][:7])
        answer = self.answer("COMMAND_ACK")
        assert (answer.command, answer.target_system, answer.target_component) == (number, 255, 190)
        return answer.result

    def do(self, name, *parameters, **options):
        assert self.command(name, *parameters, **options) == mav.MAV_RESULT_ACCEPTED, self.text

    def take_off(self):
        self.do("COMPONENT_ARM_DISARM", 1)
        self.do("NAV_TAKEOFF")
        self.until(lambda: self.mode == "LOITER")
        self.run(2)

    def degrees(self, east, north):
        latitude, longitude, _ = self.bench.sim.map.to_geodetic((east, north, 0))
        return round(latitude * 1e7), round(longitude * 1e7)

    def item(self, name, at=None, height=0.0, first=(0, 0, 0, math.nan)):
        """The fields of a MISSION_ITEM_INT from its frame on."""
        command, place = getattr(mav, f"MAV_CMD_{name}"), self.degrees(*at) if at else (0, 0)
        return mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT, command, 0, 1, *first, *place, height

    def upload(self, items):
        """The result in the acknowledgement."""
        self.mav.mission_count_send(self.system, 1, len(items))
        while (answer := self.answer("MISSION_REQUEST_INT", "MISSION_ACK")).get_type() != "MISSION_ACK":
            self.mav.mission_item_int_send(self.system, 1, answer.seq, *items[answer.seq])
        return answer.type


@pytest.fixture
def station(bench, udp):
    """`station(kind)` adds a `mavlink` vehicle to one shared simulation, and gives its ground station."""
    shared = bench()
    return lambda kind="quadcopter", at=(0, 0, 0), heading=0.0: Station(shared, udp(), kind, at, heading)


class Terminal:
    """A pseudo-terminal behind a path that stays the same, as a USB device's does when it is plugged in again."""

    def __init__(self, path):
        self.path = str(path)
        self.plug()

    def plug(self):
        self.master, self.slave = os.openpty()
        pytest.importorskip("tty").setraw(self.slave)
        os.set_blocking(self.master, False)
        os.symlink(os.ttyname(self.slave), self.path)

    def unplug(self):
        os.unlink(self.path)
        os.close(self.master)
        os.close(self.slave)

    def read(self, size):
        return os.read(self.master, size)

    def write(self, data):
        os.write(self.master, data)


@pytest.fixture
def terminal(tmp_path):
    pytest.importorskip("pty", reason="Windows has no pseudo-terminals")
    line = Terminal(tmp_path / "ttyACM0")
    yield line
    if os.path.islink(line.path):
        line.unplug()
