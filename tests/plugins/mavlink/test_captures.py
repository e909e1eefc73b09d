"""Replays of exchanges with the real ArduPilot and PX4, recorded during flights that went well.

A capture is gzipped JSON. Each of its parts lists [sender, bytes in hex] in the order that they crossed the socket.
The autopilot's side is sent again, and what we say now must be like what the autopilot accepted then.
"""

import gzip
import json
import math
import re
import socket
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mav
from pytest import approx

from digital_battle.plugins.mavlink.ardupilot import ArduPilotBrain
from digital_battle.plugins.mavlink.frames import frd, ned, ned_rotation
from digital_battle.plugins.mavlink.px4 import Px4Brain

NUMBER = re.compile(rb"-?\d[\d.]*(?:e[-+]\d+)?")
GYRO, FORCE, ROTATION, VELOCITY, POSITION = slice(1, 4), slice(4, 7), slice(7, 11), slice(11, 14), slice(14, 17)


def capture(name, part):
    recorded = json.loads(gzip.decompress((Path(__file__).parent / "captures" / f"{name}.json.gz").read_bytes()))
    assert recorded["version"] == 1
    return [(sender, bytes.fromhex(data)) for sender, data in recorded[part]]


def numbers(answer):
    return np.array(struct.unpack("<17d", answer) if len(answer) == 136 else NUMBER.findall(answer), float)


def punctuation(answer):
    return 136 if len(answer) == 136 else NUMBER.sub(b"", answer)


@pytest.mark.parametrize("part", ["boot", "turn"])
@pytest.mark.parametrize(
    ("name", "kind", "rate"),
    [("copter-json", "quadcopter", 1200), ("rover-json", "rover", 240), ("rover-gazebo", "rover", 240)],
)
def test_ardupilots_frames_get_the_answers_that_it_flew_on(bench, udp, free_instance, name, kind, rate, part):
    exchange, rig, link = capture(name, part), bench(rate), udp()
    recorded = [data for sender, data in exchange if sender == "simulator"]
    first = numbers(recorded[0])
    brain, instance = free_instance(ArduPilotBrain)
    brain.patience = math.inf
    vehicle = rig.add(brain, kind, ned(first[POSITION])).vehicle
    vehicle.place(ned(first[POSITION]), ned_rotation(first[ROTATION]), ned(first[VELOCITY]), frd(first[GYRO]))
    if part == "turn":  # this part opens with the state that it starts from
        exchange, recorded = exchange[1:], recorded[1:]

    answers = []
    link.settimeout(30)
    for sender, data in exchange:
        if sender == "autopilot":
            link.sendto(data, ("127.0.0.1", 9002 + 10 * instance))
        else:
            rig.run(1 / rate)
            rig.tick()
            answers.append(link.recv(2000))
    assert rig.sim.tick == len(recorded)
    assert {punctuation(answer) for answer in answers} == {punctuation(answer) for answer in recorded}
    now, then = numbers(answers[-1]), numbers(recorded[-1])
    assert now[0] == approx(len(recorded) / rate)
    # The rotors and the steering do not start where they were, so the flights drift apart a little.
    for values, margin in ((GYRO, 0.15), (FORCE, 0.5), (ROTATION, 0.03), (VELOCITY, 0.2), (POSITION, 0.1)):
        assert now[values] == approx(then[values], abs=margin)


def test_px4s_boot_and_lift_off_get_the_sensors_that_it_flew_on(bench, free_instance):
    rig, (brain, instance) = bench(), free_instance(Px4Brain)
    brain.patience = math.inf
    senses = rig.add(brain)
    exchange = capture("px4", "boot") + capture("px4", "lift_off")
    theirs, ours, heard = mav.MAVLink(None), mav.MAVLink(None), []
    recorded = ours.parse_buffer(b"".join(data for sender, data in exchange if sender == "simulator"))

    def sensor_count():
        with suppress(BlockingIOError):
            heard.extend(ours.parse_buffer(link.recv(65536)) or [])
        return sum(message.get_type() == "HIL_SENSOR" for message in heard)

    with socket.create_connection(("127.0.0.1", 4560 + instance)) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.setblocking(False)
        for data in (data for sender, data in exchange if sender == "autopilot"):
            before = rig.until(sensor_count)
            link.sendall(data)
            if any(message.get_type() == "HIL_ACTUATOR_CONTROLS" for message in theirs.parse_buffer(data) or []):
                rig.until(lambda before=before: sensor_count() > before)

    def shapes(messages):
        return {(each.get_type(), getattr(each, "fields_updated", None), each.id) for each in messages}

    assert shapes(heard) == shapes(recorded)
    climb = -next(message for message in reversed(recorded) if message.get_type() == "HIL_GPS").vd / 100
    assert climb > 0.5 and senses.velocity[2] == approx(climb, abs=0.3)
