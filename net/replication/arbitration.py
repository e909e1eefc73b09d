"""Deciding which of the states that have arrived on a link to believe.

Datagrams and messages overtake each other, so a link keeps the newest state in each slot, and this
sweep applies it whenever its actor is ready: spawned, and under the owner that the state was meant for.
"""

import math
from typing import Any

import numpy as np

from ..kernels import inline, kernel
from .limits import MAX_ACTORS
from .records import BITS_RECEIVED, CUTS, HOST, OBSERVER, UPDATES_RECEIVED, VIEWS
from .state import Array, accept

AHEAD_SECONDS = 2.0
"""A state stamped further into the host's future waits."""
SLACK_SECONDS = 0.25
"""Travel at top speed that an owner may save up, which covers a bounce or a shove."""


@inline
def plausible(actor: Any, cls: Any, place: Array, values: Array, ticks: int, rate: float) -> bool:
    """Whether the actor could have reached the position in `values`. If so, charges it for the distance."""
    squared = 0.0
    for axis in range(cls.dimensions):
        squared += (values[axis].last * cls.position_step - place[axis]) ** 2
    left = actor.allowance + cls.max_step * ticks - math.sqrt(squared)
    rounding = 2 * cls.position_step
    if left < -rounding:
        return False
    most = cls.max_step * rate * SLACK_SECONDS + rounding
    actor.allowance = most if ticks > 0 and not left < most else left
    return True


@inline
def track_lag(actor: Any, ticks: int) -> None:
    """Falling faster than it rises, the lag follows the quickest updates. Small steps keep motion even."""
    if not actor.resting:
        error = (ticks if ticks > 0 else 0) - actor.lag
        actor.lag += -0.1 if error < -0.1 else 0.05 if error > 0.05 else error


@kernel(_nrt=False)
def sweep(
    actors: Array,
    classes: Array,
    lanes: Array,
    widths: Array,
    cells: Array,
    integers: Array,
    state: Array,
    places: Array,
    history: Array,
    stamps: Array,
    versions: Array,
    entity_at: Array,
    tally: Array,
    events: Array,
    slots: Array,
    tracks: Array,
    sender: int,
    tick: int,
    rate: float,
) -> tuple[int, int, int]:
    """Apply what can be applied. Gives the number of events, of states refused, and of states left waiting.

    An event is an entity whose change callbacks are due, or the negative of one that moved too fast.
    """
    count = refused = waiting = 0
    for index in range(len(slots)):
        slot = slots[index]
        if slot.id == 0:
            continue
        entity, layout = np.int64(entity_at[slot.id & MAX_ACTORS]), np.int64(slot.layout)
        actor = actors[entity]
        allowed = actor.id == slot.id and actor.hears == layout
        if sender != HOST and not (allowed and actor.owner == sender and actor.epoch == slot.epoch):
            slot.id = 0
            refused += 1
            continue
        if not allowed or slot.packet <= actor.heard:
            continue
        values = tracks[index]
        if count == len(events) or (sender != HOST and not actor.paces and slot.stamp > tick + AHEAD_SECONDS * rate):
            waiting += 1
            continue
        actor.heard = slot.packet
        tally[entity, BITS_RECEIVED] += slot.bits
        tally[entity, UPDATES_RECEIVED] += slot.updates
        slot.bits = slot.updates = 0

        if sender != HOST and not actor.paces:
            ticks = slot.stamp - actor.stamp if slot.stamp > actor.stamp else 0
            if not plausible(actor, classes[actor.cls], places[entity], values, ticks, rate):
                events[count] = -entity
                count += 1
                continue
            actor.stamp, actor.resting, actor.moved = actor.stamp + ticks, slot.resting, tick
            track_lag(actor, tick - slot.stamp)
        elif not actor.paces:
            if layout % VIEWS == OBSERVER and slot.epoch != actor.epoch:
                actor.epoch, actor.samples = slot.epoch, 0 if (slot.epoch ^ actor.epoch) & CUTS else actor.samples
            actor.stamp, actor.resting = slot.stamp, slot.resting
            # The host forwards on its next tick, which the interpolation delay already allows for.
            track_lag(actor, slot.tick - slot.stamp - 1)
        versions[entity] += sender != HOST
        if accept(
            actors, classes, lanes, widths, cells, integers, state, places, history, stamps, entity, layout, values
        ):
            events[count] = entity
            count += 1
    return count, refused, waiting
