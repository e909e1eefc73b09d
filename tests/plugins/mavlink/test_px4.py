"""The `px4` brain against PX4's side of the wire, over TCP and through a pseudo-terminal."""

import math
import socket
from contextlib import suppress

import pytest
from pymavlink.dialects.v20 import common as mav
from pytest import approx

from digital_battle.plugins.mavlink.px4 import Px4Brain

ARMED = mav.MAV_MODE_FLAG_SAFETY_ARMED


class Px4:
    def __init__(self, rig, read, write, lockstep=True):
        self.rig, self.read, self.write, self.lockstep = rig, read, write, lockstep
        self.mav, self.heard = mav.MAVLink(self, 1, 1), []

    def all(self, kind):
        with suppress(BlockingIOError):
            self.heard += self.mav.parse_buffer(self.read(65536)) or []
        return [message for message in self.heard if message.get_type() == kind]

    def sensors(self, count):
        self.rig.until(lambda: len(self.all("HIL_SENSOR")) >= count)
        return self.all("HIL_SENSOR")

    def step(self, controls=(0,) * 4, mode=ARMED, steps=1):
        for _ in range(steps):
            count = len(self.all("HIL_SENSOR"))
            self.mav.hil_actuator_controls_send(0, [*controls, *[0] * 16][:16], mode, int(self.lockstep))
            last = self.sensors(count + 1)[-1]
        return last


@pytest.fixture
def sitl(bench, free_instance):
    """`sitl(kind)` gives the vehicle's senses, and a function that starts a PX4 for it."""
    links = []

    def make(kind="quadcopter", rig=None, **where):
        rig, (brain, instance) = rig or bench(), free_instance(Px4Brain)
        brain.patience = math.inf

        def boot():
            link = socket.create_connection(("127.0.0.1", 4560 + instance))
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link.setblocking(False)
            links.append(link)
            px4 = Px4(rig, link.recv, link.sendall)
            px4.socket = link
            px4.sensors(3)  # these come unanswered
            px4.step(mode=0)
            rig.tick(2)
            return px4

        return rig.add(brain, kind, **where), boot

    yield make
    for link in links:
        link.close()


def test_from_the_first_answer_on_sensors_and_outputs_alternate(sitl):
    senses, boot = sitl()
    px4 = boot()
    count, tick = len(px4.all("HIL_SENSOR")), senses.simulation.tick
    px4.rig.tick(50)
    assert (len(px4.all("HIL_SENSOR")), senses.simulation.tick) == (count, tick)
    px4.step(mode=0, steps=48)
    stamps = [message.time_usec for message in px4.all("HIL_SENSOR")]
    assert stamps == approx([1e6 * step / 240 for step in range(1, count + 49)], abs=1)
    assert senses.simulation.tick == tick + 48


def test_sensors_are_in_px4s_units_and_axes(sitl):
    senses, boot = sitl(at=(0, 1000, 0), heading=0.0)
    px4 = boot()
    px4.step(mode=0, steps=50)
    imu, gps, origin = px4.all("HIL_SENSOR")[0], px4.all("HIL_GPS")[-1], senses.simulation.map.origin
    assert [message.fields_updated for message in px4.all("HIL_SENSOR")[:6]] == [0x1BFF, *[0x3F] * 4, 0x1BFF]
    assert (imu.xacc, imu.yacc, imu.zacc) == approx((0, 0, -9.81), abs=0.15)
    assert (imu.abs_pressure, imu.temperature) == approx((1013.25, 15), abs=0.1)
    # Facing east in southern Morocco: about 0.3 gauss to the north, which is left, and a quarter of one down.
    assert (imu.xmag, imu.ymag, imu.zmag) == approx((0, -0.3, 0.26), abs=0.04)
    assert (gps.fix_type, gps.lat / 1e7, gps.lon / 1e7) == approx((3, origin[0] + 1000 / 110_850, origin[1]), abs=1e-5)
    assert [message.time_usec for message in px4.all("HIL_GPS")[1:3]] == approx([1e5, 2e5], abs=4200)


def test_a_rover_takes_its_steering_and_throttle_from_outputs_one_and_six(sitl):
    senses, boot = sitl("rover", heading=math.pi / 2)
    assert boot().step((0.4, 0.4, 0, 0, 0, 0.6, 0.6), steps=120).zgyro > 0.1
    assert senses.velocity[1] > 1


def test_ten_restarts_reset_the_vehicle_while_another_flies_on(sitl, station, caplog):
    other = station(at=(20, 0, 10))
    senses, boot = sitl(rig=other.bench)
    for _ in range(10):
        px4 = boot()
        assert senses.position == approx((0, 0, 0), abs=0.1) and px4.all("HIL_SENSOR")[0].time_usec < 10_000
        px4.step((0.85,) * 4, steps=90)
        assert senses.position[2] > 0.3
        px4.socket.close()
        px4.rig.until(lambda: other.bench.crew.pilots[1].failure)
    assert "closed" in caplog.text and other.senses.position == approx((20, 0, 10), abs=0.05)


def test_the_lockstep_survives_into_the_next_match(sitl):
    senses, boot = sitl()
    px4 = boot()
    before = px4.step(mode=0)
    px4.mav.hil_actuator_controls_send(0, [0] * 16, 0, 1)
    tick = senses.simulation.tick
    px4.rig.until(lambda: senses.simulation.tick > tick)
    px4.rig.crew.pilots[0].brain.start(senses)
    px4.rig.until(lambda: px4.all("HIL_SENSOR")[-1].time_usec > before.time_usec)
    assert px4.step(mode=0).time_usec > before.time_usec + 8000


def test_nan_outputs_bring_the_failsafe_and_the_lockstep_goes_on(sitl, caplog):
    senses, boot = sitl()
    px4 = boot()
    px4.step((0.85,) * 4, steps=120)
    px4.step((math.nan,) * 4, steps=360)
    assert "outputs are NaN" in caplog.text
    assert senses.position[2] > 0.5 and abs(senses.velocity[2]) < 0.5


def test_a_board_flies_over_serial_until_it_is_unplugged_and_again_after(bench, terminal, udp, caplog):
    rig, station = bench(), udp()
    senses = rig.add(Px4Brain(f"{terminal.path},921600,udpout:127.0.0.1:{station.getsockname()[1]}"))
    board = Px4(rig, terminal.read, terminal.write, lockstep=False)
    board.sensors(250)
    assert len(board.all("HEARTBEAT")) >= 2 and len(board.all("HIL_GPS")) >= 10

    board.mav.statustext_send(6, b"from the board")
    station.settimeout(30)
    rig.run(0.1)
    data, address = station.recvfrom(2000)
    assert b"from the board" in data
    station.sendto(mav.MAVLink_param_request_list_message(1, 1).pack(mav.MAVLink(None, 255, 190)), address)
    assert rig.until(lambda: board.all("PARAM_REQUEST_LIST"))[0].get_srcSystem() == 255

    while senses.position[2] < 2:
        board.step((0.75,) * 4)
    terminal.unplug()
    rig.run(5)
    assert "was unplugged" in caplog.text
    assert senses.position[2] > 2 and senses.velocity == approx((0, 0, 0), abs=0.05)

    terminal.plug()
    board = Px4(rig, terminal.read, terminal.write, lockstep=False)
    board.sensors(1)
    while senses.velocity[2] < 1:
        board.step((0.75,) * 4)
    assert not rig.crew.pilots[0].failure


def test_a_board_that_goes_quiet_and_reads_nothing_brings_the_failsafe(bench, terminal, caplog):
    rig = bench()
    senses = rig.add(Px4Brain(terminal.path), at=(0, 0, 20))
    Px4(rig, terminal.read, terminal.write, lockstep=False).step((0.64,) * 4, steps=20)
    rig.run(6)
    assert "sent no command" in caplog.text and senses.velocity == approx((0, 0, 0), abs=0.05)


def test_the_data_rate_is_compared_with_the_baud_rate(terminal):
    # 240 x (65 + 12) B of HIL_SENSOR, 10 x (39 + 12) B of HIL_GPS, and a heartbeat of 9 + 12 B.
    with pytest.raises(ValueError, match=r"not fit in 115200 baud: it needs 19,011 B/s.* carries 11,520 B/s"):
        Px4Brain(f"{terminal.path},115200")
    Px4Brain(f"{terminal.path},230400").close()
