"""Flies a vehicle from a script or from another process. It imports nothing of the simulator."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from time import monotonic
from types import SimpleNamespace
from typing import Any, NamedTuple

import msgspec
import numpy as np
import zmq
from numpy.typing import ArrayLike
from zmq.utils.monitor import recv_monitor_message

from ..commands import Command, GoTo, Hold, Land
from . import protocol
from .protocol import VERSION, Action, Description, Mode, Reply, Request, State

__all__ = ["Bus", "Message", "Reading", "SessionEnded", "Stuck", "Vehicle", "connect"]

#: Set on the thread of `--brain script:FILE`, whose `connect` leads to that session's vehicle.
script_address: ContextVar[str] = ContextVar("script_address", default="")

GLANCE = 0.1  # simulation seconds between looks, on the way to somewhere
STUCK_SECONDS = 15.0
LONGEST_REQUEST = 0.5  # simulation seconds; a wait is cut into these, so that Ctrl-C stops the vehicle soon


class SessionEnded(ConnectionError):
    """The session is over, or another brain has taken the vehicle."""


class Stuck(RuntimeError):
    """The vehicle crashed, or stopped getting nearer to its goal."""


class Reading(SimpleNamespace):
    """A sensor's fields as attributes. docs/sensors.md lists them."""


class Message(NamedTuple):
    topic: str
    data: Any


class Bus:
    """Publish and subscribe, with every other brain in the session. docs/collaboration.md gives the limits."""

    def __init__(self, act: Callable[[Action], Any]) -> None:
        self._act = act

    def subscribe(self, topic: str) -> None:
        self._act(protocol.Subscribe(topic))

    def unsubscribe(self, topic: str) -> None:
        self._act(protocol.Unsubscribe(topic))

    def publish(self, topic: str, data: Any) -> bool:
        """Send any JSON value. False if it was dropped."""
        return self._act(protocol.Publish(topic, data))

    def receive(self) -> list[Message]:
        """What has arrived since the last call."""
        return [Message(**message) for message in self._act(protocol.Receive())]


def connect(
    address: str | int = "", *, lockstep: bool = False, patience: float | None = None, timeout: float = 60.0
) -> Vehicle:
    """Take control of the vehicle at `--brain zmq:ADDRESS`, waiting up to `timeout` seconds for it to appear.

    In `lockstep`, time moves only while this program steps or waits. `patience` is how many seconds
    it may think in between, before the failsafe.
    """
    where = script_address.get() or protocol.endpoint(str(address))
    return Vehicle(where, "lockstep" if lockstep else "realtime", patience, timeout)


class Vehicle:
    """Made by `connect`. Its state is that of the latest reply. Use it from one thread at a time."""

    state: State

    def __init__(self, endpoint: str, mode: Mode, patience: float | None, timeout: float) -> None:
        self._mode: Mode = mode
        self._patience = patience
        self._socket = socket = zmq.Context.instance().socket(zmq.REQ)
        # Relaxed, so that a request may follow one that Ctrl-C cut short.
        socket.linger, socket.rcvtimeo, socket.req_relaxed, socket.req_correlate = 0, 100, 1, 1
        self._monitor = socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
        self._deadline, self._where = monotonic() + timeout, endpoint
        try:
            socket.connect(endpoint)
            reply = self._ask(mode=mode, patience=patience, action=protocol.Describe())
        except BaseException as error:
            self._hang_up()
            if isinstance(error, zmq.ZMQError):
                raise ValueError(f"Cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}.") from None
            raise
        self._deadline = math.inf
        self.description = msgspec.convert(reply.result, Description)
        self.bus = Bus(self._act)

    @property
    def time(self) -> float:
        return self.state.time

    @property
    def position(self) -> np.ndarray:
        return np.array(self.state.position)

    @property
    def velocity(self) -> np.ndarray:
        return np.array(self.state.velocity)

    @property
    def heading(self) -> float:
        return self.state.heading

    # Each of these returns when it is done.

    def take_off(self, height: float = 2.5) -> None:
        """Climb straight up by this many metres."""
        if "Land" not in self.description.commands:
            raise ValueError(f"A {self.description.kind} cannot take off.")
        self._ask()
        self.go_to(np.add(self.position, (0, 0, height)))

    def go_to(
        self,
        position: ArrayLike,
        speed: float | None = None,
        heading: float | None = None,
        within: float | None = None,
    ) -> None:
        """Head straight for a point, until `within` so many metres of it: 0.2 for a drone, and 1 for a rover."""
        flies = "Land" in self.description.commands
        self.command(GoTo(position, speed, heading))
        goal, near = np.asarray(position, float).ravel(), (0.2 if flies else 1.0) if within is None else within

        def distance() -> float:
            return float(np.linalg.norm((goal - self.position)[: 3 if flies else 2]))

        def facing() -> bool:
            return heading is None or not flies or math.cos(self.heading - heading) > math.cos(0.05)

        self._follow(lambda: distance() <= near and facing(), distance, f"going to {goal.round(1).tolist()}")

    def land(self) -> None:
        """Come straight down, and stop the motors."""
        self.command(Land())
        self._follow(lambda: self.state.landed, lambda: self.state.position[2], "landing")

    def wait(self, seconds: float) -> None:
        """Let simulation time pass. Use this, not `time.sleep`."""
        if not 0 <= seconds < math.inf:
            raise ValueError(f"wait takes a number of seconds, 0 or more, not {seconds!r}.")
        whole, rest = divmod(float(seconds), LONGEST_REQUEST)
        for _ in range(int(whole)):
            self._ask(advance=LONGEST_REQUEST)
        self._ask(advance=round(rest, 9))

    # Each of these is one request.

    def command(self, command: Command) -> None:
        """Give a command from `digital_battle.game.commands`, which holds until the next."""
        self._ask(command=protocol.from_command(command))

    def step(
        self,
        command: Command | None = None,
        seconds: float | None = None,
        read: Iterable[str] | Mapping[str, Sequence[str]] = (),
    ) -> dict[str, Reading]:
        """Give a command, let one physics tick or so many seconds pass, and read these sensors or fields of them."""
        names = [read] if isinstance(read, str) else read
        reply = self._ask(
            command=None if command is None else protocol.from_command(command),
            advance=1 / self.description.rate if seconds is None else seconds,
            read=dict(names) if isinstance(names, Mapping) else dict.fromkeys(names, ()),
        )
        return {name: Reading(**fields) for name, fields in reply.readings.items()}

    def read(self, sensor: str, *fields: str) -> Reading:
        """A sensor's latest reading, or only these fields of it, which may be derived ones such as `world_points`."""
        return self.step(seconds=0, read={sensor: fields})[sensor]

    def point(self, pitch: float, yaw: float = 0.0, sensor: str = "camera") -> None:
        """Start turning a gimbal to `pitch` radians below the horizon, and `yaw` to the left."""
        self._act(protocol.Point(sensor, pitch, yaw))

    def act(self, name: str) -> None:
        """Do one of the scenario's own `description.actions`."""
        self._act(protocol.Act(name))

    def attach(self, kind: str | None = None, target: int | None = None, length: float | None = None) -> None:
        """Ask the host for a joint to the nearest vehicle, or to `target`. It shows in `ties` a round trip later."""
        self._act(protocol.Attach(kind, target, length))

    def release(self) -> None:
        self._act(protocol.Release())

    def winch(self, speed: float) -> None:
        """Reel in at this many m/s, or pay out if negative."""
        self._act(protocol.Winch(speed))

    def ties(self) -> dict[str, Any]:
        """This vehicle's `id`, its joints as `ties`, and the host's latest `refusal`."""
        return self._act(protocol.Ties())

    def tasks(self, op: str | None = None, **arguments: Any) -> Any:
        """Take a step in the task protocol, such as `tasks("bid", task=id, cost=3)`. With no `op`, a summary."""
        return self._act(protocol.Tasks(None if op is None else {"op": op, **arguments}))

    def pause(self) -> None:
        """Solo only: stop time for as long as you like. `step` and `wait` still move it."""
        self._ask(mode="paused")

    def resume(self) -> None:
        self._ask(mode=self._mode, patience=self._patience)

    def reset(self) -> None:
        """Put the vehicle back at its start, repaired and charged. The clock runs on."""
        self._ask(reset=True)

    def close(self) -> None:
        """Leave the vehicle holding, for another brain to take."""
        if not self._socket.closed:
            self._deadline = monotonic() + 1
            with suppress(OSError):
                while True:  # a request that Ctrl-C cut short may still be running
                    with suppress(ValueError):
                        self._ask(leave=True)
                        break
            self._hang_up()

    def __enter__(self) -> Vehicle:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow(self, done: Callable[[], bool], remaining: Callable[[], float], doing: str) -> None:
        best, best_at = math.inf, self.time
        while not done() or self.state.crashed:
            if remaining() < best - 0.05:
                best, best_at = remaining(), self.time
            if self.state.crashed or self.time - best_at > STUCK_SECONDS:
                self.command(Hold())
                what, where = "crashed" if self.state.crashed else "got stuck", self.position.round(1).tolist()
                raise Stuck(f"The {self.description.kind} {what} at {where} while {doing}.")
            self._ask(advance=GLANCE)

    def _act(self, action: Action) -> Any:
        return self._ask(action=action).result

    def _ask(self, **fields: Any) -> Reply:
        socket = self._socket
        if socket.closed:
            raise SessionEnded("This vehicle's link is closed.")
        request = protocol.encode_request(Request(version=VERSION, **fields))
        if len(request) > protocol.MAX_REQUEST_BYTES:
            raise ValueError(f"The request is larger than the limit of {protocol.MAX_REQUEST_BYTES:,} bytes.")
        socket.send(request)
        frames = [self._first_frame()]
        while frames[-1].more:
            frames.append(socket.recv(copy=False))
        reply = protocol.decode_reply(frames)
        if reply.ended:
            self._hang_up()
            raise SessionEnded(reply.error)
        if reply.state is None:
            raise ValueError(reply.error)
        self.state = reply.state
        return reply

    def _first_frame(self) -> zmq.Frame:
        while True:
            try:
                return self._socket.recv(copy=False)
            except zmq.Again:
                pass
            while self._monitor.poll(0):
                if recv_monitor_message(self._monitor)["event"] == zmq.EVENT_DISCONNECTED:
                    self._hang_up()
                    raise SessionEnded("The session has ended.")
                self._deadline = math.inf  # it is there, and will answer when its match starts
            if monotonic() > self._deadline:
                raise TimeoutError(f"No vehicle answers at {self._where}. Start one: digital-battle play --brain zmq")

    def _hang_up(self) -> None:
        if not self._socket.closed:
            self._socket.disable_monitor()
            self._monitor.close(0)
            self._socket.close()
