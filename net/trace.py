"""The profiler trace: what crossed the socket, and which actors, properties and RPCs it carried."""

import os
from array import array
from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .address import Address
from .json_file import write_json
from .replication import World

SCHEMA_VERSION = 1
COUNTS = ("bytes_sent", "bytes_received", "packets_sent", "packets_received")
UNJOINED = "(unjoined)"

Row = dict[str, Any]


@dataclass(eq=False, slots=True)
class Meter:
    """UDP payload to and from one peer. It outlives connections: a player has one."""

    name: str
    bytes_sent: int = 0
    bytes_received: int = 0
    packets_sent: int = 0
    packets_received: int = 0
    marks: "array[int]" = field(default_factory=lambda: array("q"))
    """For each second with traffic: that second, and the four counts as they stood at its end."""

    def counts(self) -> tuple[int, int, int, int]:
        return self.bytes_sent, self.bytes_received, self.packets_sent, self.packets_received

    def take(self, other: "Meter") -> None:
        for key in COUNTS:
            setattr(self, key, getattr(self, key) + getattr(other, key))
            setattr(other, key, 0)

    def mark(self, second: int) -> None:
        if self.counts() != (tuple(self.marks[-len(COUNTS) :]) or (0,) * len(COUNTS)):
            self.marks.extend((second, *self.counts()))

    def row(self, this_second: int) -> Row:
        marks = np.append(self.marks, (this_second, *self.counts())).astype(np.int64).reshape(-1, 1 + len(COUNTS))
        start = int(marks[0, 0])
        bins = np.zeros((this_second + 1 - start, len(COUNTS)), np.int64)
        bins[marks[:, 0] - start] = np.diff(marks[:, 1:], axis=0, prepend=0)
        seconds = {"start": start, **dict(zip(COUNTS, bins.T.tolist(), strict=True))}
        return {"name": self.name, **dict(zip(COUNTS, self.counts(), strict=True)), "seconds": seconds}


class Trace:
    """One node's traffic. Totals and one-second bins are always kept, and frames when profiling."""

    def __init__(self, node: str, profile: bool) -> None:
        self.node = node
        self.counters: Counter[str] = Counter()
        """Events that the game wants counted, by name."""
        self.sections: dict[str, Callable[[], Any]] = {}
        """Further top-level keys, each with the function that gives its value."""
        self._profile = profile
        self._second = 0
        self._offset: float | None = None
        self._named: dict[str, Meter] = {}
        self._unjoined = Meter(UNJOINED)
        self._strangers: set[Meter] = set()  # a meter each, in case they go on to join
        self._by_address: dict[Address, Meter] = {}
        self._frames = array("d")
        self._stages: list[str] = []
        self._world: World | None = None
        self._match = 0
        self._past: dict[str, list[Row]] = {"actors": [], "properties": [], "rpcs": []}

    def meter_at(self, address: Address) -> Meter:
        """Where to count a packet that belongs to no connection."""
        return self._by_address.get(address, self._unjoined)

    def open_meter(self, address: Address) -> Meter:
        """A meter for a new connection, shared with earlier tries from that address."""
        if address not in self._by_address:
            self._by_address[address] = Meter(UNJOINED)
            self._strangers.add(self._by_address[address])
        return self._by_address[address]

    def meter(self, name: str) -> Meter:
        if name not in self._named:
            self._named[name] = Meter(name)
        return self._named[name]

    def name_meter(self, meter: Meter, address: Address, name: str) -> Meter:
        """A stranger has joined: its handshake counts as that player's."""
        named = self._by_address[address] = self.meter(name)
        if meter in self._strangers:
            named.take(meter)
        return named

    def close_meter(self, meter: Meter) -> None:
        """No connection uses this meter any more."""
        if meter in self._strangers:
            self._strangers.remove(meter)
            self._unjoined.take(meter)
            self._by_address = {address: m for address, m in self._by_address.items() if m is not meter}

    def follow(self, world: World, match: int) -> None:
        """Count a new world's actors, properties and RPCs, and keep the last one's."""
        self._past = self._replication()
        self._world, self._match = world, match

    def advance(self, now: float, time: float) -> None:
        """Close the one-second bin, if it is over. Bins follow `now`, since a client's session `time` can jump."""
        if self._offset is None:
            self._offset, self._second = time - now, int(time)
        elif (second := int(now + self._offset)) > self._second:
            for meter in (*self._named.values(), self._unjoined):
                meter.mark(self._second)
            self._second = second

    def frame(self, tick: int, time: float, stage: str) -> None:
        """Close a frame, which holds all the traffic since the last one."""
        if self._profile:
            totals = self._totals()
            if totals != self._frames[-len(COUNTS) :].tolist():
                self._frames.extend((tick, time, *totals))
                self._stages.append(stage)

    def connections(self) -> list[Row]:
        return [meter.row(self._second) for meter in self._meters() if any(meter.counts())]

    def as_dict(self) -> Row:
        return {
            "schema_version": SCHEMA_VERSION,
            "node": self.node,
            "connections": self.connections(),
            "frames": self._frame_rows(),
            **self._replication(),
            "counters": dict(self.counters),
            **{name: make() for name, make in self.sections.items()},
        }

    def write(self, path: str | os.PathLike[str]) -> None:
        write_json(path, self.as_dict())

    def _meters(self) -> list[Meter]:
        """Every player's meter, then one for all who never joined."""
        unjoined = copy(self._unjoined)
        for stranger in self._strangers:
            unjoined.take(copy(stranger))
        return [*self._named.values(), unjoined]

    def _totals(self) -> list[int]:
        meters = (*self._named.values(), *self._strangers, self._unjoined)
        return [sum(column) for column in zip(*(meter.counts() for meter in meters), strict=True)]

    def _frame_rows(self) -> list[Row]:
        rows: list[Row] = []
        before = [0.0] * len(COUNTS)
        width = 2 + len(COUNTS)
        for index, stage in enumerate(self._stages):
            tick, time, *totals = self._frames[index * width : (index + 1) * width]
            counts = {key: int(b - a) for key, a, b in zip(COUNTS, before, totals, strict=True)}
            rows.append({"tick": int(tick), "time": round(time, 6), "stage": stage, **counts})
            before = totals
        return rows

    def _replication(self) -> dict[str, list[Row]]:
        if self._world is None:
            return self._past
        now = self._world.traffic.tables()
        return {key: [*self._past[key], *({**row, "match": self._match} for row in now[key])] for key in now}
