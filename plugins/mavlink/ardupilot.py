"""`ardupilot[:N]`: the physics behind ArduPilot's SITL, in lockstep on UDP port 9002 + 10 N.

SITL sends its outputs and waits; the vehicle takes one step and answers. The packet's size tells the backend.

    --model JSON          u16 magic, u16 wished-for rate, u32 frame, then 16 or 32 u16 pulse widths in microseconds
      answer              one line of JSON
    --model gazebo-iris   16 f32, each (pulse width - 1000) / 1000
      answer              17 f64: time, gyro, specific force, quaternion, velocity, position

All is little-endian. Bodies are forward, right, down, and the world is north, east, down from the map's origin.
"""

import logging
import struct
from dataclasses import dataclass

from ...game.brains.brain import Brain, Decision, Respawn, Senses, Wait
from . import airframe
from .frames import frd, ned, ned_rotation
from .link import Complaints
from .ports import Address, UdpServer, instance_address

log = logging.getLogger(__name__)

_JSON_FRAME = struct.Struct("<HHI4H")
_JSON_MAGIC = {40: 18458, 72: 29569}  # by size
_GAZEBO_FRAME = struct.Struct("<16f")
_GAZEBO_ANSWER = struct.Struct("<17d")
# SITL searches this for keys instead of parsing it: it takes no spaces, and needs both newlines.
_JSON_ANSWER = (
    b'\n{"timestamp":%.9f,"imu":{"gyro":[%.7g,%.7g,%.7g],"accel_body":[%.7g,%.7g,%.7g]},'
    b'"quaternion":[%.8f,%.8f,%.8f,%.8f],"velocity":[%.7g,%.7g,%.7g],"position":[%.5f,%.5f,%.5f]}\n'
)

#: Copter arms only if physics runs at 1.8 times its 400 Hz loop or more. Rover's loop runs at 50 Hz.
COPTER_RATE = 1200.0
ROVER_RATE = 240.0


@dataclass(frozen=True, slots=True)
class Frame:
    sender: Address
    number: int | None  # the Gazebo backend does not count
    outputs: tuple[float, ...]  # the first four: 0 at 1000 µs, 1 at 2000 µs, and -1 for no pulse
    booting: bool = False  # Gazebo: SITL starts with 1000 µs on the unused channels, and later no pulse

    def restarts(self, last: "Frame") -> bool:
        """Whether this comes from a later run of SITL than `last`."""
        if self.number is None or last.number is None:
            return self.number != last.number or (self.booting and not last.booting)
        return self.number < last.number or self.sender != last.sender


def parse_frame(data: bytes, sender: Address) -> Frame | None:
    if len(data) == _GAZEBO_FRAME.size:
        outputs = _GAZEBO_FRAME.unpack(data)
        return Frame(sender, None, outputs[:4], booting=not any(outputs[4:]))
    if len(data) in _JSON_MAGIC:
        magic, _, number, *pulses = _JSON_FRAME.unpack_from(data)
        if magic == _JSON_MAGIC[len(data)]:
            return Frame(sender, number, tuple([(pulse - 1000) / 1000 for pulse in pulses]))
    return None


class ArduPilotBrain(Brain):
    rate = COPTER_RATE
    lockstep = True
    unpaced = True  # SITL keeps to its own --speedup

    def __init__(self, argument: str = "") -> None:
        self._port = UdpServer(instance_address(argument, 9002, 10))
        self._complaints = Complaints()
        self._last: Frame | None = None
        self._next: Frame | None = None
        self._answer = b""  # to the last frame; empty while the vehicle takes its step
        self._clock = 0.0  # SITL's time, which leaves out what the vehicle spent in failsafe
        self._framed_at = 0.0

    def start(self, senses: Senses) -> None:
        self._rover = airframe.is_rover(senses)
        self.rate = ROVER_RATE if self._rover else COPTER_RATE
        self._last = self._next = None
        home = ",".join(f"{part:.10g}" for part in senses.simulation.map.origin)
        log.info("Waiting for ArduPilot on %s. Start SITL with --model JSON --home %s,0", self._port.name, home)

    def think(self, senses: Senses) -> Decision:
        last, wait = self._last, airframe.LATER_WAIT
        if last and not self._answer:
            self._answer_frame(last, senses)
            wait = airframe.FIRST_WAIT
        frame, self._next = self._next or self._receive(wait), None
        if frame is None:
            return Wait()
        restarted = last is not None and frame.restarts(last)
        if last and not restarted and frame.number is not None and frame.number == last.number:
            self._port.write_to(self._answer, frame.sender)
            return Wait()
        self._last, self._answer, self._framed_at = frame, b"", senses.time
        if restarted:
            log.info("ArduPilot restarted on %s, so its vehicle is back at the start.", self._port.name)
            self._clock = 0.0
            return Respawn()
        if last is None:
            log.info("ArduPilot connected on %s.", self._port.name)
        if not self._rover:
            return airframe.motors(frame.outputs)
        steering, _, throttle, _ = (0.0 if output == -1.0 else 2 * output - 1 for output in frame.outputs)
        return airframe.drive(throttle, steering)

    def _answer_frame(self, frame: Frame, senses: Senses) -> None:
        # A retry that came before this answer needs no second one, which would put SITL a frame ahead for good.
        early = self._receive(0.0)
        self._next = early if early != frame else None
        self._clock += senses.time - self._framed_at
        vehicle = senses.vehicle
        state = (
            self._clock,
            *frd(vehicle.angular_velocity[0]),
            *frd(vehicle.specific_force[0]),
            *ned_rotation(senses.rotation),
            *ned(senses.velocity),
            *ned(senses.position),
        )
        self._answer = _GAZEBO_ANSWER.pack(*state) if frame.number is None else _JSON_ANSWER % state
        self._port.write_to(self._answer, frame.sender)

    def _receive(self, timeout: float) -> Frame | None:
        """The newest frame. SITL waits for each answer, so older ones are retries, or from a run that has ended."""
        newest = None
        for data, sender in self._port.read_from(timeout):
            if frame := parse_frame(data, sender):
                newest = frame
            else:
                self._complaints.make(f"Dropped a truncated or foreign packet of {len(data)} B on {self._port.name}.")
        return newest

    def close(self) -> None:
        self._port.close()
