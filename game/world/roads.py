"""Roads: smooth curves through the map file's points, graded into the terrain."""

import math
from dataclasses import dataclass

import numpy as np

from .exact import Floats, length, millimetres, smoothstep
from .layout import RoadLayout
from .terrain import Terrain

_SPACING = 3.0
_BANK = 12.0
_SMOOTHING_PASSES = {"road": 400, "track": 40}


@dataclass(frozen=True, eq=False)
class Road:
    """A centre line of (k, 3) points on the terrain, about 3 m apart.

    `kind` is "road" (paved, two lanes) or "track" (dirt). A closed one ends on its first point.
    """

    points: Floats
    width: float
    kind: str
    closed: bool


def centre_line(road: RoadLayout) -> Floats:
    """A Catmull-Rom spline through the road's points, as (k, 3) at height zero."""
    points = np.array([(x, y, 0.0) for x, y in road.points])
    if road.circuit:
        knots = np.vstack([points[-1:], points, points[:2]])
    else:
        knots = np.vstack([2 * points[0] - points[1], points, 2 * points[-1] - points[-2]])
    pieces = []
    for before, a, b, after in zip(knots, knots[1:], knots[2:], knots[3:], strict=False):
        steps = math.ceil(length(*(b - a)[:2]) / _SPACING)
        t = (np.arange(steps) / steps)[:, None]
        leave, arrive = (b - before) / 2, (after - a) / 2
        square, cube = 3 * (b - a) - 2 * leave - arrive, 2 * (a - b) + leave + arrive
        pieces.append(a + t * (leave + t * (square + t * cube)))
    return millimetres(np.vstack([*pieces, knots[-2]]))


def grade(terrain: Terrain, road: RoadLayout, line: Floats) -> Floats:
    """Cut and fill a bed that is level across and smooth along. Returns its weight by vertex."""
    profile = terrain.height_at(line[:, :2])
    for _ in range(_SMOOTHING_PASSES[road.kind]):
        if road.circuit:
            profile[0] = profile[-1] = (profile[-2] + 2 * profile[0] + profile[1]) / 4
        profile[1:-1] = (profile[:-2] + 2 * profile[1:-1] + profile[2:]) / 4
    # Every triangle under the road must have all its corners on the bed.
    bed = road.width / 2 + terrain.cell
    distance, level = terrain.nearest_on(np.column_stack([line[:, :2], profile]), bed + _BANK)
    weight = smoothstep(bed + _BANK, bed, distance)
    terrain.heights[:] += weight * (level - terrain.heights)
    return smoothstep(bed + terrain.cell, bed - terrain.cell / 2, distance)


def lay(terrain: Terrain, road: RoadLayout, line: Floats) -> Road:
    """The finished road, on the finished terrain."""
    points = np.column_stack([line[:, :2], millimetres(terrain.height_at(line[:, :2]))])
    return Road(points, road.width, road.kind, road.circuit)
