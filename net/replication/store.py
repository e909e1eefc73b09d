"""Every actor on one machine, as arrays that the kernels walk."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from .actor import Dormancy
from .limits import MAX_ACTORS
from .records import ACTOR, ALL, HOST, HOSTED, OBSERVER, OWNER, UPLINK, VIEWS
from .schema import Schema
from .table import Table, grown

HISTORY_SECONDS = 0.2


class Store:
    """Arrays with one row for each entity, and one arena that holds the cells of every table."""

    def __init__(self, schema: Schema, rate: float, peer: int) -> None:
        self.schema, self.peer = schema, peer
        self.tables = [Table(cls) for cls in schema.classes]
        self.arena = np.zeros(0)
        self.arena_integers = self.arena.view(np.int64)
        self.top = 1
        """No entity from here on has been used."""
        self._free: deque[int] = deque()
        self.entity_at = np.zeros(MAX_ACTORS + 1, np.int32)
        """The entity for the index in an id."""
        self.actors = np.zeros(1, ACTOR)
        self.rows, self.ids = self.actors["row"], self.actors["id"]
        self.versions = np.zeros(1, np.int32)
        """Changes with each new state. Apart from `actors`, as every link scans it on every tick."""
        self.state = np.zeros((1, schema.width), np.int32)
        self.places = np.zeros((1, 3))
        self.captured = np.zeros((1, max((cls.cells for cls in schema.classes), default=0)), np.int64)
        """The bits of each actor's cells when it was last quantised."""
        depth = math.ceil(HISTORY_SECONDS * rate) + 4
        self.history = np.zeros((1, depth, schema.width), np.int32)
        self.stamps = np.zeros((1, depth), np.int64)
        """Each sample's tick * 2, plus 1 if the actor was resting."""
        self.tally = np.zeros((1, 4), np.int64)
        self.scratch = np.zeros(1, np.int32)
        self.entry_log: dict[int, tuple[bytes, NDArray[np.int32]]] | None = None
        """While the profiler captures: each state datagram and its entries, by the datagram's `id`."""

    def entity(self, id: int) -> int:
        """The entity that has this id, or 0."""
        entity = self.entity_at.item(id & MAX_ACTORS)
        return entity if self.ids.item(entity) == id else 0

    def table_of(self, entity: int) -> Table:
        return self.tables[self.actors["cls"].item(entity)]

    def reserve(self, count: int) -> NDArray[np.int64]:
        """Unused entities. The longest unused come first."""
        if self.top + count - len(self._free) > MAX_ACTORS + 1:
            raise ValueError(f"a world holds at most {MAX_ACTORS:,} actors")
        reused = [self._free.popleft() for _ in range(min(count, len(self._free)))]
        first, self.top = self.top, self.top + count - len(reused)
        if self.top > len(self.actors):
            size = max(self.top, len(self.actors) * 3 // 2, 16)
            for name in ("actors", "versions", "state", "places", "captured", "history", "stamps", "tally", "scratch"):
                setattr(self, name, grown(getattr(self, name), size))
            self.rows, self.ids = self.actors["row"], self.actors["id"]
        return np.array([*reused, *range(first, self.top)], np.int64)

    def add(self, table: Table, entities: NDArray[np.int64], ids: NDArray[np.int64], owner: int) -> slice:
        """Give reserved entities their ids, and rows of default values."""
        if table.count + len(entities) > len(table.cells):
            self._enlarge(table, max(table.count + len(entities), 2 * len(table.cells)))
        rows = table.append(len(entities))
        table.keys["entities"][rows], table.keys["ids"][rows] = entities, ids
        actors = np.zeros(len(entities), ACTOR)
        actors["id"], actors["cls"] = ids, table.schema.number
        actors["dormant"] = table.schema.cls.net_dormancy is Dormancy.DORMANT
        self.actors[entities] = actors
        self.state[entities] = self.tally[entities] = 0
        self.entity_at[ids & MAX_ACTORS] = entities
        self._locate(table, rows.start, rows.stop)
        self.set_owner(table, rows, owner)
        return rows

    def set_owner(self, table: Table, rows: slice, owner: int) -> None:
        """Record the owner, and so what this machine writes and what it takes from the wire."""
        mine = owner == self.peer
        if self.peer == HOST:
            writes, hears = (ALL, None) if mine else (HOSTED, UPLINK)
        else:
            writes, hears = (UPLINK, OWNER) if mine else (None, OBSERVER)
        entities = table.entities[rows]
        for field, view in (("writes", writes), ("hears", hears)):
            self.actors[field][entities] = -1 if view is None else table.schema.number * VIEWS + view
        self.actors["paces"][entities] = mine if table.schema.owner_paces else self.peer == HOST
        self.actors["owner"][entities] = table.keys["owner"][rows] = owner
        table.keys["owned"][rows] = mine
        table.revision += 1

    def remove(self, entity: int) -> None:
        """Drop its row. The entity stays taken until it is released."""
        table, row = self.table_of(entity), self.rows.item(entity)
        table.remove(row)
        self._locate(table, row, min(row + 1, table.count))
        self.ids[entity] = 0

    def release(self, entity: int) -> None:
        self._free.append(entity)

    def _locate(self, table: Table, first: int, stop: int) -> None:
        rows, entities = np.arange(first, stop), table.entities[first:stop]
        self.rows[entities] = rows
        self.actors["cell"][entities] = table.start + rows * table.schema.cells

    def _enlarge(self, growing: Table, rows: int) -> None:
        shapes = [(rows if table is growing else len(table.cells), table.schema.cells) for table in self.tables]
        self.arena = np.zeros(sum(map(math.prod, shapes)))
        self.arena_integers = self.arena.view(np.int64)
        start = 0
        for table, shape in zip(self.tables, shapes, strict=True):
            table.move_to(self.arena[start : start + math.prod(shape)].reshape(shape), start)
            self._locate(table, 0, table.count)
            start += math.prod(shape)
