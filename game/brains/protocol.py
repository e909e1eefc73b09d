"""What a brain in another process says to its vehicle, and hears back. docs/brains.md is the specification.

The brain's REQ socket connects to the vehicle's ROUTER. Each request gets one reply:

    request:  MessagePack `Request`
    reply:    MessagePack `Reply` | one frame for each array, as its elements' bytes in row order

An array stands in the reply as the map {"frame": index from 1, "dtype": "<f4", "shape": [240, 320]}.
This file imports nothing of the simulator, so that a client starts quickly.
"""

from collections.abc import Sequence
from dataclasses import fields
from typing import Annotated, Any, Literal, get_args

import numpy as np
from msgspec import Meta, Struct, msgpack

from ..commands import Command

VERSION = 1
DEFAULT_PORT = 47810
MAX_REQUEST_BYTES = 65_536
LONGEST_ADVANCE = 60.0  # seconds

Mode = Literal["realtime", "lockstep", "paused"]
Name = Annotated[str, Meta(max_length=128)]
Numbers = float | Annotated[list[float], Meta(max_length=4)]
Vector = tuple[float, float, float]

COMMANDS: dict[str, type] = {kind.__name__: kind for kind in get_args(Command)}
_FIELDS = {kind: [field.name for field in fields(kind)] for kind in COMMANDS.values()}


class Strict(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A mistyped key is an error, never a silent default."""


class Point(Strict, tag=True):
    """Turn a camera's gimbal."""

    sensor: Name
    pitch: float
    yaw: float = 0.0


class Describe(Strict, tag=True):
    """Ask for a `Description`."""


class Subscribe(Strict, tag=True):
    topic: Name


class Unsubscribe(Strict, tag=True):
    topic: Name


class Publish(Strict, tag=True):
    topic: Name
    data: Any


class Receive(Strict, tag=True):
    """Ask for the bus's messages since the last time."""


class Tasks(Strict, tag=True):
    """Take a step in the task protocol, or with no `call`, ask for a summary."""

    call: dict[Name, Any] | None = None


class Act(Strict, tag=True):
    """One of the scenario's own actions."""

    name: Name


class Attach(Strict, tag=True):
    kind: Name | None = None
    target: int | None = None
    length: float | None = None


class Release(Strict, tag=True):
    """Undo this vehicle's joints."""


class Winch(Strict, tag=True):
    speed: float


class Ties(Strict, tag=True):
    """Ask for this vehicle's joints."""


BusAction = Subscribe | Unsubscribe | Publish | Receive | Tasks
Action = Describe | Point | Act | BusAction | Attach | Release | Winch | Ties


class Request(Strict, kw_only=True):
    """Carried out in the order of its fields."""

    version: int
    mode: Mode | None = None  # naming one takes control of the vehicle
    patience: Annotated[float, Meta(ge=0.05, le=86_400)] | None = None
    command: dict[Name, Name | Numbers | None] | None = None
    action: Action | None = None
    reset: bool = False
    advance: Annotated[float, Meta(ge=0, le=LONGEST_ADVANCE)] = 0.0
    read: Annotated[dict[Name, Annotated[list[Name], Meta(max_length=16)]], Meta(max_length=32)] = {}
    leave: bool = False


class State(Struct, frozen=True):
    """The vehicle's true state."""

    time: float
    position: Vector
    velocity: Vector
    rotation: tuple[float, float, float, float]
    angular_velocity: Vector
    heading: float
    battery: float
    landed: bool
    crashed: bool
    failsafe: str  # why it is on, or empty


class Description(Struct, frozen=True):
    """What stays the same for a whole match."""

    kind: str
    number: int
    rate: float  # physics ticks a second
    solo: bool
    commands: list[str]
    sensors: list[str]
    actions: list[str]
    landmarks: dict[str, Vector]


class Reply(Struct, omit_defaults=True):
    version: int
    error: str = ""
    ended: bool = False  # with an error: this client has no vehicle any more
    state: State | None = None
    result: Any = None  # of the action
    readings: dict[str, dict[str, Any]] = {}


class _Versioned(Struct):
    version: int


_requests, _replies = msgpack.Decoder(Request), msgpack.Decoder(Reply)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise ValueError(f"A {type(value).__name__} cannot be sent. Use numbers, text, lists and dicts.")


encode_request = msgpack.Encoder(enc_hook=_plain).encode


def decode_request(data: bytes) -> Request:
    try:
        if len(data) > MAX_REQUEST_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_REQUEST_BYTES:,} bytes")
        # Another version's keys may differ, so its number is read first.
        if (version := msgpack.decode(data, type=_Versioned).version) != VERSION:
            raise ValueError(f"it is in protocol version {version}, but this release speaks version {VERSION}")
        return _requests.decode(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The request cannot be read: {str(error)[:200]}.") from None


def from_command(command: Command) -> dict[str, Any]:
    if type(command) not in _FIELDS:
        raise ValueError(f"{command!r:.60} is not a command. Use {', '.join(COMMANDS)}.")
    return {"type": type(command).__name__, **{name: getattr(command, name) for name in _FIELDS[type(command)]}}


def to_command(table: dict[str, Any]) -> Command:
    values = dict(table)
    name = values.pop("type", None)
    if not (isinstance(name, str) and name in COMMANDS):
        raise ValueError(f"A command's type must be one of {', '.join(COMMANDS)}, not {name!r}.")
    try:
        return COMMANDS[name](**values)
    except TypeError:
        wanted, given = (", ".join(keys) or "nothing" for keys in (_FIELDS[COMMANDS[name]], values))
        raise ValueError(f"{name} takes {wanted}, but was given {given:.100}.") from None


def encode_reply(reply: Reply) -> list[Any]:
    arrays: list[np.ndarray] = []

    def set_aside(value: Any) -> Any:
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "fiub":
            return _plain(value)
        arrays.append(np.ascontiguousarray(value))
        return {"frame": len(arrays), "dtype": value.dtype.str, "shape": value.shape}

    return [msgpack.encode(reply, enc_hook=set_aside), *arrays]


def decode_reply(frames: Sequence[Any]) -> Reply:
    """Its arrays share the frames' memory."""
    try:
        reply = _replies.decode(frames[0])
        for reading in reply.readings.values():
            for name, value in reading.items():
                if isinstance(value, dict) and value.keys() == {"frame", "dtype", "shape"}:
                    reading[name] = np.frombuffer(frames[value["frame"]], value["dtype"]).reshape(value["shape"])
    except (ValueError, TypeError, IndexError, RecursionError) as error:
        raise ValueError(f"The reply is not a Digital Battle vehicle's: {error}.") from None
    return reply


def endpoint(address: str) -> str:
    """ZeroMQ's name for `PORT`, `HOST`, `HOST:PORT` or `ipc://PATH`. The host is loopback unless named."""
    if address.startswith(("ipc://", "inproc://")):
        return address
    text = address.removeprefix("tcp://")
    host, colon, port = ("", ":", text) if text.isdecimal() else text.partition(":")
    if (colon and not (port.isascii() and port.isdecimal() and len(port) <= 5 and int(port) < 65536)) or "/" in host:
        raise ValueError(f"{address!r} is not an address. Give PORT, HOST:PORT or ipc://PATH, with a port below 65536.")
    return f"tcp://{'127.0.0.1' if host in ('', 'localhost') else host}:{port or DEFAULT_PORT}"
