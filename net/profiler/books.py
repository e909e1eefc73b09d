"""Running totals over a trace's blocks, and the tables that they are exported as."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, to_builtins
from numpy.typing import NDArray

from .blocks import SENT, STAGES, Block, Columns, Integers, Kind, Ledger, Owner, Subject, ledger

UNJOINED = "(unjoined)"
_CLASS = {"cls": "class"}


class ConnectionRow(Struct):
    """UDP payload to and from one player, over all its reconnections."""

    name: str
    bytes_sent: int
    bytes_received: int
    packets_sent: int
    packets_received: int


class FrameRow(Struct):
    """One update of this machine that had traffic."""

    tick: int
    time: float
    stage: str
    bytes_sent: int
    bytes_received: int
    packets_sent: int
    packets_received: int
    property_bytes_sent: float
    property_bytes_received: float
    replication_seconds: float


class LinkRow(Struct):
    """One connection over about a second."""

    time: float
    connection: str
    rtt: float
    packets_sent: int
    packets_lost: int
    budget_bytes_per_second: float
    budget_use: float
    deferred: int


class ActorRow(Struct, rename=_CLASS):
    name: str
    cls: str
    id: int
    match: int
    bytes_sent: float
    bytes_received: float
    updates_sent: int
    updates_received: int
    replication_seconds: float
    prediction_error_max: float


class OwnerRow(Struct, rename=_CLASS):
    """A count is of updates, calls, messages or packets, as suits the kind."""

    kind: Kind
    name: str
    cls: str
    bytes_sent: float
    bytes_received: float
    count_sent: int
    count_received: int


class Page(NamedTuple):
    """A block, opened. `direction` has a value for each line of the ledger."""

    block: Block
    columns: Columns
    ledger: Ledger
    direction: Integers
    frames: list[FrameRow]
    links: list[LinkRow]


class Books:
    """Memory grows with the actors, owners and connections seen, and not with time."""

    def __init__(self) -> None:
        self.owners: list[Owner] = []
        self.actors: list[Subject] = []
        self.names: dict[int, str] = {}
        self.first_owners = np.zeros(0, np.int64)
        self.is_property = np.zeros(0, bool)
        self._connections: defaultdict[int, NDArray[np.float64]] = defaultdict(lambda: np.zeros(4))
        self._by_owner = np.zeros((0, 4))  # bits each way, then counts each way
        self._by_actor = np.zeros((0, 6))  # bits each way, updates each way, seconds, largest error

    def name(self, connection: int) -> str:
        return self.names.get(connection, UNJOINED)

    def define(self, block: Block) -> None:
        """Learn a block's new names. This comes before `enter`, and is all that a skipped block needs."""
        self.names.update(block.connections)
        if block.owners:
            self.owners += block.owners
            self.is_property = np.array([owner.kind == "property" for owner in self.owners])
            self._by_owner = np.vstack([self._by_owner, np.zeros((len(block.owners), 4))])
        if block.actors:
            self.actors += block.actors
            self.first_owners = np.append(self.first_owners, [actor.owner for actor in block.actors])
            self._by_actor = np.vstack([self._by_actor, np.zeros((len(block.actors), 6))])

    def enter(self, block: Block, columns: Columns, lines: Ledger | None = None) -> Page:
        lines = lines or ledger(columns, self.first_owners)
        ways, sizes, counts = (columns[f"packet.{name}"] for name in ("direction", "size", "count"))
        direction, owners, actors = ways[lines.packet], len(self.owners), len(self.actors)
        self._by_owner[:, :2] += each_way(lines.owner, direction, lines.bits, owners)
        self._by_owner[:, 2:] += each_way(lines.owner, direction, None, owners)
        self._by_actor[:, :2] += each_way(lines.actor, direction, lines.bits, actors)
        update_ways = np.repeat(ways, columns["packet.updates"])
        self._by_actor[:, 2:4] += each_way(columns["update.actor"], update_ways, None, actors)
        self._by_actor[:, 4] += np.bincount(columns["update.actor"], replication_seconds(columns), actors)
        for actor, error in block.errors:
            self._by_actor[actor, 5] = max(self._by_actor[actor, 5], error)

        numbers, index = np.unique(columns["packet.connection"], return_inverse=True)
        sums = np.hstack([each_way(index, ways, weights, len(numbers)) for weights in (sizes, counts)])
        for number, row in zip(numbers.tolist(), sums, strict=True):
            self._connections[number] += row
        links = self._links(block, dict(zip(numbers.tolist(), sums.tolist(), strict=True)))
        return Page(block, columns, lines, direction, self._frames(block, columns, lines), links)

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """The totals. `owners` adds up to `connections`, and `properties` and `rpcs` are extracts of it."""
        named: defaultdict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(4))
        for number, sums in self._connections.items():
            named[self.name(number)] += sums
        actors = [
            ActorRow(
                actor.name, actor.cls, actor.id, actor.match, out / 8, back / 8, int(sent), int(heard), time, error
            )
            for actor, (out, back, sent, heard, time, error) in zip(self.actors, self._by_actor.tolist(), strict=True)
            if actor.cls
        ]
        merged: defaultdict[Owner, NDArray[np.float64]] = defaultdict(lambda: np.zeros(4))
        for owner, sums in zip(self.owners, self._by_owner, strict=True):
            merged[owner] += sums
        owners = [
            OwnerRow(owner.kind, owner.name, owner.cls, float(out) / 8, float(back) / 8, int(sent), int(heard))
            for owner, (out, back, sent, heard) in merged.items()
        ]
        tables = {
            "connections": [ConnectionRow(name, *map(int, sums)) for name, sums in named.items()],
            "actors": actors,
            "properties": [row for row in owners if row.kind == "property"],
            "rpcs": [row for row in owners if row.kind in ("rpc", "emergent", "topic")],
            "owners": owners,
        }
        return to_builtins(tables)

    def _frames(self, block: Block, columns: Columns, lines: Ledger) -> list[FrameRow]:
        frame, ways, count = columns["packet.frame"], columns["packet.direction"], len(columns["frame.tick"])
        property_bytes = np.bincount(lines.packet, lines.bits * self.is_property[lines.owner], len(frame)) / 8
        rows = zip(
            columns["frame.tick"].tolist(),
            frame_times(block, columns).tolist(),
            columns["frame.stage"].tolist(),
            each_way(frame, ways, columns["packet.size"], count).astype(int).tolist(),
            each_way(frame, ways, columns["packet.count"], count).astype(int).tolist(),
            each_way(frame, ways, property_bytes, count).tolist(),
            (columns["frame.replication"] / 1e9).tolist(),
            strict=True,
        )
        return [
            FrameRow(tick, time, STAGES[stage], out, back, sent, heard, spent[0], spent[1], seconds)
            for tick, time, stage, (out, back), (sent, heard), spent, seconds in rows
        ]

    def _links(self, block: Block, sums: dict[int, list[float]]) -> list[LinkRow]:
        rows, time = [], round(block.end, 6)
        for link in block.health:
            size, _, packets, _ = sums.get(link.connection, (0, 0, 0, 0))
            use = round(size / max(link.budget * (block.end - block.start), 1), 4)
            name = self.name(link.connection)
            rows.append(LinkRow(time, name, link.rtt, int(packets), link.packets_lost, link.budget, use, link.deferred))
        return rows


def each_way(keys: Integers, direction: Integers, weights: NDArray[Any] | None, count: int) -> NDArray[np.float64]:
    """(count, 2): the weights summed by key, sent and received."""
    return np.bincount(2 * keys + direction, weights, 2 * count).reshape(count, 2).astype(float)


def frame_times(block: Block, columns: Columns) -> NDArray[np.float64]:
    return np.round(block.start + columns["frame.time"] / 1e6, 6)


def replication_seconds(columns: Columns) -> NDArray[np.float64]:
    """Each update's share of its frame's replication time, in proportion to the bits that it sent."""
    updates, count = columns["packet.updates"], len(columns["update.actor"])
    if not count:
        return np.zeros(0)
    bits = columns["update.bits"].reshape(-1, count).sum(axis=0)
    bits *= np.repeat(columns["packet.direction"] == SENT, updates)
    frame = np.repeat(columns["packet.frame"], updates)
    seconds = columns["frame.replication"] / 1e9
    return bits * (seconds / np.maximum(np.bincount(frame, bits, len(seconds)), 1))[frame]
