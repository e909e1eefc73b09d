"""Running totals of what replication has sent and received. They are kept even when nothing is captured."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from .link import Link
from .records import BITS_RECEIVED, BITS_SENT, UPDATES_RECEIVED, UPDATES_SENT, VIEWS
from .store import Store

SENT, RECEIVED = BITS_SENT, BITS_RECEIVED
MAX_DEPARTED = 10_000
"""Past this many, actors that are gone are summed by class, under id 0."""

Row = dict[str, Any]


class Traffic:
    """Bytes of payload, over all links. Streamed state is counted in bits, so its bytes have fractions."""

    def __init__(self, store: Store, links: Mapping[int, Link]) -> None:
        self._store, self._links = store, links
        self._lane_bits = np.zeros((2, *store.schema.lanes.shape), np.int64)
        self._values: defaultdict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0])
        self._calls: defaultdict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0, 0, 0])
        self._departed: dict[tuple[str, int], Any] = {}

    def actors(self) -> list[Row]:
        """Each actor that caused traffic: its state, spawns, reliable properties and calls."""
        store, tallies = self._store, dict(self._departed)
        for table in store.tables:
            for entity in table.entities[store.tally[table.entities].any(axis=1)].tolist():
                key = table.schema.name, store.ids.item(entity)
                tallies[key] = store.tally[entity] + tallies.get(key, 0)
        return [
            {"name": f"{cls} {id}", "class": cls, "id": id, **_bytes(tally[SENT] / 8, tally[RECEIVED] / 8)}
            | {"updates_sent": int(tally[UPDATES_SENT]), "updates_received": int(tally[UPDATES_RECEIVED])}
            for (cls, id), tally in sorted(tallies.items())
        ]

    def properties(self) -> list[Row]:
        """Each property's updates. The first values of an actor count towards the actor only."""
        bits = self._lane_bits + sum(np.stack((k.sender.lane_bits, k.receiver.lane_bits)) for k in self._links.values())
        rows = []
        for cls in self._store.schema.classes:
            totals = {name: np.array(self._values.get((cls.name, name), (0, 0)), float) for name in cls.properties}
            for view, properties in enumerate(cls.lane_properties):
                for lane, prop in enumerate(properties):
                    totals[prop.name] += bits[:, cls.number * VIEWS + view, lane] / 8
            rows += [
                {"name": f"{cls.name}.{name}", "class": cls.name, **_bytes(*sums)} for name, sums in totals.items()
            ]
        return rows

    def rpcs(self) -> list[Row]:
        """Each RPC that was called. A multicast counts once for each client that it went to."""
        return [
            {"name": f"{cls}.{name}", "class": cls, **_bytes(sums[SENT], sums[RECEIVED])}
            | {"calls_sent": sums[UPDATES_SENT], "calls_received": sums[UPDATES_RECEIVED]}
            for (cls, name), sums in sorted(self._calls.items())
        ]

    def links(self) -> list[Row]:
        """For each present peer: loss, updates put off by the budget, input refused, and corrections."""
        return [
            {"peer": peer, "loss": link.sender.loss, "deferred": link.sender.deferred}
            | {"refused": link.refused, "corrections": link.corrections}
            for peer, link in self._links.items()
        ]

    def deferred(self, peer: int) -> int:
        return self._links[peer].sender.deferred if peer in self._links else 0

    def waiting(self, peer: int, most: int) -> list[tuple[int, int, float]]:
        """The class, id and ticks waited of the actors that have been due on a link for longest."""
        if peer not in self._links:
            return []
        sender, store = self._links[peer].sender, self._store
        due = (sender.watches["entity"] > 0) & (sender.slots["priority"] > 0)
        slots, actors = sender.slots[due], store.actors[sender.watches["entity"][due]]
        # Each tick of waiting adds the class's priority over the slot's looseness.
        ticks = slots["priority"] * slots["looseness"] / store.schema.settings["priority"][actors["cls"]]
        longest = np.argsort(-ticks)[:most]
        return list(zip(*(column[longest].tolist() for column in (actors["cls"], actors["id"], ticks)), strict=True))

    def tables(self) -> dict[str, list[Row]]:
        """All three tables, ready for JSON."""
        return {"actors": self.actors(), "properties": self.properties(), "rpcs": self.rpcs()}

    def count(self, entity: int, direction: int, size: int) -> None:
        self._store.tally[entity, direction] += 8 * size

    def count_value(self, entity: int, name: str, direction: int, size: int) -> None:
        self.count(entity, direction, size)
        self._values[self._store.table_of(entity).schema.name, name][direction] += size

    def count_call(self, entity: int, name: str, direction: int, size: int) -> None:
        self.count(entity, direction, size)
        sums = self._calls[self._store.table_of(entity).schema.name, name]
        sums[direction] += size
        sums[UPDATES_SENT + direction] += 1

    def retire_actor(self, entity: int, id: int) -> None:
        tally, cls = self._store.tally[entity], self._store.table_of(entity).schema.name
        if tally.any():
            key = cls, id if (cls, id) in self._departed or len(self._departed) < MAX_DEPARTED else 0
            self._departed[key] = tally + self._departed.get(key, 0)

    def retire_link(self, link: Link) -> None:
        self._lane_bits += np.stack((link.sender.lane_bits, link.receiver.lane_bits))


def _bytes(sent: float, received: float) -> Row:
    return {"bytes_sent": float(sent), "bytes_received": float(received)}
