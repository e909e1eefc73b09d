"""Which actors a link needs to hear about on this tick."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels import kernel
from .records import UPLINK, VIEWS

Array = Any


@kernel(_nrt=False)
def begin(
    actors: Array,
    lanes: Array,
    widths: Array,
    state: Array,
    versions: Array,
    watches: Array,
    slots: Array,
    tracks: Array,
    index: int,
    entity: int,
    layout: int,
) -> None:
    """Start a slot as if its actor's present state had just been sent."""
    watch, slot, actor = watches[index], slots[index], actors[entity]
    watch.entity, watch.version, watch.lost = entity, versions[entity], not actor.resting
    slot.layout, slot.epoch, slot.stamp, slot.tick = layout, actor.epoch, actor.stamp, -(1 << 40)
    slot.priority, slot.looseness, slot.bits = 0, 1, 48 + 16 * widths[layout]
    for j in range(widths[layout]):
        track = tracks[index, j]
        track.last, track.change = state[entity, lanes[layout, j].column], 0


@kernel(_nrt=False)
def choose(
    actors: Array,
    classes: Array,
    lanes: Array,
    widths: Array,
    state: Array,
    versions: Array,
    watches: Array,
    slots: Array,
    tracks: Array,
    chosen: Array,
    tick: int,
) -> tuple[int, int]:
    """List the slots that are due, and raise their priority. Gives their number, and a guess at their bits.

    A slot is due when the receiver's extrapolation has drifted past a tolerance, when its last update
    was lost, and when its actor has come to rest.
    """
    count = bits = 0
    for index in range(len(slots)):
        watch = watches[index]
        entity = watch.entity
        if entity == 0 or (versions[entity] == watch.version and not watch.lost):
            continue
        slot = slots[index]
        actor, layout = actors[entity], slot.layout
        cls = classes[actor.cls]
        if widths[layout] == 0 or tick - slot.tick < cls.interval:
            continue
        due = watch.lost or actor.resting or slot.epoch != actor.epoch or tick - slot.tick >= cls.heartbeat
        # An owner's input to an actor that the host moves has no stamps of its own, so nobody extrapolates it.
        due |= layout % VIEWS == UPLINK and not cls.owner_paces
        ahead, j = slot.per_tick * (actor.stamp - slot.stamp), 0
        while not due and j < widths[layout]:
            lane, track = lanes[layout, j], tracks[index, j]
            drift = abs(state[entity, lane.column] - track.last - track.change * lane.smooth * ahead)
            due = drift > lane.tolerance * slot.looseness
            j += 1
        if due:
            slot.priority += cls.priority / slot.looseness
            chosen[count] = index
            count += 1
            bits += slot.bits
    return count, bits


def most_urgent(slots: NDArray[np.void], chosen: NDArray[np.uint32], bits: float) -> NDArray[np.uint32]:
    """The chosen slots of highest priority that fit in `bits`, and at least one. The rest keep their priority."""
    ranked = chosen[np.argsort(-slots["priority"][chosen], kind="stable")]
    return np.sort(ranked[: max(1, int(np.searchsorted(np.cumsum(slots["bits"][ranked]), bits)))])
