"""The host's view of one client: what it owns, where it looks from, and what it has loaded."""

import numpy as np
from numpy.typing import NDArray

from ..transport.rate_limit import RateLimit
from .limits import MAX_CALLS_A_SECOND, MAX_CALLS_AT_ONCE, MAX_KNOWN, MAX_OWNED
from .link import Link
from .messages import Load, Observers, Unload, pack
from .records import HANDOVER, OBSERVER, OWNER
from .store import Store
from .traffic import SENT, Traffic

MAX_OBSERVERS_TOLD = 7


class Audience(Link):
    def __init__(self, store: Store, peer: int, traffic: Traffic) -> None:
        super().__init__(store, peer)
        self._store, self._traffic = store, traffic
        self.known = self.sender.slot_of
        self.owned: dict[int, None] = {}
        self.camera: NDArray[np.float64] | None = None
        self.calls = RateLimit(MAX_CALLS_A_SECOND, MAX_CALLS_AT_ONCE)
        self.needs_survey = True
        self.just_loaded: set[int] = set()
        """Entities whose whole state went out on this tick."""
        self.leaving: list[int] = []
        """Entities to unload once this tick's calls have gone out."""
        self._viewers: list[int] | None = None

    def gain(self, entities: list[int]) -> None:
        self.owned.update(dict.fromkeys(entities))
        self._viewers, self.needs_survey = None, True

    def lose(self, entity: int) -> None:
        del self.owned[entity]
        self._viewers, self.needs_survey = None, True

    def eyes(self) -> NDArray[np.float64]:
        """The places that it sees from."""
        store = self._store
        if self._viewers is None:
            self._viewers = [entity for entity in self.owned if store.table_of(entity).schema.dimensions]
        eyes = store.places.take(self._viewers, axis=0)
        return eyes if self.camera is None else np.concatenate((eyes, self.camera))

    def load(self, entity: int) -> None:
        """Send all that it may know of an actor, and stream that actor to it from now on."""
        store, mine = self._store, entity in self.owned
        actor, table = store.actors[entity], store.table_of(entity)
        if entity not in self.known:
            # Room is kept for its own actors, which must always load.
            if len(self.known) >= (MAX_KNOWN if mine else MAX_KNOWN - MAX_OWNED):
                return
            actor["observers"] += 1
        schema, view, row = table.schema, HANDOVER if mine else OBSERVER, store.rows.item(entity)
        state = store.state[entity].tolist()
        record = Load(
            store.ids.item(entity),
            schema.number,
            int(actor["owner"]),
            int(actor["epoch"]),
            int(actor["stamp"]),
            bool(actor["resting"]),
            self.sender.newest,
            [state[column] for column in schema.columns[view]],
            [prop.kind.to_wire(table.columns[prop.name][row]) for prop in schema.reliable_in[view]],
        )
        self._queue_for(entity, record)
        self.sender.open(entity, schema.number, OWNER if mine else OBSERVER)
        self.just_loaded.add(entity)
        if mine:
            actor["observers_told"] = 0

    def unload(self, entity: int, id: int) -> None:
        self._queue_for(entity, Unload(id))
        self.sender.close(entity)
        self._store.actors["observers"][entity] -= 1

    def report_observers(self) -> None:
        """Tell it how many others see each of its actors, where that has changed."""
        actors = self._store.actors
        observers, told = actors["observers"], actors["observers_told"]
        for entity in self.owned:
            count = min(observers.item(entity) - 1, MAX_OBSERVERS_TOLD)
            if count != told.item(entity) and entity in self.known and self._store.table_of(entity).schema.dimensions:
                told[entity] = count
                self._queue_for(entity, Observers(self._store.ids.item(entity), count))

    def _queue_for(self, entity: int, record: Load | Unload | Observers) -> None:
        data = pack(record)
        self.reliable.append(data)
        self._traffic.count(entity, SENT, len(data))
