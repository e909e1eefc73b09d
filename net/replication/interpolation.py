"""Where an actor was at a given instant, from its ring of samples.

A sender stays silent while a straight line through its last two updates is right. So between samples
we follow that same line, and bend it to meet the next sample. Past the newest there is only the line.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels import inline, kernel
from .records import FIXED, HOST, TWIST, VIEWS
from .rotation import blend, from_angles
from .state import Array
from .table import Table, column_view

DELAY_SECONDS = 0.1
"""How far drawing trails, beyond the delays of the links."""
LAG_NOISE = 0.3
"""Ticks by which a lag may be overestimated, when a late repeat of a state passes for a slow one."""
EXTRAPOLATION_SECONDS = 1.25
BEND_SECONDS = 0.3
"""The longest stretch before a sample over which the line bends."""


class Sample:
    """A table at one instant for each row. Smooth properties are interpolated, and the rest are the newest."""

    def __init__(self, table: Table, time: float) -> None:
        self._table = table
        self.cells = table.cells[: table.count].copy()
        self.ids = table.ids.copy()
        self.time = np.empty(table.count)
        """The session time, in seconds, that each row shows."""
        self.time.fill(time)
        self.velocity = np.zeros((table.count, 3))
        """The rate of change of `position`."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, name: str) -> NDArray[Any]:
        schema = self._table.schema
        if name in schema.cell_of:
            return column_view(self.cells, schema, schema.properties[name])
        return self._table[name].copy()


@inline
def _mix(ring: Array, column: int, rows: tuple[int, int, int], weights: tuple[float, float]) -> float:
    before, here, after = float(ring[rows[0], column]), float(ring[rows[1], column]), float(ring[rows[2], column])
    return here + (here - before) * weights[0] + (after - here) * weights[1]


@inline
def _angles(ring: Array, row: int, column: int, step: float) -> tuple[float, float, float]:
    return ring[row, column] * step, ring[row, column + 1] * step, ring[row, column + 2] * step


@inline
def _flips(a: tuple[float, float, float], b: tuple[float, float, float]) -> bool:
    """Whether a step passes by upside down, where the angles jump although the rotation does not."""
    return a[1] ** 2 + a[2] ** 2 > 4 and (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2 > 0.5


@kernel(_nrt=False)
def interpolate(
    actors: Array,
    classes: Array,
    lanes: Array,
    widths: Array,
    history: Array,
    stamps: Array,
    entities: Array,
    cells: Array,
    times: Array,
    velocities: Array,
    peer: int,
    rate: float,
    delay: float,
) -> None:
    """Write each entity's smooth lanes at `times` into `cells`.

    With a `delay` of 0 or more, remote actors are first moved back by it and their lag, and our own are left alone.
    """
    depth = stamps.shape[1]
    for row in range(len(entities)):
        entity = entities[row]
        actor = actors[entity]
        if actor.samples == 0:
            continue
        as_it_is = delay >= 0 and actor.paces
        if delay >= 0 and not as_it_is:
            times[row] -= delay + ((actor.lag - LAG_NOISE) / rate if actor.lag > LAG_NOISE else 0.0)
        tick = times[row] * rate

        here = after = int(actor.newest)
        older = actor.samples - 1
        while older > 0 and stamps[entity, here] >> 1 > tick:
            after, here, older = here, (here if here > 0 else depth) - 1, older - 1
        start, resting = stamps[entity, here] >> 1, stamps[entity, here] & 1
        before = (here if here > 0 else depth) - 1 if older > 0 and not resting else here
        elapsed, reach = tick - start, EXTRAPOLATION_SECONDS * rate
        gap = float((stamps[entity, after] >> 1) - start)
        slope = 1 / (start - (stamps[entity, before] >> 1)) if before != here else 0.0

        # The value is here + (here - before) * back + (after - here) * forth.
        back = slope * (0.0 if elapsed < 0 else elapsed if elapsed < reach else reach)
        back_rate = slope if 0 <= elapsed < reach else 0.0
        forth = forth_rate = 0.0
        if gap > 0 and elapsed >= 0:
            window = 1.0 if resting else gap if gap < BEND_SECONDS * rate else BEND_SECONDS * rate
            share = 1 - (gap - elapsed) / window
            if share >= 0:
                # A parabola, which straightens as the samples come on every tick.
                curve = 1 - 1 / window if window > 1 and before != here else 0.0
                forth = share * (1 - curve + curve * share)
                forth_rate = (1 - curve + 2 * curve * share) / window
                missed = slope * (gap if gap < reach else reach)
                back, back_rate = back - missed * forth, back_rate - missed * forth_rate

        ring, rows, weights = history[entity], (before, here, after), (back, forth)
        layout = actor.cls * VIEWS if peer == HOST else actor.writes if actor.paces else actor.hears
        for index in range(widths[layout]):
            lane = lanes[layout, index]
            column, cell, step = int(lane.column), lane.cell, lane.step
            if column < classes[actor.cls].dimensions and lane.smooth:
                change = _mix(ring, column, rows, (back_rate, forth_rate)) - ring[here, column]
                velocities[row, column] = change * step * rate
            if as_it_is or not lane.smooth:
                continue
            if lane.form == FIXED:
                value = _mix(ring, column, rows, weights)
                cells[row, cell] = (lane.low if value < lane.low else lane.high if value > lane.high else value) * step
            elif lane.form == TWIST:
                first, last = _angles(ring, here, column, step), _angles(ring, after, column, step)
                if _flips(first, last) or _flips(first, _angles(ring, before, column, step)):
                    rotation = blend(from_angles(*first), from_angles(*last), forth)
                else:
                    rotation = from_angles(
                        _mix(ring, column, rows, weights) * step,
                        _mix(ring, column + 1, rows, weights) * step,
                        _mix(ring, column + 2, rows, weights) * step,
                    )
                cells[row, cell], cells[row, cell + 1], cells[row, cell + 2], cells[row, cell + 3] = rotation
