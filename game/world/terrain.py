"""The height field: its natural relief, and the earthworks cut into it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .exact import Floats, length, smoothstep
from .layout import Layout
from .noise import noise, ridged, rolling

Window = tuple[slice, slice]

_VALLEY = 170.0  # m from a pass to the full height of the mountains


@dataclass(frozen=True)
class Terrain:
    """Heights by [north, east] on a square grid that is centred on the origin."""

    heights: Floats
    cell: float

    @property
    def edge(self) -> float:
        """The distance from the centre to each side."""
        return (len(self.heights) - 1) * self.cell / 2

    def plan(self) -> tuple[Floats, Floats]:
        """The x and y of every vertex."""
        north, east = np.indices(self.heights.shape, np.float64) * self.cell - self.edge
        return east, north

    def height_at(self, xy: Floats) -> Floats:
        """Height on the cells' triangles. Beyond the map, that of the nearest edge."""
        cells = len(self.heights) - 1
        grid = np.clip((xy + self.edge) / self.cell, 0, cells)
        index = np.minimum(grid.astype(np.int64), cells - 1)
        i, j = index[..., 0], index[..., 1]
        u, v = grid[..., 0] - i, grid[..., 1] - j
        first, last = self.heights[j, i], self.heights[j + 1, i + 1]
        middle = np.where(u >= v, self.heights[j, i + 1], self.heights[j + 1, i])
        return first + (middle - first) * np.maximum(u, v) + (last - middle) * np.minimum(u, v)

    def height_of(self, x: float, y: float) -> Any:
        """`height_at` for one point, in a tenth of the time. A window asks several times a frame."""
        cells, edge = len(self.heights) - 1, self.edge
        u, v = min(max((x + edge) / self.cell, 0), cells), min(max((y + edge) / self.cell, 0), cells)
        i, j = min(int(u), cells - 1), min(int(v), cells - 1)
        u, v, first, last = u - i, v - j, self.heights[j, i], self.heights[j + 1, i + 1]
        middle = self.heights[j, i + 1] if u >= v else self.heights[j + 1, i]
        return first + (middle - first) * max(u, v) + (last - middle) * min(u, v)

    def around(self, points: Floats, reach: float) -> tuple[Window, Floats, Floats]:
        """The vertices within `reach` of the points' bounds, and their x (a row) and y (a column)."""
        bounds = np.array([points.min(axis=0) - reach, points.max(axis=0) + reach + self.cell])
        (i0, j0), (i1, j1) = np.clip((bounds + self.edge) // self.cell, 0, len(self.heights))
        x, y = (np.arange(a, b) * self.cell - self.edge for a, b in ((i0, i1), (j0, j1)))
        return (slice(int(j0), int(j1)), slice(int(i0), int(i1))), x[None, :], y[:, None]

    def nearest_on(self, line: Floats, reach: float) -> tuple[Floats, Floats]:
        """Each vertex's distance in plan to a 3D polyline, up to `reach`, and the height there."""
        distance, level = np.full(self.heights.shape, reach), np.zeros(self.heights.shape)
        for first in range(0, len(line) - 1, 8):
            stretch = line[first : first + 9]
            window, x, y = self.around(stretch[:, :2], reach)
            x0, y0, z0 = stretch[:-1].T[..., None, None]
            dx, dy, dz = np.diff(stretch, axis=0).T[..., None, None]
            along = ((x - x0) * dx + (y - y0) * dy) / np.maximum(dx * dx + dy * dy, 1e-9)
            along = np.clip(along, 0.0, 1.0)
            gaps = length(x - x0 - along * dx, y - y0 - along * dy)
            gap = gaps.min(axis=0)
            height = np.take_along_axis(z0 + along * dz, gaps.argmin(axis=0)[None], 0)[0]
            level[window] = np.where(gap < distance[window], height, level[window])
            distance[window] = np.minimum(gap, distance[window])
        return distance, level

    def triangles(self) -> tuple[Floats, np.ndarray]:
        """Vertices and anticlockwise faces, two to a cell, split from south-west to north-east."""
        side = len(self.heights)
        vertices = np.dstack([*self.plan(), self.heights]).reshape(-1, 3)
        first = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
        return vertices, (first + np.array([0, 1, side + 1, 0, side + 1, side])).reshape(-1, 3)


def natural_terrain(layout: Layout, passes: Iterable[Floats]) -> Terrain:
    """Hills that calm down round the start, and mountains that part for the `passes` (3D lines)."""
    plan = layout.terrain
    side = round(plan.size / plan.cell) + 1
    terrain = Terrain(np.zeros((side, side)), plan.cell)
    x, y = terrain.plan()
    seed = layout.seed * 32
    from_start = length(x - layout.start.at[0], y - layout.start.at[1])
    if plan.hills:
        hills = rolling(x / 150 + 0.4, y / 150 + 0.7, seed, 4)
        dunes = 1 - np.abs(noise(x / 95 + y / 140 + 0.3 * hills, y / 60 - x / 130, seed + 4))
        relief = hills + 0.3 * dunes * dunes * smoothstep(120, 300, from_start)
        terrain.heights[:] += plan.hills * relief * (0.1 + 0.9 * smoothstep(35, 280, from_start))
    if plan.mountains and plan.mountain_sides:
        terrain.heights[:] += plan.mountains * _mountains(layout, terrain, x, y, passes)
    # The rim's heights carry on outwards for ever, so the land comes down to meet a level plain.
    for across in (x, y):
        terrain.heights[:] *= smoothstep(1.0, 0.73, np.abs(across) / terrain.edge)
    return terrain


def _mountains(layout: Layout, terrain: Terrain, x: Floats, y: Floats, passes: Iterable[Floats]) -> Floats:
    """Relief from 0 to about 1."""
    seed, edge = layout.seed * 32 + 8, terrain.edge
    # Bending the plane makes the ridges wander. More than this would fold it into cliffs.
    east = x + 26 * rolling(x / 170, y / 170, seed, 2)
    north = y + 26 * rolling(x / 170, y / 170, seed + 2, 2)
    crests = ridged(east / 190, north / 190, seed + 4, 5)
    outward = {"east": east, "north": north, "west": -east, "south": -north}
    plain = np.ones_like(x)
    for name in sorted(set(layout.terrain.mountain_sides)):
        plain *= 1 - smoothstep(0.34, 0.9, outward[name] / edge)
    for line in passes:
        distance, _ = terrain.nearest_on(np.vstack([line[:-1:8], line[-1:]]), _VALLEY)
        plain = 1 - (1 - plain) * (0.06 + 0.94 * smoothstep(-25, _VALLEY, distance))
    # Crests rise out of the plain before the valleys between them do, as spurs.
    return (1 - plain) * (0.3 * (1 - plain) + 0.8 * crests)
