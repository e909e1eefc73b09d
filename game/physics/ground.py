"""A map's terrain and boxes, laid out for kernels. Past the map's edge the ground goes on at the edge's height."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ...net.kernels import inline
from .vectors import Vector, clamp, vector

if TYPE_CHECKING:
    from ..world import Map

LAYOUT = np.dtype([(name, "f8") for name in ("x", "y", "cell", "tile", "level", "top")] + [("tiles", "i8", 2)])
BOX = np.dtype(
    [("centre", "f8", 3), ("half", "f8", 3), ("cos", "f8"), ("sin", "f8"), ("index", "i8"), ("solid", "?")], align=True
)


class Ground:
    """The map cut into square tiles, each with a list of the boxes that reach into it, lowest first."""

    def __init__(self, world: Map) -> None:
        self.map = world
        heights = np.array(world.heights, float, order="C")
        # Bullet's float32 contact search needs small triangles. Halving a cell keeps its surface.
        self.spacing = world.cell / math.ceil(world.cell / 4.0)
        self.cells_per_tile = min(round(24.0 / self.spacing), 32)
        self.tile = self.spacing * self.cells_per_tile
        self.shape = tuple(math.ceil((count - 1) * world.cell / self.tile) for count in heights.shape[::-1])

        solids = world.obstacles
        boxes = np.zeros(len(solids), BOX)
        boxes["centre"], boxes["half"], boxes["index"] = solids["centre"], solids["half"], np.arange(len(solids))
        boxes["solid"][: len(world.boxes)] = True  # The rest only bound models, and leave their shape to Bullet.
        boxes["cos"], boxes["sin"] = np.cos(solids["heading"]), np.sin(solids["heading"])
        boxes = boxes[np.argsort(boxes["centre"][:, 2] - boxes["half"][:, 2], kind="stable")]
        reach = np.hypot(boxes["half"][:, :1], boxes["half"][:, 1:2])
        low, high = (self._tile_of(boxes["centre"][:, :2] + side * reach).tolist() for side in (-1, 1))
        entries = sorted(
            (j * self.shape[0] + i, box)
            for box, ((i0, j0), (i1, j1)) in enumerate(zip(low, high, strict=True))
            for j in range(j0, j1 + 1)
            for i in range(i0, i1 + 1)
        )
        tiles, listed = np.array(entries, np.int64).reshape(-1, 2).T
        self._starts = np.searchsorted(tiles, np.arange(self.shape[0] * self.shape[1] + 1))
        self._boxes = boxes[listed]

        steepest = math.hypot(*(np.abs(np.diff(heights, axis=axis)).max() for axis in (0, 1))) / world.cell
        top = (boxes["centre"][:, 2] + boxes["half"][:, 2]).max(initial=-math.inf)
        layout = np.array(
            [(*world.corner, world.cell, self.tile, 1 / math.hypot(1, steepest), top, self.shape)], LAYOUT
        )
        #: The arguments that the kernels' ground functions take.
        self.terrain = (layout, heights)
        self.buildings = (self._starts, self._boxes)

    def boxes_in(self, i: int, j: int) -> list[int]:
        """Indices into the map's obstacles."""
        tile = min(max(j, 0), self.shape[1] - 1) * self.shape[0] + min(max(i, 0), self.shape[0] - 1)
        return self._boxes["index"][self._starts[tile] : self._starts[tile + 1]].tolist()

    def set_on_models(self, bodies: np.ndarray, wanted: np.ndarray) -> None:
        """After `set_down`: lift bodies that it has put through a model, which lay below the places `wanted`."""
        for model in self.map.models:
            heights = model.floor_under(wanted) + bodies["rest_height"]
            rows = ~bodies["remote"] & (heights > bodies["position"][:, 2])
            bodies["position"][rows, 2] = heights[rows]
            # They are left awake, for Bullet to settle on a surface that may slope.
            bodies["asleep"][rows], bodies["still"][rows], bodies["clearance"][rows] = False, 0.0, 0.0

    def _tile_of(self, xy: np.ndarray) -> np.ndarray:
        return np.clip((xy - self.map.corner) // self.tile, 0, np.subtract(self.shape, 1)).astype(np.int64)


@inline
def terrain_at(grid: Any, heights: Any, x: float, y: float) -> float:
    u = clamp((x - grid.x) / grid.cell, 0.0, heights.shape[1] - 1.0)
    v = clamp((y - grid.y) / grid.cell, 0.0, heights.shape[0] - 1.0)
    i, j = min(int(u), heights.shape[1] - 2), min(int(v), heights.shape[0] - 2)
    first, last = heights[j, i], heights[j + 1, i + 1]
    if u - i >= v - j:
        along_x, along_y = heights[j, i + 1] - first, last - heights[j, i + 1]
    else:
        along_x, along_y = last - heights[j + 1, i], heights[j + 1, i] - first
    return first + along_x * (u - i) + along_y * (v - j)


@inline
def plane_over(grid: Any, heights: Any, x: float, y: float, half: float) -> Vector:
    """The height and the slopes east and north of a square plate that lies on the terrain."""
    east = north = 0.0
    for corner in range(4):
        i, j = 2 * (corner & 1) - 1, (corner & 2) - 1
        slope = terrain_at(grid, heights, x + i * half, y + j * half) / (4.0 * half)
        east, north = east + i * slope, north + j * slope
    height = -math.inf
    for point in range(9):
        dx, dy = (point % 3 - 1) * half, (point // 3 - 1) * half
        height = max(height, terrain_at(grid, heights, x + dx, y + dy) - east * dx - north * dy)
    return height, east, north


@inline
def tile_at(grid: Any, x: float, y: float) -> tuple[int, int]:
    return (
        int(clamp((x - grid.x) / grid.tile, 0.0, grid.tiles[0] - 1.0)),
        int(clamp((y - grid.y) / grid.tile, 0.0, grid.tiles[1] - 1.0)),
    )


@inline
def outside(box: Any, point: Vector) -> Vector:
    """How far a point lies beyond a box's faces along each of the box's axes; negative between them."""
    centre, half = vector(box.centre), vector(box.half)
    x, y = point[0] - centre[0], point[1] - centre[1]
    along, across = box.cos * x + box.sin * y, box.cos * y - box.sin * x
    return abs(along) - half[0], abs(across) - half[1], abs(point[2] - centre[2]) - half[2]


@inline
def distance_to_boxes(grid: Any, starts: Any, boxes: Any, point: Vector, reach: float) -> float:
    """The distance to the nearest box, or `reach` if none is nearer."""
    nearest = reach * reach
    i0, j0 = tile_at(grid, point[0] - reach, point[1] - reach)
    i1, j1 = tile_at(grid, point[0] + reach, point[1] + reach)
    for j in range(j0, j1 + 1):
        for k in range(starts[j * grid.tiles[0] + i0], starts[j * grid.tiles[0] + i1 + 1]):
            x, y, z = outside(boxes[k], point)
            x, y, z = max(x, 0.0), max(y, 0.0), max(z, 0.0)
            nearest = min(nearest, x * x + y * y + z * z)
    return math.sqrt(nearest)


@inline
def floor_under(grid: Any, heights: Any, starts: Any, boxes: Any, point: Vector) -> float:
    """The height of the surface below a point, or above it if the point is inside something solid."""
    floor = terrain_at(grid, heights, point[0], point[1])
    i, j = tile_at(grid, point[0], point[1])
    for k in range(starts[j * grid.tiles[0] + i], starts[j * grid.tiles[0] + i + 1]):
        box = boxes[k]
        x, y, _ = outside(box, point)
        bottom, top = box.centre[2] - box.half[2], box.centre[2] + box.half[2]
        if box.solid and x <= 0.0 and y <= 0.0 and top > floor and bottom <= max(point[2], floor + 0.1):
            floor = top
    return floor
