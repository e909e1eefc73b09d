"""Who needs which actors: a hashed grid over the ground plane, and the distances that set the tiers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels import inline, kernel
from .channel import Sender
from .store import Store
from .table import grown

Array = Any

HYSTERESIS = 1.15
"""An actor leaves a tier at this many times the distance at which it enters."""


@inline
def bucket_of(x: int, y: int, buckets: int) -> int:
    return (x * 73856093 ^ y * 19349663) & (buckets - 1)


@inline
def distance(places: Array, entity: Any, eyes: Array, first: int, stop: int, dimensions: int) -> float:
    """Metres to the nearest of some eyes."""
    least = math.inf
    for eye in range(first, stop):
        squared = 0.0
        for axis in range(dimensions):
            squared += (places[entity, axis] - eyes[eye, axis]) ** 2
        least = squared if squared < least else least
    return math.sqrt(least)


@kernel(_nrt=False)
def sort_into_grid(
    actors: Array, classes: Array, places: Array, cell: float, starts: Array, order: Array, homes: Array
) -> None:
    """A counting sort into zeroed `starts`. The last bucket holds the actors that are relevant at any distance."""
    buckets = len(starts) - 2
    for entity in range(len(actors)):
        actor, home = actors[entity], buckets
        if actor.id == 0:
            home += 1
        elif classes[actor.cls].cull_distance < math.inf:
            home = bucket_of(math.floor(places[entity, 0] / cell), math.floor(places[entity, 1] / cell), buckets)
        homes[entity] = home
        starts[home] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for entity in range(len(actors) - 1, -1, -1):
        starts[homes[entity]] -= 1
        order[starts[homes[entity]]] = entity


@kernel(_nrt=False)
def survey(
    actors: Array,
    classes: Array,
    places: Array,
    starts: Array,
    order: Array,
    cell: float,
    watches: Array,
    slots: Array,
    eyes: Array,
    peer: int,
    marks: Array,
    mark: int,
    changes: Array,
) -> int:
    """List the entities that a peer should load, and the negatives of those that it should unload.

    Also loosens each slot with distance. A peer with no eyes sees at any distance.
    """
    count, buckets, blind = 0, len(starts) - 2, len(eyes) == 0
    for index in range(len(watches)):
        slot, entity = slots[index], np.int64(watches[index].entity)
        actor = actors[entity]
        if actor.id == 0:
            continue
        marks[entity] = mark
        cls, mine = classes[actor.cls], actor.owner == peer
        metres = 0.0 if mine or blind else distance(places, entity, eyes, 0, len(eyes), cls.dimensions)
        slot.looseness = metres / cls.detail_distance if metres > cls.detail_distance else 1.0
        if metres > HYSTERESIS * cls.cull_distance or (cls.owner_only and not mine):
            changes[count] = -entity
            count += 1

    # First the last bucket, or all of them for the blind. Then the 5 x 5 cells around each eye.
    for visit in range(-1, 25 * len(eyes) if buckets else 0):
        first, stop, low, high = 0, len(eyes), 0 if blind else buckets, buckets + 1
        if visit >= 0:
            first, stop = visit // 25, visit // 25 + 1
            x, y = math.floor(eyes[first, 0] / cell), math.floor(eyes[first, 1] / cell)
            low = bucket_of(x + visit % 5 - 2, y + visit // 5 % 5 - 2, buckets)
            high = low + 1
        for place in range(starts[low], starts[high]):
            entity = order[place]
            # The grid reaches two cells. Most of what is further off is turned away before its record is fetched.
            if (visit >= 0 and distance(places, entity, eyes, first, stop, 2) > 2 * cell) or marks[entity] == mark:
                continue
            actor = actors[entity]
            cls, mine = classes[actor.cls], actor.owner == peer
            if actor.id == 0 or (cls.owner_only and not mine):
                continue
            if mine or blind or distance(places, entity, eyes, first, stop, cls.dimensions) <= cls.cull_distance:
                marks[entity] = mark
                changes[count] = entity
                count += 1
    return count


@kernel(_nrt=False)
def mark_hot(actors: Array, classes: Array, places: Array, entities: Array, own: Array, peer: int, hot: Array) -> None:
    for row in range(len(entities)):
        entity = entities[row]
        actor = actors[entity]
        cls = classes[actor.cls]
        reach = cls.hot_distance * (HYSTERESIS if actor.hot else 1.0)
        near = actor.owner == peer
        for index in range(len(own) if cls.dimensions else 0):
            near = near or distance(places, entity, places, own[index], own[index] + 1, cls.dimensions) <= reach
        hot[row] = actor.hot = near


class Grid:
    """The host's spatial index. It may be a little out of date: it only proposes, and distances are taken afresh."""

    def __init__(self, store: Store) -> None:
        self._store = store
        distances = store.schema.settings["cull_distance"]
        self._cell = float(distances[np.isfinite(distances)].max(initial=1.0)) / 2
        self._starts, self._order = np.zeros(2, np.int32), np.zeros(0, np.int32)
        self._marks, self._mark = np.zeros(0, np.int64), 0

    def rebuild(self) -> None:
        store = self._store
        self._starts = np.zeros((1 << (store.top // 8).bit_length()) + 2, np.int32)
        self._order = np.empty(store.top, np.int32)
        actors, classes = store.actors[: store.top], store.schema.settings
        sort_into_grid(actors, classes, store.places, self._cell, self._starts, self._order, store.scratch)

    def changes(self, peer: int, eyes: NDArray[np.float64], sender: Sender) -> list[int]:
        """Entities for a peer to load, and the negatives of those to unload."""
        return self._survey(self._starts, self._order, sender.watches, sender.slots, eyes, peer)

    def among(self, entities: NDArray[np.int32], peer: int, eyes: NDArray[np.float64], sender: Sender) -> list[int]:
        """Which of these entities are relevant to a peer, whether it has them or not."""
        starts = np.array([0, len(entities)], np.int32)
        return self._survey(starts, entities, sender.watches[:0], sender.slots, eyes, peer)

    def _survey(self, starts: Array, order: Array, watches: Array, slots: Array, eyes: Array, peer: int) -> list[int]:
        store = self._store
        self._marks, self._mark = grown(self._marks, len(store.actors)), self._mark + 1
        count = survey(
            store.actors, store.schema.settings, store.places, starts, order, self._cell,
            watches, slots, eyes, peer, self._marks, self._mark, store.scratch,
        )  # fmt: skip
        return store.scratch[:count].tolist()
