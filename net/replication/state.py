"""Kernels that move state between an actor's columns and its quantised lanes.

`capture` quantises what this machine writes, once a tick for all links. `accept` does the reverse for
what arrives. Both add the new state to the actor's ring of samples.
"""

import math
from typing import Any

import numpy as np

from ..kernels import inline, kernel
from .records import FIXED, HALT, HAND_OVER, HOST, INTEGER, LANE_LIMIT, PLACE, TWIST, USUAL, VIEWS
from .rotation import from_angles, to_angles

Array = Any


@inline
def remember(actor: Any, cls: Any, entity: int, state: Array, places: Array, history: Array, stamps: Array) -> None:
    """Make the present state the newest sample, in place of any that are not older."""
    depth = stamps.shape[1]
    while actor.samples > 0 and stamps[entity, actor.newest] >> 1 >= actor.stamp:
        actor.samples -= 1
        actor.newest = (actor.newest if actor.newest > 0 else depth) - 1
    actor.newest = actor.newest + 1 if actor.newest + 1 < depth else 0
    if actor.samples < depth:
        actor.samples += 1
    stamps[entity, actor.newest] = 2 * actor.stamp + actor.resting
    for column in range(state.shape[1]):
        history[entity, actor.newest, column] = state[entity, column]
    for axis in range(3):
        places[entity, axis] = state[entity, axis] * cls.position_step if axis < cls.dimensions else 0.0


@kernel(_nrt=False)
def capture(
    actors: Array,
    classes: Array,
    lanes: Array,
    widths: Array,
    cells: Array,
    integers: Array,
    captured: Array,
    state: Array,
    versions: Array,
    places: Array,
    history: Array,
    stamps: Array,
    peer: int,
    tick: int,
    rest_ticks: int,
    silent_ticks: int,
) -> tuple[int, int]:
    """Quantise what this machine writes. Gives (0, 0), or the entity and column of a value that does not fit."""
    for entity in range(1, len(actors)):
        actor = actors[entity]
        if actor.id == 0 or actor.writes < 0 or (actor.dormant and actor.resting and actor.pending == USUAL):
            continue
        cls = classes[actor.cls]
        touched = actor.pending != USUAL
        for cell in range(cls.cells):
            touched |= captured[entity, cell] != integers[actor.cell + cell]
        if actor.resting and not touched:
            continue

        changed = moved = False
        if touched:
            layout = actor.cls * VIEWS if actor.pending >= HAND_OVER else actor.writes
            tilt_x = tilt_y = 0.0
            for index in range(widths[layout]):
                lane = lanes[layout, index]
                cell = actor.cell + lane.cell
                old = state[entity, lane.column]
                if lane.form == INTEGER:
                    exact = float(integers[cell])
                elif lane.form == FIXED:
                    exact = cells[cell] / lane.step
                elif lane.form == TWIST:
                    w, x, y, z = cells[cell], cells[cell + 1], cells[cell + 2], cells[cell + 3]
                    if not 1e-12 < w * w + x * x + y * y + z * z < math.inf:
                        return entity, lane.column
                    twist, tilt_x, tilt_y = to_angles(w, x, y, z)
                    exact = twist
                    if -LANE_LIMIT // 2 < old < LANE_LIMIT // 2:
                        exact += math.tau * np.rint((old * lane.step - twist) / math.tau)
                    exact /= lane.step
                else:
                    exact, tilt_x = tilt_x / lane.step, tilt_y
                exact = np.rint(exact)
                if not lane.low <= exact <= lane.high:
                    return entity, lane.column
                if exact != old:
                    state[entity, lane.column] = int(exact)
                    changed = True
                    moved |= lane.smooth or lane.tolerance > 0
            for cell in range(cls.cells):
                captured[entity, cell] = integers[actor.cell + cell]

        if actor.pending == PLACE:
            actor.stamp, actor.resting, actor.samples, changed = tick, True, 0, True
        elif actor.pending == HALT and not actor.paces:
            actor.resting = changed = True
        elif actor.paces or (actor.pending == HAND_OVER and moved):
            if moved:
                actor.moved, actor.resting = tick, False
            if changed or not actor.resting:
                # Holding still is news too, until the actor has done so for long enough to be called resting.
                actor.resting |= tick - actor.moved >= rest_ticks
                actor.stamp, changed = tick, True
        elif peer == HOST and not actor.resting and tick - actor.moved > silent_ticks:
            actor.resting = changed = True
        actor.pending = USUAL
        if changed:
            versions[entity] += 1
            remember(actor, cls, entity, state, places, history, stamps)
    return 0, 0


@kernel(_nrt=False)
def accept(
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
    entity: Any,
    layout: Any,
    tracks: Array,
) -> bool:
    """Take the tracks' last values, already checked, as an actor's state. Tells whether a change callback is due."""
    actor = actors[entity]
    notify = False
    for index in range(widths[layout]):
        lane = lanes[layout, index]
        cell, value = actor.cell + lane.cell, tracks[index].last
        notify |= lane.notifies and value != state[entity, lane.column]
        state[entity, lane.column] = value
        if lane.form == INTEGER:
            integers[cell] = value
        elif lane.form == FIXED:
            cells[cell] = value * lane.step
        elif lane.form == TWIST:
            step = lane.step
            rotation = from_angles(value * step, tracks[index + 1].last * step, tracks[index + 2].last * step)
            cells[cell], cells[cell + 1], cells[cell + 2], cells[cell + 3] = rotation
    remember(actor, classes[actor.cls], entity, state, places, history, stamps)
    return notify
