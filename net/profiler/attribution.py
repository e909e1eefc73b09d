"""Who owns the bytes of a payload. Only sizes and names are kept, never the content."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..replication import World
from ..replication.codec import BITS, FLAGS, GENERATION, INDEX, LANES, LAYOUT, OPENS, SURPRISE_BITS
from ..replication.limits import INDEX_BITS, MAX_ACTORS
from ..replication.messages import Assign, Call, Load, Observers, Unload
from ..replication.records import VIEWS
from ..session.messages import SESSION_CHANNEL, match_channel
from .blocks import FIRST_OWNERS, FRAMING, NO_ACTOR, Integers, Kind, Owner, Subject

Account = Callable[[str, list[Any]], tuple[Kind, str]]
"""Books a class's calls under a kind and a name, from the RPC's name and its arguments."""
Share = tuple[int, int, int]
"""An actor, an owner, and their bytes."""

MAX_SUBJECTS = 200_000
MAX_ACCOUNTS = 256

_RECORDS = msgspec.msgpack.Decoder(list[msgspec.Raw])
_RECORD = msgspec.msgpack.Decoder(Load | Unload | Assign | Call | Observers)
_EVENTS = {Load: "spawn", Unload: "despawn", Observers: "observer count"}


class Attribution:
    """Numbers actors and owners as they come. `new_actors` and `new_owners` are for the next block to take."""

    def __init__(self, accounts: Mapping[str, Account]) -> None:
        self.new_owners, self.new_actors = list(FIRST_OWNERS), [NO_ACTOR]
        self.world: World | None = None
        self.channel = self._match = -1
        self._accounts, self._accounted = accounts, set[str]()
        self._owners: dict[tuple[Kind, str, str], int] = {}
        self._actors: dict[tuple[int, int], int] = {}
        self._owner_count, self._actor_count = len(FIRST_OWNERS), 1

    def follow(self, world: World, match: int) -> None:
        if match != self._match:
            self._actors = {}
        self.world, self._match, self.channel = world, match, match_channel(match)
        schema = world.schema
        self._headers = [self._owner_count] * len(schema.classes)
        self._slot_count = 1 + max((len(cls.streamed) for cls in schema.classes), default=0)
        # For each layout, a matrix that sums lanes into their properties' slots.
        self._sums = np.zeros((len(schema.lanes), self._slot_count, schema.width), np.float32)
        self._steps = np.zeros(len(schema.lanes))
        self._dimensions = np.zeros(len(schema.lanes), int)
        for cls in schema.classes:
            self._headers[cls.number] = self._define(Owner("actor", f"{cls.name} update header", cls.name))
            for prop in cls.streamed:
                self._define(Owner("property", f"{cls.name}.{prop.name}", cls.name))
            for layout, properties in enumerate(cls.lane_properties, cls.number * VIEWS):
                for lane, prop in enumerate(properties):
                    self._sums[layout, 1 + cls.streamed.index(prop), lane] = 1
                if properties and properties[0].name == "position":
                    self._steps[layout], self._dimensions[layout] = properties[0].kind.step, cls.dimensions

    def owner(self, kind: Kind, name: str, cls: str = "") -> int:
        if (kind, name, cls) not in self._owners:
            self._owners[kind, name, cls] = self._define(Owner(kind, name, cls))
        return self._owners[kind, name, cls]

    def actor(self, cls: int, id: int) -> int:
        key = cls, id if (cls, id) in self._actors or len(self._actors) < MAX_SUBJECTS else 0
        if key not in self._actors:
            assert self.world
            self._actors[key], self._actor_count = self._actor_count, self._actor_count + 1
            name = self.world.schema.classes[cls].name
            self.new_actors.append(Subject(name, key[1], self._match, self._headers[cls]))
        return self._actors[key]

    def records(self, channel: int, payload: bytes, loaded: dict[int, int]) -> list[Share]:
        """A message or a batch of calls, in order. `loaded` gathers the classes of actors that are yet to be made."""
        if channel == SESSION_CHANNEL:
            return [(0, self.owner("session", "lobby and loading"), len(payload))]
        try:
            if channel != self.channel:
                raise ValueError
            shares = [(*self._record(_RECORD.decode(raw), loaded), len(raw)) for raw in _RECORDS.decode(payload)]
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError, msgspec.MsgspecError):
            return [(0, self.owner("session", "late or malformed"), len(payload))]
        return [(0, FRAMING, len(payload) - sum(size for _, _, size in shares)), *shares]

    def updates(self, entries: NDArray[np.int32]) -> tuple[Integers, Integers, list[tuple[int, float]]]:
        """The codec's entries as each one's actor, its bits by slot, and each actor's largest prediction error."""
        layouts, classes = entries[:, LAYOUT], len(self._headers)
        ids = entries[:, GENERATION].astype(np.int64) << INDEX_BITS | entries[:, INDEX]
        keys, index = np.unique(ids * classes + layouts // VIEWS, return_inverse=True)
        numbers = np.array([self.actor(key % classes, key // classes) for key in keys.tolist()])
        notes = entries.T[LANES + 1 :: 2].copy()
        costs = (notes >> SURPRISE_BITS).astype(np.float32)
        bits, squares = np.zeros((self._slot_count, len(entries)), np.float32), np.zeros(len(entries))
        misses = (((notes[:3] & (1 << SURPRISE_BITS) - 1) + 1) >> 1) ** 2
        for layout in np.flatnonzero(np.bincount(layouts)).tolist():
            rows = layouts == layout
            bits += self._sums[layout] @ costs * rows
            squares += misses[: self._dimensions[layout]].sum(axis=0) * (rows * self._steps[layout] ** 2)
        bits[0] = entries[:, BITS] - bits.sum(axis=0)
        worst = np.zeros(len(keys))
        np.maximum.at(worst, index, squares * (entries[:, FLAGS] & OPENS == 0))
        errors = zip(numbers[worst > 0].tolist(), np.sqrt(worst[worst > 0]).round(4).tolist(), strict=True)
        return numbers[index], bits.astype(np.int64).ravel(), list(errors)

    def _define(self, owner: Owner) -> int:
        self.new_owners.append(owner)
        self._owner_count += 1
        return self._owner_count - 1

    def _record(self, record: Any, loaded: dict[int, int]) -> tuple[int, int]:
        assert self.world
        store = self.world.store
        if isinstance(record, Load):
            loaded[record.id] = record.cls
        # An entity keeps its class after its actor has gone, which is when the host speaks of it last.
        entity = store.entity_at.item(record.id & MAX_ACTORS)
        if record.id not in loaded and not entity:
            raise LookupError
        cls = self.world.schema.classes[loaded.get(record.id, int(store.actors["cls"][entity]))]
        if isinstance(record, Assign):
            kind, name = "property", f"{cls.name}.{cls.reliable[record.property].name}"
        elif not isinstance(record, Call):
            kind, name = "actor", f"{cls.name} {_EVENTS[type(record)]}"
        elif account := self._accounts.get(cls.name):
            kind, name = account(cls.rpcs[record.rpc].name, msgspec.msgpack.decode(record.arguments))
            name = name if name in self._accounted or len(self._accounted) < MAX_ACCOUNTS else "(more)"
            self._accounted.add(name)
        else:
            kind, name = "rpc", f"{cls.name}.{cls.rpcs[record.rpc].name}"
        return self.actor(cls.number, record.id), self.owner(kind, name, cls.name)
