"""What emergent frames put on the wire. Each is an RPC's argument, and so a MessagePack array.

    Frame      members, links, method, since, period, states    host to owners, reliable
    Report     body, tick, orders, keyframe                     owner to host to the other owners, unreliable
    Keyframe   body, tick, state

`orders` is up to three ORDER records, for the ticks that end at `tick`, oldest first. `state` is one STATE record.
Both are little-endian, with no padding.
"""

import math
import struct
from operator import le
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ..physics.bodies import BODY, FENCE
from ..physics.cables import LONGEST, WINCH_SPEED
from ..physics.joints import Coupling
from ..vehicles.fleet import FASTEST
from ..vehicles.orders import LAYOUTS, UNSET

REPEATS = 3  # reports that carry each order and each keyframe, in case some are lost


class Layout:
    """Some of a body's fields, each with its type on the wire and the largest magnitude that a peer may send."""

    def __init__(self, **fields: tuple[str, float]) -> None:
        self.fields, self._names = fields, list(fields)
        self.wire = np.dtype([(name, code, BODY[name].shape) for name, (code, _) in fields.items()])
        self._plain = np.dtype([(name, "f8", BODY[name].shape) for name in fields])
        self._limits = np.array([tuple(limit for _, limit in fields.values())], self._plain).view("f8")
        # Every report is checked on every machine, and on so few numbers NumPy is several times slower than this.
        self._bounds = self._limits.tolist()
        self._struct = struct.Struct(
            "<" + "".join(np.dtype(code).char * math.prod(BODY[name].shape) for name, (code, _) in fields.items())
        )

    def pack(self, records: np.ndarray) -> bytes:
        numbers = records[self._names].astype(self._plain).view("f8").reshape(len(records), -1)
        return (
            np.minimum(np.maximum(numbers, -self._limits), self._limits).view(self._plain).astype(self.wire).tobytes()
        )

    def unpack(self, data: bytes) -> np.ndarray:
        return np.frombuffer(data, self.wire)

    def check(self, data: bytes) -> None:
        if len(data) % self._struct.size:
            raise ValueError("a reported record is cut short")
        for numbers in self._struct.iter_unpack(data):
            if not all(map(le, map(abs, numbers), self._bounds)):
                raise ValueError("a reported number is out of range")

    def write(self, bodies: np.ndarray, row: int, record: np.void) -> None:
        for name in self._names:
            bodies[name][row] = record[name]


ORDER = Layout(order=("<f4", -UNSET), winch_speed=("<f4", WINCH_SPEED), mode=("u1", len(LAYOUTS) - 1))
STATE = Layout(
    position=("<f4", FENCE),
    velocity=("<f4", FASTEST),
    rotation=("<f4", 1.001),
    memory=("<f4", -UNSET),
    battery=("<f4", 1),
    winch_length=("<f4", LONGEST),
    angular_velocity=("<f4", FASTEST),
    actuators=("<f4", FASTEST),
    acceleration=("<f2", 1000),
    still=("<f2", 1000),
    aloft=("<f2", 1000),
    jolt=("<f2", 1000),
    countdown=("i1", 127),
    landed=("u1", 1),
    crashed=("u1", 1),
    asleep=("u1", 1),
    **ORDER.fields,
)

Id = Annotated[int, Meta(ge=0, lt=2**62)]
Tick = Annotated[int, Meta(ge=0, le=2**52)]

#: replay: every owner simulates the whole island. single: the host does, and the owners follow it.
#: proxy: each owner takes the others' bodies as immovable, which is the usual method and is kept to compare with.
Method = Literal["replay", "single", "proxy"]


class Keyframe(Struct, frozen=True, array_like=True):
    body: Id
    tick: Tick
    state: Annotated[bytes, Meta(min_length=STATE.wire.itemsize, max_length=STATE.wire.itemsize)]

    def __post_init__(self) -> None:
        STATE.check(self.state)
        if not 0.99 < np.square(self.record["rotation"]).sum() < 1.01:
            raise ValueError("a reported rotation is not a unit quaternion")

    @property
    def record(self) -> np.void:
        return STATE.unpack(self.state)[0]


class Report(Struct, frozen=True, array_like=True):
    """Orders count only from the body's owner, and a keyframe only from its reporter."""

    body: Id
    tick: Tick
    orders: Annotated[bytes, Meta(max_length=REPEATS * ORDER.wire.itemsize)]
    keyframe: Keyframe | None

    def __post_init__(self) -> None:
        if self.orders:
            ORDER.check(self.orders)
        if self.keyframe and (self.keyframe.body != self.body or self.keyframe.tick > self.tick):
            raise ValueError("a report carries a keyframe of another body, or from its future")


class Member(Struct, frozen=True, array_like=True):
    body: Id
    reporter: Id  # the peer whose word on its motion counts: its owner, unless that has fallen silent


class Link(Struct, frozen=True, array_like=True):
    """A joint, from one tick and up to another."""

    id: Id
    first: Id
    second: Id
    coupling: Coupling
    since: Tick
    until: Tick | None = None

    def __post_init__(self) -> None:
        if self.first == self.second:
            raise ValueError("a joint ties a body to itself")


class Frame(Struct, frozen=True, array_like=True):
    members: tuple[Member, ...]
    links: tuple[Link, ...]
    method: Method
    since: Tick  # when these bodies became one island, which is also its first keyframe
    period: Annotated[int, Meta(ge=1, le=10_000)]  # ticks between keyframes
    states: tuple[Keyframe, ...] = ()  # the latest that the host has, for a machine that is new to a body

    @property
    def bodies(self) -> tuple[int, ...]:
        return tuple(member.body for member in self.members)
